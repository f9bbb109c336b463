package cassandra

import (
	"context"
	"sync"
	"unsafe"
)

const (
	pageBytes     = 1 << 20
	firstPageRows = 16
	// pageGrowth keeps a few small rows from vouching for thousands.
	pageGrowth = 16
	cellBytes  = int(unsafe.Sizeof(cell{}))
)

// sizer learns how large a table's rows are.
type sizer struct {
	mu          sync.Mutex
	rows, bytes int // A sample in which recent pages weigh most.
	seen        int
}

// memory returns the bytes that holding the rows takes.
func (r rows) memory() int { return sizeOf(r.cells) + len(r.cells)*cellBytes }

func (s *sizer) observe(count, bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes > 4*pageBytes {
		s.rows, s.bytes = s.rows/2, s.bytes/2
	}
	s.rows += count
	s.bytes += bytes
	s.seen = min(s.seen+count, maxPageRows)
}

// pageRows returns how many rows are safely taken for one page's worth of bytes.
func (s *sizer) pageRows() int { return s.rowsOr(firstPageRows) }

// rowsOr is pageRows, but returns first until it has seen a row.
func (s *sizer) rowsOr(first int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.seen == 0 {
		return first
	}
	return max(1, min(pageBytes*s.rows/max(s.bytes, 1), pageGrowth*s.seen, maxPageRows))
}

// fit returns how many rows make so many bytes, up to most.
func (s *sizer) fit(bytes, most int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.bytes == 0 {
		return most
	}
	return max(1, min(most, bytes*s.rows/s.bytes))
}

// cursor reads a request's pages, and hands out whole groups.
type cursor struct {
	call   *call
	source *source
	req    request
	state  []byte
	done   bool

	buffer rows
	taken  int // The rows before this one have been handed out.
	groups []rows
}

// spareCells holds the buffers of cursors that have ended. One that held a long partition has taken many steps to grow.
var spareCells = sync.Pool{New: func() any { return new([]cell) }}

// borrow gives the cursor a buffer, until release.
func (c *cursor) borrow() (release func()) {
	spare, _ := spareCells.Get().(*[]cell)
	c.buffer.cells = *spare
	return func() {
		clear(c.buffer.cells)
		*spare = c.buffer.cells[:0]
		spareCells.Put(spare)
	}
}

// next reads a page, and returns the groups that are now known to be whole. They
// are valid until the next call.
func (c *cursor) next(ctx context.Context, pageRows int) ([]rows, error) {
	c.dropTaken()
	held := c.buffer.len()
	state, err := c.call.page(ctx, &c.req, c.state, pageRows, &c.buffer)
	if err != nil {
		return nil, err
	}
	c.state, c.done = state, len(state) == 0
	end, single := c.buffer.len(), c.source.singleRow()
	c.source.sizes.observe(end-held, c.buffer.slice(held, end).memory())
	c.groups = c.groups[:0]
	for i := max(held, 1); i < end; i++ {
		if single || !c.source.sameKey(c.buffer.row(c.taken), c.buffer.row(i)) {
			c.takeUpTo(i)
		}
	}
	if (c.done || single) && c.taken < end {
		c.takeUpTo(end)
	}
	return c.groups, nil
}

func (c *cursor) takeUpTo(end int) {
	c.groups = append(c.groups, c.buffer.slice(c.taken, end))
	c.taken = end
}

// dropTaken also clears the cells, which would keep their frames alive.
func (c *cursor) dropTaken() {
	if c.taken > 0 {
		kept := copy(c.buffer.cells, c.buffer.cells[c.taken*c.buffer.width:])
		clear(c.buffer.cells[kept:])
		c.buffer.cells, c.taken = c.buffer.cells[:kept], 0
	}
}

// holding reports whether a group has begun that the next page may continue.
func (c *cursor) holding() bool { return c.taken < c.buffer.len() }
