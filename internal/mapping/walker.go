package mapping

import (
	"bytes"
	"slices"
	"strconv"
	"unicode/utf8"

	"crosscheck/model"
	"crosscheck/readers"
)

// State says whether a record counts as its entity.
type State uint8

// The states of a record.
const (
	Present State = iota
	Deleted       // Where does not hold for it.
	Outside       // Scope puts its id outside the check.
	Foreign       // It is another scope's row, which says nothing about this id.
)

// Entity is a mapped record. It is valid until its Walker's next call, and no
// longer than the record.
type Entity struct {
	Key   []byte // A model.Key.
	State State
	// Value is an Object of the model's Entity, or Invalid as a whole.
	Value model.Value
	// Address is where the record is stored.
	Address []model.Value
}

// Walker maps records. It reuses its memory, and is not safe for concurrent use.
type Walker struct {
	*Mapper
	arena   model.Arena
	json    parser
	speller speller
	entity  Entity
	broken  *model.Value // Why a document of the record cannot be read.

	parsed [4]parsedDocument // The latest documents, which several fields usually share.
	turn   int
	hint   int // Where the next key is likely to be: documents tend to follow the model.
}

type parsedDocument struct{ text, tree *model.Value }

var null model.Value

// Walker returns a new Walker.
func (m *Mapper) Walker() *Walker { return &Walker{Mapper: m} }

// Reset ends the life of what the Walker has returned, and frees its memory for others.
func (w *Walker) Reset() {
	w.arena.Reset()
	w.json.reset()
	w.broken, w.parsed = nil, [4]parsedDocument{}
}

// Map maps a record.
func (w *Walker) Map(r *readers.Record) *Entity {
	w.Reset()
	e := &w.entity
	e.Address = e.Address[:0]
	for _, column := range w.Shape.Address {
		e.Address = append(e.Address, r.Row.Items[column])
	}
	if e.State = w.state(&r.Row); e.State == Present && r.Deleted {
		e.State = Deleted
	}
	if w.folding != nil {
		w.fold(w.folding, r, e)
	} else {
		w.object(w.root, &r.Row, &e.Value)
	}

	var stray bool
	if e.Key, stray = w.appendKey(e.Key[:0], e.Value.Items[:len(w.model.Key)], e.Address); stray {
		e.Value = model.InvalidOf("the stored key is not how the map spells any key")
	} else if w.broken != nil {
		e.Value = *w.broken
	}
	return e
}

func (w *Walker) eval(n *node, v, out *model.Value) {
	if n.column != noColumn {
		v = &v.Items[n.column]
	}
	for _, step := range n.path {
		v = w.step(v, step)
	}
	switch {
	case v.Kind == model.Null || v.Kind == model.Invalid:
		*out = *v
	case n.lookup != nil:
		w.lookup(n, v.Items, out)
	case n.fields != nil:
		if w.object(n, v, out); allNull(out.Items) {
			*out = null
		}
	case n.of == nil:
		w.scalar(n, v, out)
	case n.field.Type == model.TypeList:
		w.list(n, v, out)
	default:
		w.entries(n, v, out)
	}
}

func allNull(fields []model.Value) bool {
	for i := range fields {
		if fields[i].Kind != model.Null {
			return false
		}
	}
	return true
}

func (w *Walker) lookup(n *node, rows []model.Value, out *model.Value) {
	switch len(rows) {
	case 0:
		*out = null
	case 1:
		w.eval(n.lookup, &rows[0], out)
	default:
		*out = model.InvalidOf(strconv.Itoa(len(rows)) + " rows join where one belongs")
	}
}

func (w *Walker) object(n *node, v, out *model.Value) {
	out.SetItems(model.Object, w.arena.Values(len(n.fields)))
	for i, field := range n.fields {
		w.eval(field, v, &out.Items[i])
	}
}

func (w *Walker) list(n *node, v, out *model.Value) {
	if len(n.split) > 0 {
		v = w.split(v, n.split)
	}
	if v = w.expect(v, model.List, "a list"); v.Kind != model.List || len(v.Items) == 0 {
		*out = emptied(v)
		return
	}
	out.SetItems(model.List, w.arena.Values(len(v.Items)))
	for i := range v.Items {
		w.eval(n.of, &v.Items[i], &out.Items[i])
	}
}

