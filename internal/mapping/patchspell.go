package mapping

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
	"crosscheck/readers"
)

// examples holds, for each scalar that has one, a stored value that shows its spelling.
type examples []example

type example struct {
	node  *node
	value model.Value
}

func (e examples) first(fits func(*node) bool) model.Value {
	for i := range e {
		if fits(e[i].node) {
			return e[i].value
		}
	}
	return null
}

// Learns reports whether the target holds any value that has more than one spelling.
func (p *Patcher) Learns() bool { return p.learns }

// Learn takes from a stored row the spellings for values that their own row has no example of.
func (p *Patcher) Learn(w *Walker, row *model.Value) {
	w.Reset()
	p.usual.gather(w, p.root, row)
}

func (e *examples) gather(w *Walker, n *node, v *model.Value) {
	if n.column != noColumn {
		v = &v.Items[n.column]
	}
	for _, step := range n.path {
		v = w.step(v, step)
	}
	for _, field := range n.fields {
		e.gather(w, field, v)
	}
	switch {
	case n.fields != nil:
	case n.of != nil:
		v = w.open(v)
		for i := range v.Items {
			if v.Kind == model.List || v.Kind == model.Map && i%2 == 1 {
				e.gather(w, n.of, &v.Items[i])
			}
		}
	case e.first(func(other *node) bool { return other == n }).Kind == model.Null && showsSpelling(w, n, v):
		*e = append(*e, example{n, model.Value{Kind: v.Kind, B: slices.Clone(v.B)}})
	}
}

func showsSpelling(w *Walker, n *node, v *model.Value) bool {
	var mapped model.Value
	if n.field.Type != model.TypeJSON && (v.Kind == model.Text || v.Kind == model.Number || v.Kind == model.Bool) {
		w.scalar(n, v, &mapped)
	}
	return mapped.Kind != model.Null && mapped.Kind != model.Invalid
}

// exampleFor returns the nearest value that shows how a node is spelled, or null: the
// old value, the field's in another element or row, or another time in the row.
func (s *patching) exampleFor(n *node, old model.Value) model.Value {
	if old.Kind == model.JSON {
		old = *s.walker.json.parse(&s.walker.arena, old.B)
	}
	if showsSpelling(s.walker, n, &old) {
		return old
	}
	if n.field.Type == model.TypeText && n.plain() {
		return null
	}
	if s.own == nil {
		if s.own = &(examples{}); s.old.Items != nil {
			clear(s.walker.parsed[:])
			s.own.gather(s.walker, s.root, s.old)
		}
	}
	near := slices.Concat(*s.own, s.usual)
	if v := near.first(func(other *node) bool { return other == n }); v.Kind != model.Null || !n.field.Type.Temporal() {
		return v
	}
	return near.first(func(other *node) bool { return other.field.Type == n.field.Type && other.plain() })
}

var anyText = &readers.Type{Kind: model.Text}

// scalar returns want as a place of type t stores it, in the place of old.
func (s *patching) scalar(n *node, old model.Value, t *readers.Type, want *model.Value) model.Value {
	v, ok := *want, true
	switch {
	case v.Kind == model.Null && nullSpelling(n) == nil:
		return null
	case n.field.Type == model.TypeJSON:
		v, ok = storeJSON(v, t)
	case t == nil || t.Kind == model.JSON:
		v = spellInJSON(n, v, s.exampleFor(n, old))
	case t.Kind == model.Text:
		v, ok = spellAs(n, v, t)
		if v.Prec = t.Prec; ok && n.field.Type != model.TypeText && n.plain() {
			v.B = respell(n, want, v.B, s.exampleFor(n, old))
		}
	default:
		v, ok = spellAs(n, v, t)
	}
	if !ok {
		s.fail("%s does not fit the target's %s", cmp.Or(n.field.Name, "an element"), t.Name)
	}
	return v
}

// nullSpelling returns the one stored value that values turns into null, if there is just one.
func nullSpelling(n *node) (only *string) {
	for from, to := range n.values {
		if to == nil && only != nil {
			return nil
		} else if to == nil {
			only = new(n.prefix + from + n.suffix)
		}
	}
	return only
}

func spellAs(n *node, v model.Value, t *readers.Type) (model.Value, bool) {
	if v.Kind == model.Null {
		v = model.TextOf(*nullSpelling(n))
		ok := store(&v, t, n.zone)
		return v, ok
	}
	if spellings := n.spell(v, t); len(spellings) > 0 {
		return spellings[0], true
	}
	return null, false
}

