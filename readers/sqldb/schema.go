package sqldb

import (
	"slices"
	"strconv"

	"crosscheck/model"
	"crosscheck/readers"
)

// SchemaBuilder makes a Schema of the rows of a dialect's catalog query, which
// are sorted by their first three cells:
//
//	what       owner       place  name    detail       more           flag
//	column                 n      column  its type     its collation  not null
//	index      its name    n      column                              unique
//	primary    its name    n      column                              1
//	reference  constraint  n      column  other table  its column
//	table                         table   row count
//
// An expression in an index has a null name.
type SchemaBuilder struct {
	// TypeOf reads a column's detail and more.
	TypeOf func(name, collation string) readers.Type

	schema  readers.Schema
	notNull map[string]bool
	// cut is set once the latest index has had an expression.
	cut bool
}

// Add takes the next row.
func (b *SchemaBuilder) Add(cells []model.Value) error {
	what, owner, first := string(cells[0].B), string(cells[1].B), cells[2].String() == "1"
	name, detail, more, flag := string(cells[3].B), string(cells[4].B), string(cells[5].B), cells[6].String() == "1"
	switch s := &b.schema; what {
	case "column":
		if b.notNull == nil {
			b.notNull = map[string]bool{}
		}
		b.notNull[name] = flag
		s.Columns = append(s.Columns, readers.Column{Name: name, Type: b.TypeOf(detail, more)})
	case "primary":
		s.PrimaryKey = append(s.PrimaryKey, name)
		b.addToIndex(owner, name, first, flag)
	case "index":
		b.addToIndex(owner, name, first, flag)
	case "reference":
		if first || len(s.ForeignKeys) == 0 {
			s.ForeignKeys = append(s.ForeignKeys, readers.ForeignKey{Table: detail})
		}
		key := &s.ForeignKeys[len(s.ForeignKeys)-1]
		key.Columns, key.References = append(key.Columns, name), append(key.References, more)
	case "table":
		s.Name = name
		s.Rows, _ = strconv.ParseInt(detail, 10, 64) // A view has no count.
	}
	return nil
}

// addToIndex keeps the columns before an index's first expression, or its first
// column that the user may not see. Those are sorted, but not unique.
func (b *SchemaBuilder) addToIndex(name, column string, first, unique bool) {
	s := &b.schema
	if len(s.Indexes) == 0 || s.Indexes[len(s.Indexes)-1].Name != name {
		s.Indexes, b.cut = append(s.Indexes, readers.Index{Name: name, Unique: unique, NotNull: true}), !first
	}
	index := &s.Indexes[len(s.Indexes)-1]
	notNull, visible := b.notNull[column]
	if b.cut = b.cut || !visible; b.cut {
		index.Unique = false
		return
	}
	index.Columns, index.NotNull = append(index.Columns, column), index.NotNull && notNull
}

// Schema returns nil if the rows named no table.
func (b *SchemaBuilder) Schema() *readers.Schema {
	s := &b.schema
	if s.Name == "" {
		return nil
	}
	s.Indexes = slices.DeleteFunc(s.Indexes, func(index readers.Index) bool { return len(index.Columns) == 0 })
	if slices.ContainsFunc(s.PrimaryKey, func(name string) bool { return s.Column(name) == nil }) {
		s.PrimaryKey = nil
	}
	return s
}
