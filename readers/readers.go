// Package readers defines how a run reads a database. Each subpackage serves one
// kind of store, and knows tables, columns and rows, but nothing of the model.
package readers

import (
	"context"
	"errors"
	"time"

	"crosscheck/model"
)

// Store is one configured connection. It is safe for concurrent use.
type Store interface {
	// Describe returns a table's schema, or ErrNoTable.
	Describe(ctx context.Context, table string) (*Schema, error)
	// Tables lists the tables and views that the user can see.
	Tables(ctx context.Context) ([]string, error)
	// Open prepares to read a shape, and sets the Type of its SQL columns. What
	// the store cannot read is refused here, with a *ShapeError for each problem.
	Open(ctx context.Context, shape *Shape) (Reader, error)
	Close()
}

// Reader reads the records of one Shape. It is safe for concurrent use.
//
// A call reads everything that it was asked for, or returns an error; then the
// caller discards what it was given. Readers do not retry. They call visit from
// one goroutine at a time, and may reuse a Record's memory once it returns.
type Reader interface {
	// Get visits each record at one of the addresses, once, in any order. An address
	// holds a value for each of Shape.Address, in the Kind of its column's Type;
	// one that the column cannot hold finds nothing, and any that Scan gave, null or
	// Invalid too, finds its record again. A store may also return
	// records that it takes for equal (K1 for k1). With snapshot, the tables of an
	// entity are read at one instant, where the store can do that.
	Get(ctx context.Context, addresses [][]model.Value, snapshot bool, visit func(*Record)) (Stats, error)

	// Scan reads a part of the store; the nil Part is all of it. It visits some of
	// the part's records, about size at most and maybe none, and returns parts that
	// cover exactly the rest. Those may be read in any order, by any process.
	Scan(ctx context.Context, part Part, size int, visit func(*Record)) ([]Part, Stats, error)

	// Narrow divides a part on which Scan keeps failing, so that less is lost. It
	// returns nil when the part cannot usefully be divided.
	Narrow(ctx context.Context, part Part) ([]Part, error)
}

// Lister is a Reader that can list addresses without reading their records.
type Lister interface {
	// Now returns the store's clock.
	Now(ctx context.Context) (time.Time, error)

	// Changed returns parts that cover the records with a change in the window, in
	// any table that has Changed. A nil bound is open, but the parts come to an end
	// however fast rows are written. They may cover more records. Where ignores nothing here.
	Changed(ctx context.Context, from, to *time.Time) ([]Part, error)

	// Sample returns parts that cover each record with the given probability.
	Sample(ctx context.Context, share float64) ([]Part, error)

	// List is Scan for the parts of Changed and Sample. It may repeat an address.
	List(ctx context.Context, part Part, size int, visit func(address []model.Value)) ([]Part, Stats, error)
}

// Part is a reader's own description of a piece of work. Runs store it.
type Part []byte

// Record is one root row with the rows below it.
type Record struct {
	// Row is an Object: a value for each of the table's Columns, then, for each of
	// its Children, a List of such rows.
	//
	// For a Grouped shape it is one of the group's rows, with a further item: the
	// List of them all, in an order that depends on their content alone. Deleted
	// rows are left out of a group that has others.
	Row model.Value
	// Deleted is set when the root table's Where does not hold for the row.
	Deleted bool
	// Version, from Get, changes when the row is written, if the store tracks that.
	Version uint64
}

// Stats counts what a call cost the store.
type Stats struct {
	Queries, Rows, Bytes int64
}

// Add adds other to s.
func (s *Stats) Add(other Stats) {
	s.Queries += other.Queries
	s.Rows += other.Rows
	s.Bytes += other.Bytes
}

// Readers wrap their errors in these, where they apply, so that a run knows what
// to do. Any other error blames the rows that were asked for. No error's text
// holds a password or a record's value.
var (
	// ErrUnavailable: the store is down, unreachable or overloaded. Wait and retry.
	ErrUnavailable = errors.New("unavailable")
	// ErrTimeout: the store was too slow for this read. Back off, and ask for less.
	ErrTimeout = errors.New("timed out")
	// ErrRefused: no retry can help, as with a wrong password, grant or schema.
	ErrRefused = errors.New("refused")
	// ErrNoTable: Describe found no such table.
	ErrNoTable = errors.New("no such table")
)