func spellInJSON(n *node, want, example model.Value) model.Value {
	if want.Kind == model.Bytes && n.format == "" {
		return jsonString(base64.StdEncoding.AppendEncode(nil, want.B))
	}
	spelled, _ := spellAs(n, want, anyText) // What has no spelling does not map back.
	text := spelled.B
	if n.plain() {
		text = respell(n, &want, text, example)
	}
	_, epoch := epochs[n.format]
	bare := n.field.Type.Numeric() || n.field.Type == model.TypeBool || epoch
	if example.Kind != model.Null {
		bare = example.Kind != model.Text
	}
	if bare && bareJSON.Match(text) && jsontext.Value(text).IsValid() {
		return model.Value{Kind: model.JSON, B: text}
	}
	return jsonString(text)
}

var (
	bareJSON     = regexp.MustCompile(`^(true|false|-?\d\S*)$`)
	plainDecimal = regexp.MustCompile(`^(-?\d+)(?:\.(\d+))?$`)
	isoTime      = regexp.MustCompile(`^.{10}([Tt ])\d\d:\d\d(:\d\d)?(?:([.,])(\d+))?(.*)$`)
)

// respell returns text, which spells v, in the manner of an example.
func respell(n *node, v *model.Value, text []byte, example model.Value) []byte {
	switch like := example.B; {
	case example.Kind == model.Null:
	case v.Kind == model.Instant || v.Kind == model.Date:
		if parts := isoTime.FindStringSubmatch(string(like)); parts != nil {
			return timeLike(clock(*v, n.zone), parts)
		}
	case v.Kind == model.Bool && len(like) == 1:
		return []byte{'0' + byte(v.I)}
	case v.Kind == model.UUID:
		if !bytes.Contains(like, []byte("-")) {
			text = bytes.ReplaceAll(text, []byte("-"), nil)
		}
		if bytes.ContainsAny(like, "ABCDEF") {
			return bytes.ToUpper(text)
		}
	case n.field.Type == model.TypeDecimal:
		if own, other := plainDecimal.FindSubmatch(text), plainDecimal.FindSubmatch(like); own != nil && other != nil && len(own[2]) < len(other[2]) {
			return slices.Concat(own[1], []byte("."), own[2], bytes.Repeat([]byte("0"), len(other[2])-len(own[2])))
		}
	}
	return text
}

// timeLike spells a time like an example that isoTime has taken apart. With a zone it
// is RFC 3339, whose readers take any fraction, so no digit is cut.
func timeLike(t time.Time, example []string) []byte {
	separator, seconds, point, digits, zone := example[1], example[2], cmp.Or(example[3], "."), len(example[4]), example[5]
	if zone != "" {
		midnight, _ := model.ParseTimestamp([]byte("1970-01-01 00:00" + zone))
		t = t.In(time.FixedZone("", int(-midnight.I)))
		needed := max(0, len(t.Format(".999999999"))-1)
		digits = max(digits, (needed+2)/3*3)
	}
	layout := time.DateOnly + separator + "15:04"
	if seconds != "" || t.Second() != 0 || digits > 0 {
		layout += ":05"
	}
	if digits > 0 {
		layout += point + strings.Repeat("0", min(digits, 9))
	}
	return append(t.AppendFormat(nil, layout), zone...)
}

// storeJSON returns a mapped json value as a place of type t stores it.
func storeJSON(v model.Value, t *readers.Type) (model.Value, bool) {
	switch {
	case t == nil:
		return v, true
	case holdsJSON(t):
		return model.Value{Kind: t.Kind, B: v.B}, true
	}
	var w Walker
	return storeTree(*w.json.parse(&w.arena, v.B), t)
}

func storeTree(v model.Value, t *readers.Type) (_ model.Value, ok bool) {
	switch {
	case t == nil || v.Kind == model.Null:
		return null, t != nil
	case v.Kind != model.List && v.Kind != model.Map:
		ok = store(&v, t, time.UTC)
		return v, ok
	}
	c, stride := &patchParts{kind: v.Kind, stored: t}, 1
	if ok = v.Kind == t.Kind; v.Kind == model.Map {
		stride = 2
	}
	for i := 0; ok && i < len(v.Items); i += stride {
		part := c.add(string(v.Items[i].B))
		part.value, ok = storeTree(v.Items[i+stride-1], part.stored)
	}
	return c.close(), ok
}
