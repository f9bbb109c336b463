package readers

import (
	"slices"
	"strings"

	"crosscheck/model"
)

// Schema describes a stored table.
type Schema struct {
	Name    string
	Columns []Column
	// PrimaryKey is in key order, and empty if there is none.
	PrimaryKey []string
	// PartitionKey counts the leading PrimaryKey columns that form Cassandra's
	// partition key. It is zero in other stores.
	PartitionKey int
	// Indexes includes the primary key.
	Indexes     []Index
	ForeignKeys []ForeignKey
	// Rows is the store's estimate, which may be far off, or zero.
	Rows int64
}

// Index is a sorted index.
type Index struct {
	Name    string
	Columns []string
	Unique  bool
	// NotNull is set if a SQL store knows that none of the columns can be null.
	NotNull bool
}

// ForeignKey says that Columns refer to the columns References of Table.
type ForeignKey struct {
	Columns    []string
	Table      string
	References []string
}

// Type describes a column, or an element or field of one.
type Type struct {
	// Name is the store's own spelling, for messages.
	Name string
	// Kind is what the reader produces, besides Null and Invalid. It is Int for
	// every integer type, though values beyond int64 come as Number. A list, set,
	// tuple or vector is a List; a map or UDT is a Map, a UDT's keys being Text.
	Kind model.Kind
	// Prec is the Prec of the values: fraction digits, a float's width, or Padded.
	Prec int8
	// Length is the declared length of text or bytes, or zero.
	Length int
	// Collation is empty if values are compared by their bytes.
	Collation string
	// Separator is set when Text holds several members, as in a MySQL SET.
	Separator string
	// Static is set for a Cassandra static column.
	Static bool
	// Key is a map's key. Elem is its value, or the element of a list, set or vector.
	Key, Elem *Type
	// Fields are a UDT's fields, or a tuple's, which are named 0, 1 and so on.
	Fields []Column
	// Unsupported, if set, says why the reader cannot read the type.
	Unsupported string
}

// Column returns the column of this name, or else the only one that differs from
// it in letter case alone, or nil.
func (s *Schema) Column(name string) *Column {
	var found *Column
	matches := 0
	for i := range s.Columns {
		switch c := &s.Columns[i]; {
		case c.Name == name:
			return c
		case strings.EqualFold(c.Name, name):
			found = c
			matches++
		}
	}
	if matches != 1 {
		return nil
	}
	return found
}

// Indexed reports whether an index starts with one of the columns.
func (s *Schema) Indexed(columns ...string) bool {
	return slices.ContainsFunc(s.Indexes, func(index Index) bool {
		return len(index.Columns) > 0 && slices.Contains(columns, index.Columns[0])
	})
}

// Unique reports whether no two rows can agree, without nulls, on all the columns.
func (s *Schema) Unique(columns ...string) bool {
	return slices.ContainsFunc(s.Indexes, func(index Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(c string) bool { return !slices.Contains(columns, c) })
	})
}
