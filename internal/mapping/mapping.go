// Package mapping leads from the rows of one side to the neutral model, and from
// a key back to the address of its row. It does no I/O.
package mapping

import (
	"fmt"
	"slices"
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// Mapper is one side's map, compiled against its schemas. It is safe for
// concurrent use; each goroutine maps with a Walker of its own.
type Mapper struct {
	// Shape is what the side's reader must read.
	Shape *readers.Shape
	// Zone is the zone of the side's zoneless times.
	Zone *time.Location

	side    model.Side
	model   *model.Model
	root    *node
	address []addressPart // As Shape.Address: the key's fields come first.
	scopes  []scope
	located []int    // The fields outside the key that an address is computed from.
	folding *folding // Nil unless several rows make one entity.

	places map[any]config.Pos // Where each table and column was first asked for.
	typed  []typedNode
}

// node maps one field. It takes a column of the current row or else the current
// value, follows path from there, and converts what it finds.
type node struct {
	field  *model.Field
	at     config.Pos
	column int // Or noColumn.
	path   []string

	// rows is set where column holds a child table's rows. A list or map then has
	// an element for each; any other field is the lookup of the only row.
	rows   bool
	lookup *node

	fields  []*node
	of, key *node
	split   []byte
	conversions
}

const noColumn = -1

// Tables returns the names of the tables that a side reads.
func Tables(side *config.Side) []string { return tables(nil, &side.Entry) }

func tables(names []string, e *config.Entry) []string {
	if e.Table != "" && !slices.Contains(names, e.Table) {
		names = append(names, e.Table)
	}
	for _, inner := range e.Map {
		names = tables(names, inner)
	}
	return names
}

// Catalog returns the schema of a table that Tables named, or why there is none.
type Catalog func(table string) (*readers.Schema, error)

// Compile compiles one side of a check. The Mapper is usable if there are no
// problems, once a reader has opened its Shape and CheckTypes has found none.
func Compile(check *config.Check, side model.Side, catalog Catalog) (*Mapper, config.Problems) {
	declared := &check.Source
	if side == model.Target {
		declared = &check.Target
	}
	m := &Mapper{side: side, model: &check.Model, places: map[any]config.Pos{}}
	c := compiler{Mapper: m, catalog: catalog}
	m.Zone = c.zone(&declared.Entry, time.UTC)
	root := c.table(&declared.Entry, m.Zone)
	if root == nil {
		return nil, c.problems
	}
	m.Shape = &readers.Shape{Root: root}
	entity := config.Entry{At: declared.At, Map: declared.Map}
	m.root = c.value(RowModel(&check.Model, declared), &entity, scene{table: root, zone: m.Zone})
	if len(c.problems) == 0 {
		c.addresses(declared)
		m.folding = c.fold(declared)
	}
	c.placeChildren()
	return m, c.problems
}

// Locate returns the place in the config that a reader's complaint is about.
func (m *Mapper) Locate(e *readers.ShapeError) config.Pos {
	if at, ok := m.places[e.Column]; ok {
		return at
	}
	return m.places[e.Table]
}

// typedNode is a scalar whose stored type is known once the shape is open.
type typedNode struct {
	*node
	stored  *readers.Type
	changed bool
}

// CheckTypes finds the fields that no value of their column can map to.
func (m *Mapper) CheckTypes() config.Problems {
	var problems config.Problems
	for _, t := range m.typed {
		if why := t.misfit(); why != "" {
			problems.Add(t.at, "%s", why)
		}
	}
	return problems
}

func (t typedNode) misfit() string {
	want, kind := t.field.Type, t.stored.Kind
	what := fmt.Sprintf("%s cannot be read as %s", t.stored.Name, want)
	switch {
	case t.changed && kind == model.Text && !sortable(t.format):
		return "a change time held as text needs a format that sorts by time, such as %Y-%m-%d %H:%M:%S; or convert it with sql"
	case kind == model.Null || kind == model.Text || kind == model.JSON || t.values != nil || want == model.TypeJSON:
		return ""
	case want.Temporal() && (kind == model.Int || kind == model.Number):
		if t.format == "" {
			return what + " without a format, such as epoch_s or epoch_ms"
		}
		return ""
	case slices.Contains(carriers[want], kind):
		return ""
	default:
		return what
	}
}

// carriers lists the kinds, besides text, that can hold a value of each type.
var carriers = map[model.Type][]model.Kind{
	model.TypeText: {
		model.Bytes, model.Int, model.Number, model.Bool, model.Instant, model.Local, model.Date, model.Time, model.UUID,
	},
	model.TypeInt:       {model.Int, model.Number, model.Bool},
	model.TypeDecimal:   {model.Int, model.Number, model.Bool},
	model.TypeFloat:     {model.Int, model.Number, model.Bool},
	model.TypeBool:      {model.Int, model.Number, model.Bool},
	model.TypeTimestamp: {model.Instant, model.Local, model.Date},
	model.TypeDate:      {model.Instant, model.Local, model.Date},
	model.TypeTime:      {model.Time},
	model.TypeUUID:      {model.UUID, model.Bytes},
	model.TypeBytes:     {model.Bytes, model.UUID, model.Int},
}
