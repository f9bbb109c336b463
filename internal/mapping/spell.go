package mapping

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/itchyny/timefmt-go"

	"crosscheck/model"
	"crosscheck/readers"
)

// spell undoes a node's conversions: it returns the values that a column of the
// given type may hold for the mapped value v, the usual one first. It returns none
// if the column cannot hold v.
func (n *node) spell(v model.Value, stored *readers.Type) []model.Value {
	all := n.untranslate(v, stored)
	spellings := all[:0]
	for i := range all {
		spelling := &all[i]
		if n.templated {
			text := append(make([]byte, 0, len(n.prefix)+len(spelling.B)+len(n.suffix)+20), n.prefix...)
			spelling.SetBytes(model.Text, 0, append(spelling.AppendText(text), n.suffix...))
		}
		if store(spelling, stored, n.zone) {
			spellings = append(spellings, *spelling)
		}
	}
	return spellings
}

func (n *node) untranslate(v model.Value, stored *readers.Type) []model.Value {
	if n.values == nil {
		return n.unformat(v, stored)
	}
	var spellings []model.Value
	for _, from := range sortedKeys(n.values) {
		if to := n.values[from]; to != nil {
			if mapped, ok := parse(n.field, *to, n.zone); ok && model.Order(&mapped, &v) == 0 {
				spellings = append(spellings, model.TextOf(from))
			}
		}
	}
	for _, own := range n.unformat(v, stored) {
		if _, translated := n.values[own.String()]; !translated {
			spellings = append(spellings, own)
		}
	}
	return spellings
}

func (n *node) unformat(v model.Value, stored *readers.Type) []model.Value {
	digits, epoch := epochs[n.format]
	switch {
	case v.Kind == model.UUID && (stored.Kind == model.Text || n.templated || stored.Kind == model.Bytes && stored.Length >= 32):
		text := v.AppendText(nil)
		if stored.Length == 32 {
			text = hex.AppendEncode(nil, v.B)
		}
		if upper := bytes.ToUpper(text); !bytes.Equal(upper, text) {
			return []model.Value{{Kind: model.Text, B: text}, {Kind: model.Text, B: upper}}
		}
		v = model.Value{Kind: model.Text, B: text}
	case v.Kind == model.Bytes && n.format == "hex":
		v = model.TextOf(hex.EncodeToString(v.B))
	case v.Kind == model.Bytes && n.format == "base64":
		v = model.TextOf(base64.StdEncoding.EncodeToString(v.B))
	case n.field.Type.Numeric() && n.scale != 0:
		v, _ = model.ParseNumber(v.AppendText(nil), -n.scale)
	case n.field.Type.Temporal() && epoch:
		t, unit := clock(v, n.zone), model.Unit(digits)
		v = model.Value{Kind: model.Int, I: t.Unix()*int64(time.Second/unit) + int64(t.Nanosecond())/int64(unit)}
	case n.field.Type.Temporal() && n.format != "":
		v = model.Value{Kind: model.Text, B: timefmt.AppendFormat(make([]byte, 0, 32), clock(v, n.zone), n.format)}
	}
	return []model.Value{v}
}

// clock returns a mapped timestamp, date or time of day as a time in the zone.
func clock(v model.Value, zone *time.Location) time.Time {
	if v.Kind == model.Time {
		return time.Unix(0, v.I).UTC()
	}
	toInstant(&v, zone)
	return v.UTC().In(zone)
}

// store turns v into the kind that a column holds, and reports whether it could.
func store(v *model.Value, stored *readers.Type, zone *time.Location) bool {
	if stored.Kind == model.Text && v.Kind == model.Text && v.Prec == 0 {
		return true // A scan asks this of every record that it locates.
	}
	var w Walker
	switch stored.Kind {
	case model.Text:
		return w.toText(v)
	case model.Bytes:
		if v.Kind != model.UUID && v.Kind != model.Bytes {
			v.B = w.text(v)
		}
		*v = model.Value{Kind: model.Bytes, B: v.B}
		return true
	case model.Int:
		if !w.toNumber(v, 0) || !v.Whole() {
			return false
		}
		if i, err := strconv.ParseInt(v.String(), 10, 64); err == nil {
			*v = model.Value{Kind: model.Int, I: i}
		}
		return true
	case model.Number:
		ok := w.toNumber(v, 0)
		*v = model.Value{Kind: model.Number, B: w.text(v), Prec: stored.Prec}
		return ok
	case model.Bool:
		return w.toBool(v)
	case model.UUID:
		return w.toUUID(v)
	default:
		return storeTime(v, stored, zone)
	}
}

func storeTime(v *model.Value, stored *readers.Type, zone *time.Location) bool {
	want := map[model.Kind]model.Type{model.Date: model.TypeDate, model.Time: model.TypeTime}[stored.Kind]
	if want == "" {
		want = model.TypeTimestamp
	}
	var w Walker
	if !w.toTime(&node{field: &model.Field{Type: want}, conversions: conversions{zone: zone}}, v) || v.Kind == model.Null {
		return false
	}
	if v.Kind == model.Instant {
		*v = model.InstantOf(v.UTC().Truncate(model.Unit(stored.Prec)), stored.Prec)
		if stored.Kind == model.Local {
			v.Kind, v.I = model.Local, v.I+offsetAt(v.I, zone)
		}
	}
	return v.Kind == stored.Kind
}

// parse reads a value of a field as people and keys spell it.
func parse(f *model.Field, text string, zone *time.Location) (model.Value, bool) {
	var w Walker
	n := node{field: f, conversions: conversions{zone: zone}}
	if f.Type == model.TypeBytes {
		n.format = "hex"
	}
	v := model.TextOf(text)
	ok := w.convert(&n, &v)
	return v, ok && v.Kind != model.Null
}
