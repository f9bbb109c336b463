// Package sample reads a few rows of a table, and tells what they hold: the fields of
// their JSON documents too, which no schema declares.
package sample

import (
	"context"
	"slices"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// maxScans bounds the search for rows in a ring that is nearly empty.
	maxScans = 64
	maxBytes = 64 << 20
)

// Table returns a table to read with all the columns that its store can read.
func Table(schema *readers.Schema) *readers.Table {
	t := &readers.Table{Schema: schema}
	for _, column := range schema.Columns {
		if column.Type.Unsupported == "" {
			t.Columns = append(t.Columns, &column)
		}
	}
	return t
}

// Positions returns where some of a table's columns are in its rows. It skips any that are not read.
func Positions(t *readers.Table, names []string) (positions []int) {
	for _, name := range names {
		if i := slices.IndexFunc(t.Columns, func(c *readers.Column) bool { return c.Name == name }); i >= 0 {
			positions = append(positions, i)
		}
	}
	return positions
}

// Read returns up to limit rows of a table: the first that a scan gives.
func Read(ctx context.Context, store readers.Store, t *readers.Table, limit int) ([]model.Value, error) {
	shape := &readers.Shape{Root: t, Address: Positions(t, t.Schema.PrimaryKey)}
	if len(shape.Address) == 0 {
		shape.Address = []int{max(0, slices.IndexFunc(t.Columns, func(c *readers.Column) bool { return c.Type.Kind != model.JSON }))}
	}
	reader, err := store.Open(ctx, shape)
	if err != nil {
		return nil, err
	}
	var arena model.Arena
	var rows []model.Value
	full := func() bool { return len(rows) >= limit || arena.Size() > maxBytes }
	parts := []readers.Part{nil}
	for scans := 0; len(parts) > 0 && scans < maxScans && !full(); scans++ {
		rest, _, err := reader.Scan(ctx, parts[0], limit, func(r *readers.Record) {
			if !full() {
				rows = append(rows, arena.Clone(r.Row))
			}
		})
		if err != nil {
			return nil, err
		}
		parts = append(rest, parts[1:]...)
	}
	return rows, nil
}

// Columns returns a Node for each of a table's columns. Each record is some rows of the table.
func Columns(t *readers.Table, records [][]model.Value) []*Node {
	nodes := make([]*Node, len(t.Columns))
	for i, column := range t.Columns {
		nodes[i] = New(column.Name, &column.Type, Each(records, func(row model.Value) []model.Value { return row.Items[i : i+1] }))
	}
	return nodes
}

// Each replaces every value of every record by the parts that it has, less the nulls.
func Each(records [][]model.Value, parts func(model.Value) []model.Value) [][]model.Value {
	result := make([][]model.Value, len(records))
	for i, values := range records {
		for _, v := range values {
			for _, part := range parts(v) {
				if part.Kind != model.Null && part.Kind != model.Invalid {
					result[i] = append(result[i], part)
				}
			}
		}
	}
	return result
}

// OneEach makes a record of each row.
func OneEach(rows []model.Value) [][]model.Value { return slices.Collect(slices.Chunk(rows, 1)) }
