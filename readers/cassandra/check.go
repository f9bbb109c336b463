package cassandra

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"crosscheck/readers"
)

// checker collects every reason why a shape cannot be read.
type checker struct{ problems []error }

func checkShape(shape *readers.Shape) error {
	var c checker
	c.table(shape.Root)
	c.key(shape.Root, addressNames(shape), "the key")
	return errors.Join(c.problems...)
}

func addressNames(shape *readers.Shape) []string {
	columns := make([]string, len(shape.Address))
	for i, position := range shape.Address {
		columns[i] = shape.Root.Columns[position].Name
	}
	return storedNames(shape.Root.Schema, columns)
}

func joinNames(t *readers.Table) []string {
	columns := make([]string, len(t.Join))
	for i, join := range t.Join {
		columns[i] = join.Column
	}
	return storedNames(t.Schema, columns)
}

// storedNames respells the columns as the schema has them.
func storedNames(schema *readers.Schema, columns []string) []string {
	for i, name := range columns {
		if stored := schema.Column(name); stored != nil {
			columns[i] = stored.Name
		}
	}
	return columns
}

func (c *checker) refuse(t *readers.Table, column *readers.Column, format string, args ...any) {
	c.problems = append(c.problems, &readers.ShapeError{Table: t, Column: column, Reason: fmt.Sprintf(format, args...)})
}

func (c *checker) table(t *readers.Table) {
	if t.Where != "" {
		c.refuse(t, nil, "Cassandra cannot filter rows with `where`")
	}
	if t.Changed != nil {
		c.refuse(t, t.Changed.Column, "Cassandra cannot select rows by `changed`: sweep them instead")
	}
	for _, column := range t.Columns {
		if column.SQL != "" {
			c.refuse(t, column, "Cassandra cannot compute the `sql` expression %s", column.SQL)
		} else {
			c.column(t, column, column.Name)
		}
	}
	for _, order := range t.OrderBy {
		c.column(t, nil, order.Column)
	}
	for _, child := range t.Children {
		c.table(child)
		c.join(t, child)
	}
}

// column returns the stored column, or nil if it cannot be read.
func (c *checker) column(t *readers.Table, blamed *readers.Column, name string) *readers.Column {
	switch stored := t.Schema.Column(name); {
	case stored == nil:
		c.refuse(t, blamed, "there is no column %s", name)
	case stored.Type.Unsupported != "":
		c.refuse(t, blamed, "column %s cannot be read: %s", name, stored.Type.Unsupported)
	default:
		return stored
	}
	return nil
}

func (c *checker) join(parent, child *readers.Table) {
	for _, join := range child.Join {
		own, other := c.column(child, nil, join.Column), c.column(parent, nil, join.Parent)
		if own != nil && other != nil && !comparableKinds(own.Type.Kind, other.Type.Kind) {
			c.refuse(child, nil, "column %s (%s) cannot join %s.%s (%s)", own.Name, own.Type.Name, parent.Schema.Name, other.Name, other.Type.Name)
		}
	}
	c.key(child, joinNames(child), "the join")
}

// key checks that columns are the partition key and a prefix of the clustering key.
func (c *checker) key(t *readers.Table, columns []string, what string) {
	primary, needed := t.Schema.PrimaryKey, t.Schema.PartitionKey
	for i, name := range columns {
		stored, position := t.Schema.Column(name), slices.Index(primary, name)
		needed = max(needed, position+1)
		switch {
		case stored == nil || stored.Type.Unsupported != "": // Refused already.
		case position < 0:
			c.refuse(t, nil, "%s uses %s, which is not in the primary key (%s)", what, name, strings.Join(primary, ", "))
		case slices.Index(columns, name) < i:
			c.refuse(t, nil, "%s uses %s twice", what, name)
		default:
			if unfit := newCodec(&stored.Type).unfitForKey(); unfit != "" {
				c.refuse(t, nil, "%s uses %s, but rows cannot be found by %s", what, name, unfit)
			}
		}
	}
	missing := slices.DeleteFunc(slices.Clone(primary[:needed]), func(name string) bool { return slices.Contains(columns, name) })
	if len(missing) > 0 {
		c.refuse(t, nil, "%s lacks %s: Cassandra finds rows by their whole partition key, then by clustering columns in order",
			what, strings.Join(missing, ", "))
	}
}
