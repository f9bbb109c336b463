package cassandra

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

const (
	// maxInFlight bounds a store's queries, in keys. It keeps a node busy across a
	// 20 ms link: with 40 full IN lists or range reads, or with 512 single keys.
	maxInFlight = 4096
	leastWeight = 8
	maxInSize   = 100
	maxPageRows = 10_000
)

// cell is a column's bytes, which point into the driver's frame. Nil is null.
type cell []byte

func (c *cell) UnmarshalCQL(_ gocql.TypeInfo, data []byte) error {
	*c = slices.Clip(data)
	return nil
}

// bound is an argument that is already encoded.
type bound []byte

func (b bound) MarshalCQL(gocql.TypeInfo) ([]byte, error) { return b, nil }

// rows holds the cells of several rows, one row after another.
type rows struct {
	cells []cell
	width int
}

func (r rows) len() int {
	if r.width == 0 {
		return 0
	}
	return len(r.cells) / r.width
}

func (r rows) row(i int) []cell { return r.cells[i*r.width : (i+1)*r.width] }

func (r rows) slice(from, to int) rows { return rows{r.cells[from*r.width : to*r.width], r.width} }

// ceiling is a size that drops when a server's guardrail refuses it.
type ceiling struct{ atomic.Int64 }

func (c *ceiling) get() int { return int(c.Load()) }

// refused lowers the ceiling below size, and reports whether anything is left.
func (c *ceiling) refused(size int) bool {
	for size > 1 {
		if old := c.Load(); old <= int64(size/2) || c.CompareAndSwap(old, int64(size/2)) {
			return true
		}
	}
	return false
}

// request is a query, without its position.
type request struct {
	cql   string
	args  []any
	token int64
	// keys counts the keys that args name, and is zero for a token range.
	keys int
	// columns are the first columns of the result, which has width in all.
	columns []column
	width   int
}

// call is one Get, Scan or Narrow.
type call struct {
	*store
	// versions is set to read write times too.
	versions bool

	mu    sync.Mutex
	stats readers.Stats
}

// page appends one page to dst, and returns the state that asks for the next: empty
// at the end, and only then. A size of zero reads everything.
func (c *call) page(ctx context.Context, req *request, state []byte, size int, dst *rows) ([]byte, error) {
	weight := int64(maxInSize)
	if req.keys > 0 {
		weight = int64(max(req.keys, leastWeight))
	}
	if err := c.inFlight.Acquire(ctx, weight); err != nil {
		return nil, err
	}
	defer c.inFlight.Release(weight)
	for {
		size = min(size, c.pageSize.get())
		next, err := c.execute(ctx, req, state, size, dst)
		if !errors.Is(err, errPageSize) || !c.pageSize.refused(size) {
			return next, err
		}
	}
}

func (c *call) execute(ctx context.Context, req *request, state []byte, size int, dst *rows) ([]byte, error) {
	limited, cancel := context.WithTimeout(withToken(ctx, req.token), readers.QueryTimeout)
	defer cancel()
	query := c.session.Query(req.cql, req.args...).WithContext(limited).PageSize(size).PageState(state)
	if slices.ContainsFunc(req.columns, column.isTuple) {
		query.NoSkipMetadata() // Gives this reply column types of its own, for receivers to change.
	}
	iter := query.Iter()
	if err := c.checkTypes(iter, req.columns); err != nil {
		return nil, err
	}
	row, dest := receivers(iter, req)
	cost := readers.Stats{Queries: 1}
	if more := iter.NumRows() * req.width; more > cap(dst.cells)-len(dst.cells) {
		dst.cells = slices.Grow(dst.cells, max(more, len(dst.cells))) // A long partition adds page after page.
	}
	dst.width = req.width
	for iter.Scan(dest...) {
		dst.cells = append(dst.cells, row...)
		cost.Rows++
		cost.Bytes += int64(sizeOf(row))
	}
	c.mu.Lock()
	c.stats.Add(cost)
	c.mu.Unlock()
	return iter.PageState(), c.finish(ctx, iter, req.keys > 0)
}

func sizeOf(cells []cell) (bytes int) {
	for _, c := range cells {
		bytes += len(c)
	}
	return bytes
}

// checkTypes keeps a table that was made anew from being decoded as the old one.
func (s *store) checkTypes(iter *gocql.Iter, columns []column) error {
	for i, got := range iter.Columns() {
		if i < len(columns) && got.TypeInfo.Type() != columns[i].wire {
			return s.refuse("column %s of %s is no longer of type %s", got.Name, got.Table, columns[i].codec.name)
		}
	}
	return nil
}

// receivers returns a row, and the arguments that make Scan fill it. The driver
// would take a tuple apart, and so turn null into a tuple of nulls. It is told that
// the column is a blob instead, but still counts an argument for each element.
func receivers(iter *gocql.Iter, req *request) (row []cell, dest []any) {
	row, dest = make([]cell, req.width), make([]any, req.width)
	for i := range row {
		dest[i] = &row[i]
	}
	columns := iter.Columns()
	for i := range columns {
		if tuple, ok := columns[i].TypeInfo.(gocql.TupleTypeInfo); ok {
			columns[i].TypeInfo = gocql.NewNativeType(tuple.Version(), gocql.TypeBlob, "")
			dest = append(dest, make([]any, len(tuple.Elems)-1)...)
		}
	}
	return row, dest
}

// finish returns the query's error: the driver's Scan ends alike on failure and success.
func (s *store) finish(ctx context.Context, iter *gocql.Iter, keyed bool) error {
	switch err := iter.Close(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case iter.Host() != nil:
		return queryFailure(iter.Host().ConnectAddressAndPort(), err, keyed)
	default:
		return queryFailure(s.hosts, err, keyed)
	}
}
