package mapping

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// conversions lead from a stored scalar to the model's.
type conversions struct {
	templated      bool
	prefix, suffix string
	values         map[string]*string
	scale          int
	format         string
	zone           *time.Location
}

func newConversions(c *config.Conversions, zone *time.Location) conversions {
	prefix, suffix, templated := strings.Cut(c.Template, "{}")
	return conversions{
		templated: templated, prefix: prefix, suffix: suffix,
		values: c.Values, scale: c.Scale, format: c.Format, zone: zone,
	}
}

func (c *conversions) plain() bool {
	return !c.templated && c.values == nil && c.scale == 0 && c.format == ""
}

// scalar converts a stored value to the node's type, or says why it cannot.
func (w *Walker) scalar(n *node, stored, out *model.Value) {
	if stored.Kind == model.Text && stored.Prec != model.Padded && n.field.Type == model.TypeText && n.plain() {
		out.SetBytes(model.Text, 0, stored.B) // By far the commonest case.
		return
	}
	want := n.field.Type
	if want == model.TypeJSON {
		*out = w.canonical(stored)
		return
	}
	if stored.Kind == model.JSON {
		if stored = w.open(stored); stored.Kind == model.Null || stored.Kind == model.Invalid {
			*out = *stored
			return
		}
	}
	if stored.Kind == model.List || stored.Kind == model.Map {
		*out = model.InvalidOf("a list or object where " + string(want) + " belongs")
		return
	}
	*out = *stored
	if out.Kind == model.Text && out.Prec == model.Padded {
		out.B = bytes.TrimRight(out.B, " ")
	}
	if n.templated && !w.untemplate(n, out) {
		*out = w.invalid("the value does not fit the template", stored)
		return
	}
	if to, ok := w.translation(n, out); ok {
		if *out = null; to == nil {
			return
		}
		*out, n = model.TextOf(*to), &node{field: n.field, conversions: conversions{zone: n.zone}}
	}
	if !w.convert(n, out) {
		*out = w.invalid("the value is not a valid "+string(want), stored)
	}
}

func (w *Walker) invalid(reason string, stored *model.Value) model.Value {
	return model.InvalidOf(reason, append(w.arena.Values(1)[:0], *stored)...)
}

func (w *Walker) untemplate(n *node, v *model.Value) bool {
	text := v.B
	if v.Kind != model.Bytes {
		text = w.text(v)
	}
	text, hasPrefix := bytes.CutPrefix(text, []byte(n.prefix))
	text, hasSuffix := bytes.CutSuffix(text, []byte(n.suffix))
	var hint int8
	if v.Kind == model.Text && (v.Prec == model.Quoted || n.suffix == "") {
		hint = v.Prec
	}
	*v = model.Value{Kind: model.Text, Prec: hint, B: text}
	return hasPrefix && hasSuffix
}

func (w *Walker) translation(n *node, v *model.Value) (to *string, ok bool) {
	if n.values == nil {
		return nil, false
	}
	if to, ok = n.values[string(w.text(v))]; !ok && v.Kind == model.Bytes {
		to, ok = n.values[string(v.B)] // A code in a binary column.
	}
	return to, ok
}

// convert turns v into the mapped form of the node's type.
func (w *Walker) convert(n *node, v *model.Value) bool {
	switch want := n.field.Type; want {
	case model.TypeText:
		return w.toText(v)
	case model.TypeTimestamp, model.TypeDate, model.TypeTime:
		return w.toTime(n, v)
	case model.TypeInt, model.TypeDecimal, model.TypeFloat:
		return w.toNumber(v, n.scale) && (want != model.TypeInt || v.Whole())
	case model.TypeBool:
		return w.toBool(v)
	case model.TypeUUID:
		return w.toUUID(v)
	default:
		return w.toBytes(v, n.format)
	}
}

