package readertest

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/model"
	"crosscheck/readers"
)

// maxParts ends a test whose parts never run out.
const maxParts = 20_000

// Select describes a table and chooses columns of it. A name in brackets is SQL.
func Select(t testing.TB, store readers.Store, table string, columns ...string) *readers.Table {
	t.Helper()
	schema, err := store.Describe(t.Context(), table)
	require.NoError(t, err)
	chosen := &readers.Table{Schema: schema}
	for _, name := range columns {
		column := &readers.Column{SQL: name}
		if !strings.HasPrefix(name, "(") {
			require.NotNil(t, schema.Column(name), "%s.%s", table, name)
			column = new(*schema.Column(name))
		}
		chosen.Columns = append(chosen.Columns, column)
	}
	return chosen
}

// Join makes a table a child of parent, and returns it. Each pair of names is a
// column of the child, then one of the parent.
func Join(parent, child *readers.Table, pairs ...string) *readers.Table {
	for pair := range slices.Chunk(pairs, 2) {
		child.Join = append(child.Join, readers.Join{Column: pair[0], Parent: pair[1]})
	}
	parent.Children = append(parent.Children, child)
	return child
}

// Open opens a shape whose address is the root's first columns.
func Open(t testing.TB, store readers.Store, root *readers.Table, addressColumns int) readers.Reader {
	t.Helper()
	shape := &readers.Shape{Root: root}
	for i := range addressColumns {
		shape.Address = append(shape.Address, i)
	}
	reader, err := store.Open(t.Context(), shape)
	require.NoError(t, err)
	return reader
}

// Format spells a value so that equal text means equal content, as in
// (1 "a" null [(2) (3)]). It sorts each list of rows, which have no order of their own.
func Format(v model.Value) string {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = Format(item)
	}
	switch v.Kind {
	case model.Text:
		return strconv.Quote(string(v.B))
	case model.Object:
		return "(" + strings.Join(items, " ") + ")"
	case model.List:
		if len(items) > 0 && v.Items[0].Kind == model.Object {
			slices.Sort(items)
		}
		return "[" + strings.Join(items, " ") + "]"
	case model.Invalid:
		return "invalid:" + v.String()
	default:
		return v.String()
	}
}

// Records gathers what a reader visits.
type Records []string

// Visit adds a record by its Format, after "deleted" if it is.
func (r *Records) Visit(record *readers.Record) {
	text := Format(record.Row)
	if record.Deleted {
		text = "deleted" + text
	}
	*r = append(*r, text)
}

// Get returns the records at the addresses, sorted.
func Get(t testing.TB, reader readers.Reader, addresses [][]model.Value, snapshot bool) []string {
	t.Helper()
	var records Records
	_, err := reader.Get(t.Context(), addresses, snapshot, records.Visit)
	require.NoError(t, err)
	return slices.Sorted(slices.Values(records))
}

// Scan returns every record, sorted.
func Scan(t testing.TB, reader readers.Reader, size int) []string {
	t.Helper()
	var records Records
	Drain(t, []readers.Part{nil}, func(part readers.Part) ([]readers.Part, error) {
		parts, _, err := reader.Scan(t.Context(), part, size, records.Visit)
		return parts, err
	})
	return slices.Sorted(slices.Values(records))
}

// List returns the distinct addresses in the parts, sorted.
func List(t testing.TB, lister readers.Lister, parts []readers.Part, size int) []string {
	t.Helper()
	var addresses []string
	Drain(t, parts, func(part readers.Part) ([]readers.Part, error) {
		parts, _, err := lister.List(t.Context(), part, size, func(address []model.Value) {
			addresses = append(addresses, Format(model.Value{Kind: model.Object, Items: address}))
		})
		return parts, err
	})
	slices.Sort(addresses)
	return slices.Compact(addresses)
}

// Drain reads parts, and those that they return, the latest first.
func Drain(t testing.TB, parts []readers.Part, read func(readers.Part) ([]readers.Part, error)) {
	t.Helper()
	parts = slices.Clone(parts)
	for count := 0; len(parts) > 0; count++ {
		require.Less(t, count, maxParts, "the parts never end")
		last := len(parts) - 1
		more, err := read(slices.Clone(parts[last]))
		require.NoError(t, err)
		parts = append(parts[:last], more...)
	}
}
