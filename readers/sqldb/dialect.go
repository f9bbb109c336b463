// Package sqldb reads entities from a SQL database. It holds everything that such
// stores share; a Dialect and its Conns supply the rest.
package sqldb

import (
	"context"

	"crosscheck/model"
	"crosscheck/readers"
)

// Dialect is one kind of SQL server, at one address.
type Dialect interface {
	// Connect opens a read-only session that speaks UTF-8, in UTC.
	Connect(ctx context.Context) (Conn, error)
	Syntax() Syntax
	// Term says how to compare a column or an expression of the given type.
	Term(sql string, t readers.Type) Term
	// Holds reports whether a column can hold a value that is of its Kind. Asking
	// the server for any other value could fail the query, or find a neighbour.
	Holds(t *readers.Type, v *model.Value) bool
	// Arg returns what Conn.Query takes for a value that is compared with a column.
	Arg(t *readers.Type, v *model.Value) any
}

// Conn is one session, used by one goroutine at a time. Its errors are *Error or
// the context's. When a method returns, its statement no longer runs on the server.
type Conn interface {
	// Query calls row with each row's cells, which last until row returns. An error
	// from row ends the query, and is returned.
	Query(ctx context.Context, sql string, args []any, row func([]model.Value) error) error
	// Exec runs a statement that returns nothing.
	Exec(ctx context.Context, sql string) error
	// Types returns the types of expressions, given what follows FROM in a query
	// that finds no rows.
	Types(ctx context.Context, expressions []string, from string) ([]readers.Type, error)
	// Describe returns nil if no table has exactly this name.
	Describe(ctx context.Context, table string) (*readers.Schema, error)
	Tables(ctx context.Context) ([]string, error)
	// Usable reports, without a round trip, whether the session can take a query.
	Usable() bool
	Close()
}

// Syntax holds the spellings in which servers differ.
type Syntax struct {
	// Column and Table quote a name.
	Column, Table func(name string) string
	// Placeholder spells the nth parameter, counted from 1.
	Placeholder func(n int) string
	// Join joins a few rows, on its left, to a table that may be huge.
	Join string
	// Array, if set, makes one argument of a column's values in many addresses.
	Array func(args []any) any
	// Unnest, if set, may return a table with one placeholder that lists the values of a single
	// term in a column ListedKey, and its argument. It returns "" to have them listed one by one.
	Unnest func(t *readers.Type, addresses [][]model.Value) (table string, arg any)
	// Apart goes with Unnest. It may vouch that the server takes no two of the values for equal.
	Apart func(t *readers.Type, addresses [][]model.Value) bool
	// Tuples comes before a list of rows after IN.
	Tuples string
	// IsNull follows an expression, and holds exactly when IS NOT NULL does not.
	IsNull string
	// RowComparisons is set if (a, b) > (x, y) can use an index.
	RowComparisons bool
	// Snapshot starts a read-only transaction that sees one instant.
	Snapshot string
	// Now is the server's clock. Random is uniform in [0, 1), anew for each row.
	Now, Random string
}

// ListedKey is the column of a table that Unnest returns.
const ListedKey = "_cc_key"

// Term is a column or an expression that rows are found, sliced or joined by.
type Term struct {
	SQL  string
	Type readers.Type
	// Read selects the value in a form that loses nothing and sorts as SQL does.
	// SQL itself may not: a zero date decodes to null, and an ENUM to its label.
	Read string
	// Spelling tells apart, under DISTINCT, values that the server takes for equal.
	Spelling string
	// Present holds where the value does not decode to null.
	Present string
	// Class is the same for terms that order, equate and Read their values alike.
	Class string
	// Exact is set if equal values within the Class are always spelled the same.
	Exact bool
	// Value wraps the placeholder of a value of Type, and Bound of one from Read.
	Value, Bound Cast
	// indexed is set for a stored column that an index starts with.
	indexed bool
}

// Cast is the text around a placeholder that gives it a column's type.
type Cast struct {
	Before, After string
}
