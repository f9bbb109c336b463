package sqldb

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// Reads aim at batchBytes, and give up at maxBatchBytes if they can be divided.
	batchBytes    = 5 << 20
	maxBatchBytes = 2 * batchBytes
	// Concurrent queries report their size in steps, so as not to contend on each row.
	reportBytes = 64 << 10
	// minWeighed keeps one huge entity from passing for the usual kind.
	minWeighed = 32
)

// errHeavy says that a read was given up, before any visit, to save memory.
var errHeavy = errors.New("too many bytes for one read")

// weight learns the size of an entity from the reads so far.
type weight struct {
	bytes, entities atomic.Int64
}

func (w *weight) observe(bytes, entities int) {
	w.bytes.Add(int64(bytes))
	w.entities.Add(int64(entities))
}

// fit returns how many entities to read at once, up to most.
func (w *weight) fit(most int) int {
	if entities := w.entities.Load(); entities >= minWeighed {
		most = min(most, int(batchBytes/(w.bytes.Load()/entities+1)))
	}
	return max(most, 1)
}

// fetch is one read of all the tables.
type fetch struct {
	filter   filter
	snapshot bool
	// divisible allows errHeavy.
	divisible bool
}

// read visits the records that a fetch chooses.
func (c *call) read(ctx context.Context, f fetch, visit func(*readers.Record)) error {
	b := newBatch(len(c.nodes))
	defer b.release()
	var err error
	if f.snapshot && len(c.nodes) > 1 {
		err = c.inSnapshot(ctx, func(ctx context.Context) error { return c.fill(ctx, b, f) })
	} else {
		err = c.fill(ctx, b, f)
	}
	if root := b.tables[0]; errors.Is(err, errHeavy) && root.size() > batchBytes {
		c.weight.observe(root.size(), root.rows())
	}
	if err != nil {
		return err
	}
	c.weight.observe(b.size(), b.tables[0].rows())
	readers.Build(b.size()/max(1, b.tables[0].rows()), func() {
		b.visit(c.reader, visit)
		b.arena.Reset()
	})
	return nil
}

// fill reads every table, and then again, with a join, those whose rows could not
// all be linked without one.
func (c *call) fill(ctx context.Context, b *batch, f fetch) error {
	var room atomic.Int64
	room.Store(math.MaxInt64)
	if f.divisible {
		room.Store(maxBatchBytes)
	}
	load := func(nodes []*node, join bool) error {
		return c.forEach(ctx, nodes, func(ctx context.Context, n *node) error {
			return c.load(ctx, b.tables[n.index], n, &room, func(s *statement) string { return s.rows(n, f.filter, join) })
		})
	}
	if err := load(c.nodes, false); err != nil {
		return err
	}
	var again []*node
	for _, n := range c.root.children {
		if !n.joinsExactly() && n.direct(f.filter) != nil && b.hasStrays(n) {
			again = append(again, n)
		}
	}
	return load(again, true)
}

// load replaces a buffer's rows by those of a query, whose first cells are the link.
// Grouped root rows are linked by their address.
func (c *call) load(ctx context.Context, into *buffer, n *node, room *atomic.Int64, build func(*statement) string) error {
	reported := into.size()
	into.reset()
	var address []model.Value
	err := c.query(ctx, build, func(cells []model.Value) error {
		link := cells[:len(n.own)]
		if c.grouped && n == c.root {
			address = address[:0]
			for _, at := range c.addressAt {
				address = append(address, cells[at])
			}
			link = address
		}
		into.add(link, cells[len(n.own):])
		if grown := into.size() - reported; grown >= reportBytes {
			reported += grown
			if room.Add(-int64(grown)) < 0 {
				return errHeavy
			}
		}
		return nil
	})
	if err == nil && (n != c.root || c.grouped) {
		into.index()
	}
	return err
}