// split returns the parts of a text, or any other value as it is.
func (w *Walker) split(v *model.Value, separator []byte) *model.Value {
	if v.Kind == model.JSON {
		v = w.open(v)
	}
	text := v.B
	switch {
	case v.Kind == model.Text && v.Prec == model.Padded:
		text = bytes.TrimRight(text, " ")
	case v.Kind != model.Text && (v.Kind != model.Bytes || !utf8.Valid(text)):
		return v
	}
	list := &model.Value{Kind: model.List}
	if len(text) > 0 {
		list.Items = w.arena.Values(bytes.Count(text, separator) + 1)[:0]
		for part := range bytes.SplitSeq(text, separator) {
			list.Items = append(list.Items, model.Value{Kind: model.Text, B: part})
		}
	}
	return list
}

// emptied returns what stands for a container without elements: null, unless it is invalid.
func emptied(v *model.Value) model.Value {
	if v.Kind == model.Invalid {
		return *v
	}
	return null
}

// entries maps a map, from a stored map or from child rows. Null values are left out.
func (w *Walker) entries(n *node, v, out *model.Value) {
	stride := 1
	if !n.rows {
		if v, stride = w.expect(v, model.Map, "a map"), 2; v.Kind != model.Map {
			*out = emptied(v)
			return
		}
	}
	pairs := make([][2]model.Value, 0, len(v.Items)/stride)
	for i := 0; i < len(v.Items); i += stride {
		pairs = append(pairs, [2]model.Value{v.Items[i]})
		pair := &pairs[len(pairs)-1]
		if n.rows {
			w.eval(n.key, &v.Items[i], &pair[0])
		}
		if pair[0].Kind == model.Null || pair[0].Kind == model.Invalid {
			*out = model.InvalidOf("a map key is null or unreadable")
			return
		}
		pair[0] = model.Value{Kind: model.Text, B: w.text(&pair[0])}
		w.eval(n.of, &v.Items[i+stride-1], &pair[1])
	}
	slices.SortFunc(pairs, func(a, b [2]model.Value) int { return bytes.Compare(a[0].B, b[0].B) })
	items := w.arena.Values(2 * len(pairs))[:0]
	for i, pair := range pairs {
		if i > 0 && bytes.Equal(pair[0].B, pairs[i-1][0].B) {
			*out = model.InvalidOf("a map key occurs twice")
			return
		}
		if pair[1].Kind != model.Null {
			items = append(items, pair[:]...)
		}
	}
	if *out = null; len(items) > 0 {
		*out = model.Value{Kind: model.Map, Items: items}
	}
}

// step returns the part of v that a path's step names, or null.
func (w *Walker) step(v *model.Value, name string) *model.Value {
	if v.Kind != model.Map {
		if v = w.open(v); v.Kind == model.List {
			if i, err := strconv.ParseUint(name, 10, 31); err == nil {
				if int(i) >= len(v.Items) {
					return &null
				}
				return &v.Items[i]
			}
		}
		if v = w.expect(v, model.Map, "an object"); v.Kind != model.Map {
			return v
		}
	}
	i := w.hint
	for range len(v.Items) / 2 {
		if i >= len(v.Items) {
			i = 0
		}
		if key := &v.Items[i]; key.Kind == model.Text && string(key.B) == name || key.Kind != model.Text && string(w.text(key)) == name {
			w.hint = i + 2
			return &v.Items[i+1]
		}
		i += 2
	}
	return &null
}

// expect returns v as a container of the given kind, or null, or why it is neither.
func (w *Walker) expect(v *model.Value, kind model.Kind, what string) *model.Value {
	if v = w.open(v); v.Kind == kind || v.Kind == model.Null || v.Kind == model.Invalid {
		return v
	}
	// The value is not kept: what stands there instead may hold masked fields.
	invalid := model.InvalidOf(what + " belongs here")
	return &invalid
}

// open returns the document that a text or blob holds, or any other value as it is.
// A broken document makes the whole entity invalid, rather than each of its fields.
func (w *Walker) open(v *model.Value) *model.Value {
	if v.Kind != model.Text && v.Kind != model.JSON && v.Kind != model.Bytes {
		return v
	}
	for _, doc := range w.parsed {
		if doc.text == v {
			return doc.tree
		}
	}
	tree := w.json.parse(&w.arena, v.B)
	if tree.Kind == model.Invalid {
		if v.Kind == model.Text && v.Prec == model.Quoted {
			return v // Just a string.
		}
		w.broken = tree
	}
	w.turn++
	w.parsed[w.turn%len(w.parsed)] = parsedDocument{v, tree}
	return tree
}

// text spells a scalar.
func (w *Walker) text(v *model.Value) []byte {
	if v.Kind == model.Text || v.Kind == model.Number {
		return v.B
	}
	return v.AppendText(w.arena.Buffer(36))
}
