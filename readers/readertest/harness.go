// Package readertest is the conformance suite that every reader passes, and the
// helpers that it shares with each store's own tests.
package readertest

import (
	"testing"

	"crosscheck/model"
	"crosscheck/readers"
)

// Harness is an empty database on a real server. It writes through the store's own
// driver, so that a fault of the reader cannot hide in the data.
type Harness struct {
	Store readers.Store
	// Create makes a table, and fills it with its rows.
	Create func(t *testing.T, table *Table)
	// Keyless is set if Create cannot declare a primary key, as in the copy of a file.
	Keyless bool
}

// Table is a table that every kind of store can hold.
type Table struct {
	Name string
	// Columns are of kind Int (64 bits), Text (compared by its bytes) or Bytes. Keys
	// are at most 32 bytes long and never empty; other values are at most 200.
	Columns []Column
	// Key is the primary key, in its order. Its first PartitionKey columns are
	// Cassandra's partition key.
	Key          []string
	PartitionKey int
	// Rows hold, for each column, nil or an int64, a string or a []byte.
	Rows [][]any
}

// Column is a column of a Table.
type Column struct {
	Name string
	Kind model.Kind
}

// Value returns a cell of Table.Rows, or an int, as a reader gives it.
func Value(cell any) model.Value {
	switch cell := cell.(type) {
	case int:
		return model.Value{Kind: model.Int, I: int64(cell)}
	case int64:
		return model.Value{Kind: model.Int, I: cell}
	case string:
		return model.TextOf(cell)
	case []byte:
		return model.Value{Kind: model.Bytes, B: cell}
	case model.Value:
		return cell
	default:
		return model.Value{}
	}
}

// Values applies Value to each cell.
func Values(cells ...any) []model.Value {
	values := make([]model.Value, len(cells))
	for i, cell := range cells {
		values[i] = Value(cell)
	}
	return values
}

// Addresses returns an address of one column for each key.
func Addresses(keys ...any) [][]model.Value {
	addresses := make([][]model.Value, len(keys))
	for i, key := range keys {
		addresses[i] = Values(key)
	}
	return addresses
}
