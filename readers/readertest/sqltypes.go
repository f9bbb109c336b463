package readertest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

// TypeCase is a value of a SQL type, and what a reader must make of it.
type TypeCase struct {
	Type, Literal string
	Kind          model.Kind
	Prec          int8
	// Want is the value's Format.
	Want string
	// NoKey is set for a type that cannot be an address.
	NoKey bool
}

// RunTypes reads each value as a column and as an expression, and then uses it as
// an address, as the bound of a slice and as a join column.
func RunTypes(t *testing.T, db SQL, cases []TypeCase) {
	for i, c := range cases {
		t.Run(c.Type+" "+c.Want, func(t *testing.T) {
			table := fmt.Sprint("typed", i)
			db.Exec(fmt.Sprintf("CREATE TABLE %[1]s (v %[2]s NULL, id int); INSERT INTO %[1]s VALUES (%[3]s, 1), (NULL, 2)", table, c.Type, c.Literal))
			if value := readTyped(t, db.Store, table, &c); !c.NoKey {
				findTyped(t, db.Store, table, &c, value)
			}
		})
	}
}

func readTyped(t *testing.T, store readers.Store, table string, c *TypeCase) (value model.Value) {
	root := Select(t, store, table, "id", "v", "(v)")
	reader := Open(t, store, root, 1)
	for _, column := range root.Columns[1:] {
		assert.Equal(t, c.Kind, column.Type.Kind)
		assert.Equal(t, c.Prec, column.Type.Prec)
	}
	require.Equal(t, []string{"(1 " + c.Want + " " + c.Want + ")", "(2 null null)"}, Scan(t, reader, 10))
	_, err := reader.Get(t.Context(), Addresses(1), false, func(record *readers.Record) { value = new(model.Arena).Clone(record.Row.Items[1]) })
	require.NoError(t, err)
	if value.Kind == c.Kind {
		assert.Equal(t, c.Prec, value.Prec)
	}
	return value
}

func findTyped(t *testing.T, store readers.Store, table string, c *TypeCase, value model.Value) {
	root := Select(t, store, table, "v", "id")
	direct := Join(root, Select(t, store, table, "id"), "v", "v")
	Join(direct, Select(t, store, table, "id"), "v", "v")
	want := "(" + c.Want + " 1 [(1 [(1)])])"
	reader := Open(t, store, root, 1)
	assert.Contains(t, Get(t, reader, Addresses(value), false), want)
	assert.ElementsMatch(t, []string{want, "(null 2 [])"}, Scan(t, reader, 1))
	if value.Kind != model.Null {
		assert.Equal(t, []string{want}, Get(t, Open(t, store, root, 2), [][]model.Value{Values(value, 1), Values(value, 2)}, false))
	}
}
