package explain

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/sample"
	"crosscheck/job"
	"crosscheck/model"
	"crosscheck/readers"
)

// hidden is a Number so that Lines does not quote it. JSON does, as it is no numeral.
var hidden = model.Value{Kind: model.Number, B: []byte(model.Masked)}

// screen turns a raw record into a document to show. If the model has masks, it lets
// through only what an unmasked field maps and no masked field does: anything else may be a copy.
type screen struct {
	places []mapping.Place
	open   bool // The model has no masks.
}

func newScreen(c *job.Checker, which model.Side) *screen {
	side := [...]*config.Side{&c.Check.Source, &c.Check.Target}[which]
	s := &screen{places: mapping.Places(&c.Check.Model, side), open: !c.Check.Model.Entity().Hides()}
	for _, l := range side.Locate { // Masked fields cannot locate.
		s.places = append(s.places, mapping.Place{Field: &model.Field{}, Table: side.Table, Path: []string{l.Column}})
	}
	return s
}

func (s *screen) record(shape *readers.Shape, raw *model.Value) model.Value {
	if shape.Grouped {
		return s.rows(shape.Root, &raw.Items[len(raw.Items)-1])
	}
	return s.row(shape.Root, raw)
}

func (s *screen) rows(t *readers.Table, rows *model.Value) model.Value {
	if rows.Kind != model.List {
		return unreadable(rows)
	}
	list := model.Value{Kind: model.List}
	for i := range rows.Items {
		list.Items = append(list.Items, s.row(t, &rows.Items[i]))
	}
	return list
}

func (s *screen) row(t *readers.Table, row *model.Value) model.Value {
	out := model.Value{Kind: model.Map}
	var taken []string
	add := func(name string, v model.Value) {
		for n, base := 2, name; slices.Contains(taken, name); n++ {
			name = base + "#" + strconv.Itoa(n)
		}
		taken, out.Items = append(taken, name), append(out.Items, model.TextOf(name), v)
	}
	own := slices.DeleteFunc(slices.Clone(s.places), func(p mapping.Place) bool { return !mapping.Names(p.Table, t.Schema) })
	for i, column := range t.Columns {
		add(column.Name+column.SQL, s.value(&row.Items[i], down(own, column.Name+column.SQL, true)))
	}
	for i, child := range t.Children {
		add(child.Schema.Name, s.rows(child, &row.Items[len(t.Columns)+i]))
	}
	return out
}

// down returns the places that go on through a step, without it. A masked place takes any letter case,
// as the names of columns and of a UDT's fields do. In a document, an unmasked one does not.
func down(places []mapping.Place, step string, declared bool) (rest []mapping.Place) {
	for _, p := range places {
		switch {
		case len(p.Path) == 0 && p.Field.Type == model.TypeJSON:
			rest = append(rest, p)
		case len(p.Path) == 0:
		case p.Path[0] == step || wildcard(p) || (declared || p.Field.Mask) && strings.EqualFold(p.Path[0], step):
			p.Path = p.Path[1:]
			rest = append(rest, p)
		}
	}
	return rest
}

func (s *screen) value(v *model.Value, places []mapping.Place) model.Value {
	masks := func(p mapping.Place) bool { return p.Field.Mask }
	ends := func(p mapping.Place) bool { return len(p.Path) == 0 }
	// A masked map hides its keys too, and so does an object that stands where a list belongs.
	covers := func(p mapping.Place) bool {
		if ends(p) {
			return masks(p)
		}
		return !s.open && v.Kind == model.Map && (p.Path[0] == mapping.Elements || p.Path[0] == mapping.MaskedEntries)
	}
	if v.Kind == model.JSON {
		if parsed := mapping.ParseJSON(v.B); parsed.Kind != model.Invalid {
			v = &parsed
		}
	}
	switch document := sample.Document(*v); {
	case v.Kind == model.Null:
		return *v
	case slices.ContainsFunc(places, covers):
		return hidden
	case document.Kind == model.List || document.Kind == model.Map:
		return s.value(&document, places)
	case v.Kind == model.List || v.Kind == model.Map:
		return s.container(v, places)
	case v.Kind == model.Invalid:
		return unreadable(v)
	case s.open || document.Kind == model.Null && slices.ContainsFunc(places, scalar) && !slices.ContainsFunc(places, masks):
		return cut(v)
	default:
		return hidden
	}
}

// scalar reports whether a place takes a value as it is, or as members to split.
func scalar(p mapping.Place) bool {
	return len(p.Path) == 0 || len(p.Path) == 1 && p.Path[0] == mapping.Elements
}

func wildcard(p mapping.Place) bool { return mapping.Each(p.Path[0]) }

func (s *screen) container(v *model.Value, places []mapping.Place) model.Value {
	out, unmapped := model.Value{Kind: v.Kind}, 0
	for i := 0; i < len(v.Items); i++ {
		if v.Kind == model.List {
			out.Items = append(out.Items, s.value(&v.Items[i], down(places, strconv.Itoa(i), false)))
			continue
		}
		key := v.Items[i].String()
		i++
		// The keys of what nothing maps may be data too.
		if inner := down(places, key, false); s.open || len(inner) > 0 {
			out.Items = append(out.Items, model.TextOf(key), s.value(&v.Items[i], inner))
		} else {
			unmapped++
		}
	}
	if unmapped > 0 {
		out.Items = append(out.Items, model.TextOf(fmt.Sprintf("(%d unmapped)", unmapped)), hidden)
	}
	return out
}

// unreadable gives the reason for an Invalid, which holds no data.
func unreadable(v *model.Value) model.Value { return model.TextOf("(invalid: " + string(v.B) + ")") }

func cut(v *model.Value) model.Value {
	if len(v.B) <= maxValue && v.Kind != model.JSON {
		return *v
	}
	return model.TextOf(model.Storable(v.AppendText(nil), maxValue))
}

// lines spells a screened document with a line for each scalar.
func lines(dst []string, indent string, v *model.Value) []string {
	for i := 0; i < len(v.Items); i++ {
		name := "- "
		if v.Kind == model.Map {
			name = model.Storable(v.Items[i].B, maxValue) + ": "
			i++
		}
		switch inner, first := &v.Items[i], len(dst); {
		case len(inner.Items) == 0:
			dst = append(dst, indent+name+spell(inner))
		case v.Kind == model.Map:
			dst = lines(append(dst, indent+name), indent+"  ", inner)
		default:
			dst = lines(dst, indent+"  ", inner)
			dst[first] = indent + name + dst[first][len(indent)+2:]
		}
	}
	return dst
}
