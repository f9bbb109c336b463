package mapping

import (
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// The steps of a Place's path that stand for all that is in a list, a map, or a map whose keys are masked.
const (
	Elements      = "\x00list"
	Entries       = "\x00map"
	MaskedEntries = "\x00masked"
)

// Each reports whether a step is one of those.
func Each(step string) bool { return step == Elements || step == Entries || step == MaskedEntries }

func each(f *model.Field) string {
	switch {
	case f.Type == model.TypeList:
		return Elements
	case f.Mask:
		return MaskedEntries
	default:
		return Entries
	}
}

// Place is where a side stores a scalar field.
type Place struct {
	At    config.Pos
	Field *model.Field
	Table string
	// Path starts at a column, or at the text of a SQL expression. Both are spelled as in the config.
	Path []string
}

// Places returns where a side stores each scalar of the model, and each key of a map of child rows.
// It follows the same rules as Compile, for a map that compiles.
func Places(m *model.Model, side *config.Side) (places []Place) {
	var visit func(f *model.Field, e *config.Entry, at Place)
	visit = func(f *model.Field, e *config.Entry, at Place) {
		at.At, at.Field = e.At, f
		switch {
		case f.Type.Scalar():
			places = append(places, at)
		case f.Of != nil:
			at.Path = append(slices.Clip(at.Path), each(f))
			visit(f.Of, e, at)
		}
		for _, field := range f.Fields {
			inner, next := config.Entry{At: e.At}, at
			if written := e.Map[field.Name]; written != nil {
				inner = *written
			}
			element, named := field, field.Type != model.TypeObject || len(inner.Map) == 0
			if inner.Table != "" {
				if next = (Place{Table: inner.Table}); field.Of != nil && inner.Split == "" {
					element = field.Of
				}
				named = element.Type != model.TypeObject
			}
			if inner.Key != nil {
				visit(&model.Field{Type: model.TypeText, Mask: field.Mask}, inner.Key, Place{Table: inner.Table, Path: steps(inner.Key)})
			}
			if inner.From == "" && inner.SQL == "" && named {
				inner.From = config.QuoteSegment(field.Name)
			}
			next.Path = slices.Concat(next.Path, steps(&inner))
			visit(element, &inner, next)
		}
	}
	visit(RowModel(m, side), &side.Entry, Place{Table: side.Table})
	return places
}

// Names reports whether a table, as a config spells it, is the one with this schema. Postgres leaves
// the schema's name out of that of a table that it finds without it.
func Names(table string, schema *readers.Schema) bool {
	_, bare, _ := strings.Cut(table, ".")
	return strings.EqualFold(table, schema.Name) || strings.EqualFold(bare, schema.Name)
}

func steps(e *config.Entry) []string {
	if e.SQL != "" {
		return []string{e.SQL}
	}
	path, _ := config.ParsePath(e.From) // It has no steps if it is empty.
	return path
}
