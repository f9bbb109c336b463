package mapping

import (
	"maps"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

type compiler struct {
	*Mapper
	catalog  Catalog
	problems config.Problems
	children []childNode
}

// childNode is a node whose column is known once its table has all its columns.
type childNode struct {
	*node
	parent *readers.Table
}

// scene is what an entry's path starts from: a row of a table, or else a value.
type scene struct {
	table  *readers.Table
	stored *readers.Type // The value's type; nil inside JSON.
	zone   *time.Location
}

// entry compiles the entry of a named field, which may be implied.
func (c *compiler) entry(f *model.Field, parent *config.Entry, s scene) *node {
	e := config.Entry{At: parent.At}
	if written := parent.Map[f.Name]; written != nil {
		e = *written
	}
	s.zone = c.zone(&e, s.zone)
	if e.Table != "" {
		return c.joined(f, &e, s)
	}
	if e.From == "" && e.SQL == "" && (f.Type != model.TypeObject || len(e.Map) == 0) {
		e.From = config.QuoteSegment(f.Name)
	}
	return c.value(f, &e, s)
}

// value compiles an entry that stays within one row.
func (c *compiler) value(f *model.Field, e *config.Entry, s scene) *node {
	n := &node{field: f, at: e.At, column: noColumn}
	s, ok := c.follow(n, e, s)
	switch {
	case !ok:
	case f.Type == model.TypeObject:
		for _, field := range f.Fields {
			n.fields = append(n.fields, c.entry(field, e, s))
		}
	case s.table != nil:
		c.problems.Add(e.At, "say with from which column of %s holds the value", s.table.Schema.Name)
	case f.Type.Scalar():
		n.conversions = newConversions(&e.Conversions, s.zone)
		if s.stored != nil {
			c.typed = append(c.typed, typedNode{node: n, stored: s.stored})
		}
	default:
		c.container(n, e, s)
	}
	return n
}

// container compiles a list or a map that one value holds.
func (c *compiler) container(n *node, e *config.Entry, s scene) {
	n.split = []byte(e.Split)
	want := map[model.Type]model.Kind{model.TypeList: model.List, model.TypeMap: model.Map}[n.field.Type]
	switch stored := s.stored; {
	case stored == nil || holdsJSON(stored):
		if stored != nil && e.Split == "" {
			n.split = []byte(stored.Separator)
		}
		s.stored = nil
	case stored.Kind == want:
		s.stored = stored.Elem
	default:
		c.problems.Add(e.At, "%s cannot be read as %s", stored.Name, n.field.Type)
		return
	}
	n.of = c.value(n.field.Of, &config.Entry{At: e.At, Map: e.Map, Conversions: e.Conversions}, s)
}

// joined compiles an entry that reads another table.
func (c *compiler) joined(f *model.Field, e *config.Entry, s scene) *node {
	n := &node{field: f, at: e.At, rows: true}
	if s.table == nil {
		c.problems.Add(e.At, "table %s cannot be joined from inside a document or collection", e.Table)
		return n
	}
	parent := s.table
	if s.table, n.column = c.child(parent, e, s.zone); s.table == nil {
		return n
	}
	c.children = append(c.children, childNode{n, parent})

	inner, element := *e, f
	if f.Of != nil {
		element = f.Of
	}
	if element.Type != model.TypeObject && inner.From == "" && inner.SQL == "" {
		inner.From = config.QuoteSegment(f.Name)
	}
	if f.Of == nil || e.Split != "" {
		n.lookup = c.value(f, &inner, s)
		return n
	}
	n.of = c.value(element, &inner, s)
	if e.Key != nil {
		n.key = c.value(&model.Field{Type: model.TypeText}, e.Key, s)
	}
	return n
}

// follow sets where a node finds its value, and returns the scene there.
func (c *compiler) follow(n *node, e *config.Entry, s scene) (scene, bool) {
	if e.From == "" && e.SQL == "" {
		return s, true
	}
	if e.SQL == "" {
		var err error
		if n.path, err = config.ParsePath(e.From); err != nil {
			c.problems.Add(e.At, "%v", err)
			return s, false
		}
	}
	switch {
	case s.table == nil && e.SQL != "":
		c.problems.Add(e.At, "sql cannot be used inside a document or collection")
		return s, false
	case s.table != nil && (e.SQL != "" || len(n.path) > 0):
		wanted := &readers.Column{SQL: e.SQL}
		if e.SQL == "" {
			wanted, n.path = c.column(s.table.Schema, n.path[0], e.At), n.path[1:]
		}
		if wanted == nil {
			return s, false
		}
		n.column = c.read(s.table, wanted, e.At)
		s.stored, s.table = &s.table.Columns[n.column].Type, nil
	}
	for i := range n.path {
		var ok bool
		if s.stored, ok = c.descend(s.stored, &n.path[i], e.At); !ok {
			return s, false
		}
	}
	return s, true
}

// holdsJSON reports whether a path may lead into a value of the type. The type of
// a SQL expression is not known yet.
func holdsJSON(t *readers.Type) bool {
	return t.Kind == model.Null || t.Kind == model.Text || t.Kind == model.Bytes || t.Kind == model.JSON
}

// descend returns the type one step down a path, and spells the step as the type does.
func (c *compiler) descend(t *readers.Type, step *string, at config.Pos) (*readers.Type, bool) {
	switch {
	case t == nil || holdsJSON(t):
		return nil, true
	case len(t.Fields) > 0:
		field := c.column(&readers.Schema{Name: t.Name, Columns: t.Fields}, *step, at)
		if field == nil {
			return nil, false
		}
		*step = field.Name
		return &field.Type, true
	case t.Kind == model.Map || t.Kind == model.List && strings.Trim(*step, "0123456789") == "":
		return t.Elem, true
	default:
		c.problems.Add(at, "%s has no part %q", t.Name, *step)
		return nil, false
	}
}

func (c *compiler) column(schema *readers.Schema, name string, at config.Pos) *readers.Column {
	if column := schema.Column(name); column != nil {
		return column
	}
	names := make([]string, len(schema.Columns))
	for i := range names {
		names[i] = schema.Columns[i].Name
	}
	c.problems.Add(at, "%s has no column %q%s", schema.Name, name, config.Suggest(name, names))
	return nil
}

func (c *compiler) columnName(schema *readers.Schema, name string, at config.Pos) string {
	if column := c.column(schema, name, at); column != nil {
		return column.Name
	}
	return name
}

// read has a table read a column, once, and returns its position.
func (c *compiler) read(t *readers.Table, wanted *readers.Column, at config.Pos) int {
	i := slices.IndexFunc(t.Columns, func(have *readers.Column) bool { return have.Name == wanted.Name && have.SQL == wanted.SQL })
	if i >= 0 {
		return i
	}
	column := *wanted
	t.Columns, c.places[&column] = append(t.Columns, &column), at
	return len(t.Columns) - 1
}

func (c *compiler) table(e *config.Entry, zone *time.Location) *readers.Table {
	schema, err := c.catalog(e.Table)
	if err != nil {
		c.problems.Add(e.At, "%v", err)
		return nil
	}
	t := &readers.Table{Schema: schema, Where: e.Where}
	c.places[t] = e.At
	c.changed(t, e.Changed, zone)
	return t
}

// changed gives a table its change time. The column is read with the others, so
// that settling sees a row move even if no mapped value does.
func (c *compiler) changed(t *readers.Table, e *config.Entry, zone *time.Location) {
	if e == nil || t.Changed != nil {
		return
	}
	n := &node{field: &model.Field{Type: model.TypeTimestamp}, at: e.At, column: noColumn}
	if _, ok := c.follow(n, e, scene{table: t}); !ok {
		return
	}
	if n.column == noColumn || len(n.path) > 0 {
		c.problems.Add(e.At, "changed must be a whole column, or sql")
		return
	}
	n.conversions = newConversions(&e.Conversions, c.zone(e, zone))
	column := t.Columns[n.column]
	c.typed = append(c.typed, typedNode{node: n, stored: &column.Type, changed: true})
	t.Changed = &readers.Changed{Column: column, Range: func(from, to *time.Time) (lo, hi model.Value) {
		return n.window(&column.Type, from, to)
	}}
}

// child returns the table that an entry joins, and its position among its parent's
// children. Entries that read the same rows share it.
func (c *compiler) child(parent *readers.Table, e *config.Entry, zone *time.Location) (*readers.Table, int) {
	t := c.table(e, zone)
	if t == nil {
		return nil, 0
	}
	for _, j := range e.Join {
		t.Join = append(t.Join, readers.Join{
			Column: c.columnName(t.Schema, j.Column, j.At),
			Parent: c.columnName(parent.Schema, j.Parent, j.At),
		})
	}
	for _, order := range e.OrderBy {
		name, descending := strings.TrimSpace(order), false
		if i := strings.LastIndexByte(name, ' '); i > 0 && t.Schema.Column(name) == nil {
			name, descending = strings.TrimSpace(name[:i]), strings.EqualFold(name[i+1:], "desc")
		}
		t.OrderBy = append(t.OrderBy, readers.Order{Column: c.columnName(t.Schema, name, e.At), Descending: descending})
	}
	for i, other := range parent.Children {
		if other.Schema.Name == t.Schema.Name && other.Where == t.Where && slices.Equal(other.Join, t.Join) && slices.Equal(other.OrderBy, t.OrderBy) {
			c.typed = slices.DeleteFunc(c.typed, func(n typedNode) bool { return t.Changed != nil && n.stored == &t.Changed.Column.Type })
			c.changed(other, e.Changed, zone)
			return other, i
		}
	}
	parent.Children = append(parent.Children, t)
	return t, len(parent.Children) - 1
}

// placeChildren turns positions among children into positions in a row.
func (c *compiler) placeChildren() {
	for _, n := range c.children {
		n.column += len(n.parent.Columns)
	}
}

func (c *compiler) zone(e *config.Entry, inherited *time.Location) *time.Location {
	if e.Zone == "" {
		return inherited
	}
	zone, err := config.LoadZone(e.Zone)
	if err != nil {
		c.problems.Add(e.At, "%v", err)
		return inherited
	}
	return zone
}

// sortedKeys keeps what is derived from a config's maps the same in every process.
func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
