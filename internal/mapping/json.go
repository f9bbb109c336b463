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
	text, ok := w.appendCanonical(w.arena.Buffer(len(v.B)+64), &tree)
	if !ok {
		return model.InvalidOf("a value in the JSON is out of range or unreadable")
	}
	return model.Value{Kind: model.JSON, B: text}
}

func (w *Walker) appendCanonical(dst []byte, v *model.Value) (_ []byte, ok bool) {
	switch v.Kind {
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
		members := slices.Collect(slices.Chunk(v.Items, 2))
		slices.SortFunc(members, func(a, b []model.Value) int { return bytes.Compare(w.text(&a[0]), w.text(&b[0])) })
		dst, ok = append(dst, '{'), true
		for i := 0; ok && i < len(members); i++ {
			name := model.Value{Kind: model.Text, B: w.text(&members[i][0])}
			dst, ok = w.appendCanonical(append(name.AppendJSON(comma(dst, i), nil), ':'), &members[i][1])
		}
		return append(dst, '}'), ok
	default:
		return v.AppendJSON(dst, nil), v.Kind != model.Invalid
	}
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