func (w *Walker) toText(v *model.Value) bool {
	switch v.Kind {
	case model.Text:
		v.Prec &= model.Padded
	case model.Bytes:
		v.Kind = model.Text
		return utf8.Valid(v.B)
	default:
		*v = model.Value{Kind: model.Text, B: w.text(v)}
	}
	return true
}

func (w *Walker) toNumber(v *model.Value, scale int) (ok bool) {
	switch v.Kind {
	case model.Int, model.Bool:
		if scale == 0 {
			v.SetInt(v.I)
			return true
		}
		v.SetBytes(model.Number, 0, strconv.AppendInt(w.arena.Buffer(20), v.I, 10))
	case model.Text:
		v.Prec = 0
	case model.Number:
	default:
		return false
	}
	width := v.Prec
	ok = v.SetNumeral(w.shift(v.B, scale))
	v.Prec = width
	return ok
}

// shift moves the decimal point of a whole numeral to the left, which is how
// nearly every scaled value is stored. It returns the scale that is left to apply.
func (w *Walker) shift(numeral []byte, scale int) ([]byte, int) {
	if scale <= 0 {
		return numeral, scale
	}
	digits := bytes.TrimPrefix(numeral, []byte("-"))
	point := len(numeral) - scale
	if len(digits) <= scale || slices.ContainsFunc(digits, func(c byte) bool { return c-'0' > 9 }) {
		return numeral, scale
	}
	shifted := append(w.arena.Buffer(len(numeral)+1), numeral[:point]...)
	return append(append(shifted, '.'), numeral[point:]...), 0
}

func (w *Walker) toBool(v *model.Value) bool {
	if v.Kind == model.Text {
		if yes := bytes.EqualFold(v.B, []byte("true")); yes || bytes.EqualFold(v.B, []byte("false")) {
			*v = model.BoolOf(yes)
		}
	}
	if !w.toNumber(v, 0) || v.Kind != model.Int || v.I>>1 != 0 {
		return false
	}
	*v = model.BoolOf(v.I == 1)
	return true
}

func (w *Walker) toUUID(v *model.Value) bool {
	if v.Kind == model.Text || v.Kind == model.Bytes && len(v.B) != len(uuid.Nil) {
		const braced = 38 // ParseBytes takes any two characters for the braces.
		id, err := uuid.ParseBytes(v.B)
		ok := err == nil && (len(v.B) != braced || v.B[0] == '{' && v.B[braced-1] == '}')
		*v = model.Value{Kind: model.UUID, B: w.arena.Copy(id[:])}
		return ok
	}
	ok := v.Kind == model.UUID || v.Kind == model.Bytes
	v.Kind = model.UUID
	return ok
}

// toBytes takes a text column's own bytes. JSON cannot hold bytes, so a string
// there is base64 unless the format says hex.
func (w *Walker) toBytes(v *model.Value, format string) bool {
	content, err := v.B, error(nil)
	switch {
	case v.Kind == model.Bytes || v.Kind == model.UUID || v.Kind == model.Int && len(v.B) > 0:
	case v.Kind == model.Number && v.Prec == 0: // A BIT(64) that int64 cannot hold.
		bits, err := strconv.ParseUint(string(v.B), 10, 64)
		*v = model.Value{Kind: model.Bytes, B: binary.BigEndian.AppendUint64(w.arena.Buffer(8), bits)}
		return err == nil && bits > math.MaxInt64
	case v.Kind != model.Text:
		return false
	case format == "hex":
		content, err = hex.AppendDecode(w.arena.Buffer(len(v.B)/2), bytes.TrimPrefix(v.B, []byte("0x")))
	case format == "base64" || v.Prec == model.Quoted:
		encoding := base64.RawStdEncoding
		if bytes.ContainsAny(v.B, "-_") {
			encoding = base64.RawURLEncoding
		}
		content, err = encoding.AppendDecode(w.arena.Buffer(len(v.B)), bytes.TrimRight(v.B, "="))
	}
	*v = model.Value{Kind: model.Bytes, B: content}
	return err == nil
}
