package readers

import (
	"time"

	"crosscheck/model"
)

// Shape says what to read for each entity.
type Shape struct {
	Root *Table
	// Address lists the positions in Root.Columns of the columns that find a record.
	// In a SQL store they need not be unique, and may be expressions. In Cassandra
	// they are, in any order, the partition key and a prefix of the clustering key.
	Address []int
	// Grouped makes one Record of all the root rows that spell their address alike.
	// Only SQL stores can do that.
	Grouped bool
}

// Table is a table to read, with the tables that join to it.
type Table struct {
	Schema  *Schema
	Columns []*Column
	// Where is a SQL condition. Other rows of a child table are left out; other
	// rows of the root table are read, as Deleted.
	Where string
	// Changed is nil if the table has no change time.
	Changed *Changed
	// Join is empty for the root. Rows join as their database would join them.
	// These columns, and those of OrderBy, need not be among Columns.
	Join     []Join
	OrderBy  []Order
	Children []*Table
}

// Column is a stored column, spelled as in the Schema, or a SQL expression over
// the unqualified columns of its table.
type Column struct {
	Name string
	SQL  string
	Type Type
}

// Join equates a column of a table with a column of its parent.
type Join struct {
	Column, Parent string
}

// Order sorts the rows of a child table.
type Order struct {
	Column     string
	Descending bool
}

// Changed is a table's change time.
type Changed struct {
	Column *Column
	// Range turns a window into values of the column's Kind: lo inclusive, hi
	// exclusive, and null where open.
	Range func(from, to *time.Time) (lo, hi model.Value)
}

// ShapeError is a reason why a store cannot read a table, or a column of it.
type ShapeError struct {
	Table  *Table
	Column *Column // May be nil.
	Reason string
}

func (e *ShapeError) Error() string { return e.Table.Schema.Name + ": " + e.Reason }
