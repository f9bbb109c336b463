package mapping

import (
	"bytes"
	"slices"

	"crosscheck/model"
)

// canonical maps a value to the json type: text in which key order, white space
// and the spelling of numbers are fixed.
func (w *Walker) canonical(v *model.Value) model.Value {
	tree := *v
	if v.Kind == model.JSON || v.Kind == model.Bytes || v.Kind == model.Text && v.Prec != model.Quoted {
		tree = w.json.parse(&w.arena, v.B)
	}
	if tree.Kind == model.Null || tree.Kind == model.Invalid {
		return tree
	}
	var ok bool
	if w.spelled, ok = w.appendCanonical(w.spelled[:0], &tree); !ok {
		return model.InvalidOf("a value in the JSON is out of range or unreadable")
	}
	return model.Value{Kind: model.JSON, B: w.arena.Copy(w.spelled)}
}

func (w *Walker) appendCanonical(dst []byte, v *model.Value) (_ []byte, ok bool) {
	switch v.Kind {
	case model.Text:
		return appendString(dst, v.B), true
	case model.Number:
		number, ok := model.ParseNumber(v.B, 0)
		return number.AppendJSON(dst, nil), ok
	case model.List:
		dst, ok = append(dst, '['), true
		for i := 0; ok && i < len(v.Items); i++ {
			dst, ok = w.appendCanonical(comma(dst, i), &v.Items[i])
		}
		return append(dst, ']'), ok
	case model.Map:
		return w.appendMembers(dst, v.Items)
	default:
		return v.AppendJSON(dst, nil), v.Kind != model.Invalid
	}
}

// member is an object's member while the object is sorted.
type member struct {
	name  []byte
	value *model.Value
}

func (w *Walker) appendMembers(dst []byte, items []model.Value) (_ []byte, ok bool) {
	first := len(w.members)
	for i := 0; i < len(items); i += 2 {
		w.members = append(w.members, member{w.text(&items[i]), &items[i+1]})
	}
	members := w.members[first:]
	slices.SortFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	dst, ok = append(dst, '{'), true
	for i := 0; ok && i < len(members); i++ {
		dst, ok = w.appendCanonical(append(appendString(comma(dst, i), members[i].name), ':'), members[i].value)
	}
	w.members = w.members[:first]
	return append(dst, '}'), ok
}

func appendString(dst, text []byte) []byte {
	if plainEnd(text, 0) == len(text) {
		return append(append(append(dst, '"'), text...), '"')
	}
	return (&model.Value{Kind: model.Text, B: text}).AppendJSON(dst, nil)
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
