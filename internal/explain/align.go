package explain

import (
	"slices"
	"strconv"
	"strings"

	"crosscheck/compare"
	"crosscheck/model"
)

const maxValue = 1000

var null model.Value

// equality returns the rule by which a run compares two values of a field.
func equality(f *model.Field) func(a, b *model.Value) bool {
	comparer := compare.New(&model.Model{Fields: []*model.Field{f}}, nil)
	return func(a, b *model.Value) bool {
		return comparer.FieldEqual(0, &model.Value{Items: []model.Value{*a}}, &model.Value{Items: []model.Value{*b}})
	}
}

// align adds a Field for each scalar, with the two sides' values next to each other.
func (v *View) align(f *model.Field, path string, a, b *model.Value) {
	switch {
	case f.Type.Scalar() || a.Kind == model.Invalid || b.Kind == model.Invalid || a.Kind == model.Null && b.Kind == model.Null ||
		f.Type == model.TypeMap && f.Mask:
		v.Fields = append(v.Fields, Field{Path: path, Source: show(f, a), Target: show(f, b), Differs: !equality(f)(a, b)})
	case f.Type == model.TypeObject:
		for i, field := range f.Fields {
			v.align(field, strings.TrimPrefix(path+"."+field.Name, "."), item(a, i), item(b, i))
		}
	case f.Type == model.TypeMap:
		var keys []string
		for entry := range slices.Chunk(slices.Concat(a.Items, b.Items), 2) {
			keys = append(keys, entry[0].String())
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			v.align(f.Of, path+"["+model.Storable([]byte(key), maxValue)+"]", valueAt(a, key), valueAt(b, key))
		}
	default:
		for n, pair := range pairElements(f, a, b) {
			x, y, first := item(a, pair[0]), item(b, pair[1]), len(v.Fields)
			v.align(f.Of, path+"["+label(f, n, x, y)+"]", x, y)
			for i := first; i < len(v.Fields) && (pair[0] < 0 || pair[1] < 0); i++ {
				v.Fields[i].Differs = true
			}
		}
	}
}

func item(v *model.Value, i int) *model.Value {
	if i < 0 || i >= len(v.Items) {
		return &null
	}
	return &v.Items[i]
}

func valueAt(m *model.Value, key string) *model.Value {
	for entry := range slices.Chunk(m.Items, 2) {
		if string(entry[0].B) == key {
			return &entry[1]
		}
	}
	return &null
}

// pairElements returns the positions of the elements that go side by side, or -1 for one that has no partner.
func pairElements(f *model.Field, a, b *model.Value) (pairs [][2]int) {
	rules := []func(i, j int) bool{func(i, j int) bool { return i == j }}
	if !f.Ordered {
		equal := equality(f.Of)
		rules[0] = func(i, j int) bool { return equal(&a.Items[i], &b.Items[j]) }
	}
	if len(f.Match) > 0 {
		var differs []func(i, j int) bool
		for _, name := range f.Match {
			at := f.Of.Index(name)
			equal := equality(f.Of.Fields[at])
			differs = append(differs, func(i, j int) bool { return !equal(part(&a.Items[i], at), part(&b.Items[j], at)) })
		}
		rules = append(rules, func(i, j int) bool {
			return !slices.ContainsFunc(differs, func(differ func(i, j int) bool) bool { return differ(i, j) })
		})
	}
	free := make([]int, len(b.Items))
	for j := range free {
		free[j] = j
	}
	for i := range a.Items {
		pairs = append(pairs, [2]int{i, -1})
	}
	for _, rule := range rules {
		for i := range pairs {
			if pairs[i][1] >= 0 {
				continue
			}
			if at := slices.IndexFunc(free, func(j int) bool { return rule(i, j) }); at >= 0 {
				pairs[i][1] = free[at]
				free = slices.Delete(free, at, at+1)
			}
		}
	}
	for _, j := range free {
		pairs = append(pairs, [2]int{-1, j})
	}
	return pairs
}

// part returns a field of an element, which has none if it is null or invalid.
func part(element *model.Value, i int) *model.Value {
	if element.Kind != model.Object {
		return &null
	}
	return &element.Items[i]
}

// label names an element by its match fields or, if it has none that can be shown, by its row here.
func label(f *model.Field, row int, a, b *model.Value) string {
	if a.Kind != model.Object {
		a = b
	}
	var parts []string
	for _, name := range f.Match {
		if i := f.Of.Index(name); !f.Of.Fields[i].Mask {
			parts = append(parts, name+"="+model.Storable(part(a, i).AppendText(nil), 100))
		}
	}
	if parts == nil {
		return strconv.Itoa(row)
	}
	return strings.Join(parts, ",")
}

// show spells a value so that text stands apart from numbers, and its spaces can be seen.
func show(f *model.Field, v *model.Value) *string {
	var text string
	switch {
	case v.Kind == model.Null:
		return nil
	case v.Kind == model.Invalid && (f.Hides() || len(v.Items) == 0):
		text = "(invalid)"
	case v.Kind == model.Invalid:
		text = "(invalid) " + spell(&v.Items[0])
	case f.Mask:
		text = model.Masked
	case f.Type.Scalar():
		text = spell(v)
	default:
		text = model.Storable(v.AppendJSON(nil, f), maxValue)
	}
	return &text
}

func spell(v *model.Value) string {
	text := model.Storable(v.AppendText(nil), maxValue)
	if v.Kind == model.Text {
		return `"` + text + `"`
	}
	return text
}
