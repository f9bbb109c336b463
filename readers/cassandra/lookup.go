package cassandra

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"crosscheck/model"
)

const (
	maxKeyBytes = math.MaxUint16
	// lookupBytes bounds the pages that one lookup has asked for or not yet consumed.
	lookupBytes = 4 * pageBytes
	maxLookups  = 128
)

// batch is a set of keys that one query reads: they differ only in their last
// column, and one node holds them all.
type batch struct {
	prefix []cell
	last   []cell
	token  int64
}

// lookup gathers keys of one source into batches.
type lookup struct {
	source  *source
	ring    *ring
	arena   model.Arena
	seen    map[string]bool
	byHome  map[home]*batch
	batches []*batch
	key     []byte
	cells   []cell
}

type home struct {
	prefix string
	owner  *gocql.HostInfo
}

func (c *call) newLookup(src *source, keys int) *lookup {
	return &lookup{source: src, ring: c.router.ring(), seen: make(map[string]bool, keys), byHome: map[home]*batch{}}
}

// encodeKey appends the one spelling of a key's values, which are in key order.
func (s *source) encodeKey(dst []byte, values []model.Value) ([]byte, bool) {
	ok := true
	for i := 0; ok && i < s.key; i++ {
		dst, ok = s.columns[i].encode(dst, &values[i])
	}
	return dst, ok
}

// add ignores a repeated key, and one that the table cannot hold.
func (l *lookup) add(values []model.Value) {
	var ok bool
	if l.key, ok = l.source.encodeKey(l.key[:0], values); !ok || l.seen[string(l.key)] {
		return
	}
	l.seen[string(l.key)] = true
	l.cells = l.cells[:0]
	for in := (input{rest: l.arena.Copy(l.key)}); !in.finished(); {
		l.cells = append(l.cells, in.cell())
	}
	l.addSpellings(l.cells, 0)
}

// addSpellings adds the key with each scale of its decimals, from a column on:
// 1.5 and 1.50 are one number, but two partitions.
func (l *lookup) addSpellings(key []cell, from int) {
	if from == l.source.schema.PartitionKey {
		l.place(key)
		return
	}
	l.addSpellings(key, from+1)
	if l.source.columns[from].wire == gocql.TypeDecimal {
		for _, spelling := range paddedDecimals(key[from]) {
			l.addSpellings(slices.Replace(slices.Clone(key), from, from+1, spelling), from+1)
		}
	}
}

func (l *lookup) place(key []cell) {
	split, last := l.source.schema.PartitionKey, len(key)-1
	partition := partitionKey(key[:split])
	if len(partition) == 0 || len(partition) > maxKeyBytes || sizeOf(key[split:]) > maxKeyBytes {
		return
	}
	var (
		at    home
		token int64
	)
	if len(l.ring.tokens) > 0 {
		token = tokenOf(partition)
		at.owner = l.ring.owners[l.ring.position(token)]
	}
	l.key = l.key[:0]
	for _, value := range key[:last] {
		l.key = appendCell(l.key, value)
	}
	if last < split && l.source.columns[last].wire == gocql.TypeDecimal {
		// Of the equal numbers in one IN, the server keeps one. So each scale gets a query.
		l.key = append(l.key, key[last][:min(len(key[last]), scaleBytes)]...)
	}
	at.prefix = string(l.key)
	b := l.byHome[at]
	if b == nil || len(b.last) == maxInSize {
		b = &batch{prefix: slices.Clone(key[:last]), token: token}
		l.byHome[at], l.batches = b, append(l.batches, b)
	}
	b.last = append(b.last, key[last])
}

// read runs the lookup's queries at once, and so calls consume from many goroutines.
func (c *call) read(ctx context.Context, l *lookup, consume func(context.Context, []rows) error) error {
	req := l.source.byKey(c.versions)
	group, running := errgroup.WithContext(ctx)
	memory := semaphore.NewWeighted(lookupBytes)
	for _, b := range l.batches {
		weight := int64(max(lookupBytes/maxLookups, min(pageBytes, pageBytes*l.source.rowsOf(b)/l.source.sizes.pageRows())))
		if memory.Acquire(running, weight) != nil {
			break
		}
		group.Go(func() error {
			defer memory.Release(weight)
			return c.readBatch(running, l.source, req, b, consume)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// rowsOf guesses how many rows a batch finds.
func (s *source) rowsOf(b *batch) int {
	const perGroup = 16
	if s.singleRow() {
		return len(b.last)
	}
	return perGroup * len(b.last)
}

// readBatch asks for fewer keys at a time when a guardrail objects.
func (c *call) readBatch(ctx context.Context, src *source, req request, b *batch, consume func(context.Context, []rows) error) error {
	for rest := b.last; len(rest) > 0; {
		req.keys, req.token = min(len(rest), c.inSize.get()), b.token
		req.args = src.arguments(b.prefix, rest[:req.keys])
		cur := &cursor{call: c, source: src, req: req}
		err := cur.drain(ctx, consume)
		if started := cur.state != nil; errors.Is(err, errInSize) && !started && c.inSize.refused(req.keys) {
			continue
		}
		if err != nil {
			return err
		}
		rest = rest[req.keys:]
	}
	return nil
}

// drain reads rows by key, to the end.
func (c *cursor) drain(ctx context.Context, consume func(context.Context, []rows) error) error {
	defer c.borrow()()
	for !c.done {
		pageRows := c.source.sizes.pageRows()
		if c.source.singleRow() && c.req.keys <= pageRows && c.state == nil {
			pageRows = 0 // When it pages, a coordinator asks for one partition after another.
		}
		groups, err := c.next(ctx, pageRows)
		if err != nil {
			return err
		}
		if err := consume(ctx, groups); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) arguments(prefix, last []cell) []any {
	args := make([]any, 0, s.key)
	for i, value := range prefix {
		if s.takesList(i) {
			args = append(args, listOf(prefix[i:i+1]))
		} else {
			args = append(args, bound(value))
		}
	}
	return append(args, listOf(last))
}

func listOf(values []cell) bound {
	list := binary.BigEndian.AppendUint32(make([]byte, 0, 4+4*len(values)+sizeOf(values)), uint32(len(values)))
	for _, value := range values {
		list = appendCell(list, value)
	}
	return list
}
