package compare

import (
	"slices"
	"strconv"

	"pgregory.net/rapid"

	"crosscheck/model"
)

// The generators draw from few values that lie close together, so that entities are
// often equal, or nearly so, and in every lenient way.

func drawField(t *rapid.T, depth int) *model.Field {
	types := []model.Type{model.TypeText, model.TypeFloat, model.TypeTimestamp, model.TypeTime, model.TypeDate, model.TypeBytes}
	if depth > 0 {
		types = append(types, model.TypeObject, model.TypeObject, model.TypeList, model.TypeList, model.TypeList, model.TypeMap)
	}
	f := &model.Field{Type: rapid.SampledFrom(types).Draw(t, "type")}
	option := func() bool { return rapid.IntRange(0, 2).Draw(t, "option") == 2 }
	switch f.Type {
	case model.TypeText:
		f.Trim, f.IgnoreCase = option(), option()
	case model.TypeObject:
		f.Fields = drawFields(t, depth-1)
	case model.TypeList, model.TypeMap:
		f.Of, f.Ordered = drawField(t, depth-1), f.Type == model.TypeList && option()
		if f.Type == model.TypeList && !f.Ordered && f.Of.Type == model.TypeObject && f.Of.Fields[0].Type.Scalar() && option() {
			f.Match = []string{f.Of.Fields[0].Name}
		}
	default:
		if option() {
			f.Tolerance = map[model.Type]string{model.TypeFloat: "1", model.TypeTimestamp: "1000000000", model.TypeDate: "86400000000000"}[f.Type]
		}
	}
	return f
}

func drawFields(t *rapid.T, depth int) (fields []*model.Field) {
	for i := range rapid.IntRange(1, 3).Draw(t, "fields") {
		fields = append(fields, drawField(t, depth))
		fields[i].Name = "f" + strconv.Itoa(i)
	}
	return fields
}

func number(text string, bits int8) model.Value {
	v, _ := model.ParseNumber([]byte(text), 0)
	v.Prec = bits
	return v
}

func instant(seconds int64, millis int32, digits int8) model.Value {
	return model.Value{Kind: model.Instant, I: seconds, Nanos: millis * 1e6, Prec: digits}
}

var scalars = map[model.Type][]model.Value{
	model.TypeText: {
		model.TextOf("a"), model.TextOf("a "), model.TextOf("A"), model.TextOf(""), model.TextOf("\xfe"), model.TextOf("\xff"),
		{Kind: model.Text, Prec: model.Padded, B: []byte("a")},
	},
	model.TypeFloat: {
		number("0.1", 32), number("0.1", 64), number("0.10000000149011612", 64), number("0.100000001", 0),
		number("1", 0), number("2", 0), number("NaN", 64), number("Infinity", 32), number("1e300", 0),
	},
	model.TypeTimestamp: {
		instant(0, 0, 0), instant(1, 0, 0), instant(0, 400, 3), instant(0, 700, 3), instant(1, 0, 3), instant(3600, 0, 3),
		{Kind: model.Instant, Alt: 60},
	},
	model.TypeTime:  {{Kind: model.Time}, {Kind: model.Time, I: -1e9}, {Kind: model.Time, I: -7e8, Prec: 3}, {Kind: model.Time, I: 7e8, Prec: 3}},
	model.TypeDate:  {{Kind: model.Date}, {Kind: model.Date, I: 1}, {Kind: model.Date, I: 2}},
	model.TypeBytes: {{Kind: model.Bytes}, {Kind: model.Bytes, B: []byte{0}}, {Kind: model.Bytes, B: []byte{0, 0}}},
}

// drawValue returns a value as mapping would: no container is empty, or an object all null.
func drawValue(t *rapid.T, f *model.Field) (v model.Value) {
	switch f.Type {
	case model.TypeObject:
		v.Kind = model.Object
		for i, field := range f.Fields {
			if v.Items = append(v.Items, model.Value{}); i == 0 || rapid.IntRange(0, 4).Draw(t, "null") < 4 {
				v.Items[i] = drawValue(t, field)
			}
		}
	case model.TypeList:
		v.Kind = model.List
		for range rapid.SampledFrom([]int{1, 2, 3, smallList + 2}).Draw(t, "length") {
			v.Items = append(v.Items, drawValue(t, f.Of))
		}
	case model.TypeMap:
		v.Kind = model.Map
		for _, key := range rapid.SampledFrom([][]string{{"a"}, {"b"}, {"a", "b"}}).Draw(t, "keys") {
			v.Items = append(v.Items, model.TextOf(key), drawValue(t, f.Of))
		}
	default:
		return rapid.SampledFrom(scalars[f.Type]).Draw(t, "scalar")
	}
	return v
}

// vary shuffles unordered lists, and draws one in so many values anew, if that is not 0.
func vary(t *rapid.T, f *model.Field, v model.Value, oneIn int) model.Value {
	if f.Type != model.TypeObject && oneIn > 0 && rapid.IntRange(1, oneIn).Draw(t, "vary") == oneIn {
		return drawValue(t, f)
	}
	v.Items = slices.Clone(v.Items)
	for i := range v.Items {
		switch {
		case v.Kind == model.Object:
			v.Items[i] = vary(t, f.Fields[i], v.Items[i], oneIn)
		case v.Kind == model.List || i%2 == 1:
			v.Items[i] = vary(t, f.Of, v.Items[i], oneIn)
		}
	}
	if v.Kind == model.List && !f.Ordered {
		v.Items = rapid.Permutation(v.Items).Draw(t, "order")
	}
	return v
}

func drawEntities(t *rapid.T) (c *Comparer, a, b model.Value) {
	c = New(&model.Model{Fields: drawFields(t, 2)}, []byte("secret"))
	a = drawValue(t, c.root.Field)
	return c, a, vary(t, c.root.Field, a, rapid.SampledFrom([]int{0, 4, 30}).Draw(t, "one in"))
}
