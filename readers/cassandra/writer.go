package cassandra

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gocql/gocql"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	writesInFlight = 32
	// pauseLimit is the silence between two writes after which the process may have
	// been frozen, and its work given to another.
	pauseLimit = 2 * time.Second
)

// writer changes rows cell by cell, each just after the write that it replaces.
type writer struct {
	*reader
	shape *readers.Shape
	// timed lists the columns whose write time and TTL follow a row's cells, in pairs.
	timed []column
	// blind is set if a column does not tell its write time, as before Cassandra 5.0.
	blind bool
}

func (s *store) OpenWriter(ctx context.Context, shape *readers.Shape, columns []int) (readers.Writer, error) {
	if err := s.checkWritable(ctx, shape, columns); err != nil {
		return nil, err
	}
	opened, err := s.Open(ctx, shape)
	if err != nil {
		return nil, err
	}
	w := &writer{reader: opened.(*reader), shape: shape}
	src, ofMultiCell := w.root.source, s.router.server().Version().AtLeast(5, 0, 0)
	src.writeTimes = nil
	// Unmapped columns count too: a delete must come after every cell.
	for _, stored := range src.schema.Columns {
		switch c := (column{stored.Name, newCodec(&stored.Type)}); {
		case stored.Type.Static || slices.Contains(src.schema.PrimaryKey, c.name):
		case c.multiCell() && !ofMultiCell:
			w.blind = true
		default:
			w.timed = append(w.timed, c)
			src.writeTimes = append(src.writeTimes, "WRITETIME("+identifier(c.name)+")", "TTL("+identifier(c.name)+")")
		}
	}
	return w, nil
}

func (s *store) checkWritable(ctx context.Context, shape *readers.Shape, columns []int) error {
	var c checker
	t := shape.Root
	if len(shape.Address) < len(t.Schema.PrimaryKey) {
		c.refuse(t, nil, "repair writes one row for each entity, and the key leaves out the clustering column %s", t.Schema.PrimaryKey[len(shape.Address)])
	}
	if i := slices.IndexFunc(t.Schema.Columns, func(c readers.Column) bool { return c.Type.Name == "counter" }); i >= 0 {
		c.refuse(t, nil, "repair cannot write the counter %s: it takes no value and no write time", t.Schema.Columns[i].Name)
	}
	for _, i := range columns {
		if column := t.Columns[i]; column.Type.Static {
			c.refuse(t, column, "repair cannot write the static column %s, which the partition's other entities share", column.Name)
		}
	}
	var view string
	err := s.catalog(ctx, "SELECT view_name"+s.inKeyspace("views")+" AND view_name = "+literal(t.Schema.Name), func() {
		c.refuse(t, nil, "repair writes to tables, not to a materialized view")
	}, &view)
	if err != nil {
		return err
	}
	return errors.Join(c.problems...)
}

func (w *writer) Get(ctx context.Context, addresses [][]model.Value, _ bool, visit func(*readers.Record)) (readers.Stats, error) {
	c, src := &call{store: w.store, versions: true}, w.root.source
	keys := c.newLookup(src, len(addresses))
	for _, address := range addresses {
		key := make([]model.Value, len(w.address))
		for i, position := range w.address {
			key[i] = address[position]
		}
		keys.add(key)
	}
	var mu sync.Mutex
	var arena model.Arena
	err := c.read(ctx, keys, func(_ context.Context, groups []rows) error {
		mu.Lock()
		defer mu.Unlock()
		for _, group := range groups {
			if arena.Reset(); !src.staticOnly(group.cells) {
				visit(w.record(&arena, group))
			}
		}
		return nil
	})
	return c.stats, err
}

func (w *writer) record(arena *model.Arena, row rows) *readers.Record {
	src := w.root.source
	times := row.cells[len(src.columns):]
	record, version := &readers.Record{}, arena.Values(len(times))
	for i, cell := range times {
		if version[i] = (model.Value{Kind: model.Bytes, B: cell}); i%2 == 0 { // A TTL changes by itself.
			record.Version = xxh3.HashSeed(cell, record.Version)
		}
	}
	items := append(src.values(arena, row, w.root.columns), model.Value{Kind: model.Object, Items: version})
	record.Row = model.Value{Kind: model.Object, Items: items}
	return record
}

func (w *writer) Refuses(write *readers.Write) string { return w.mutate(write).refusal }

func (w *writer) Write(ctx context.Context, writes []*readers.Write) (stats readers.Stats, err error) {
	var group errgroup.Group
	var stop atomic.Bool
	slots, last := make(chan struct{}, writesInFlight), time.Now()
	for _, write := range writes {
		if !write.Pending() {
			continue
		}
		if slots <- struct{}{}; time.Since(last) > pauseLimit {
			err = failure(w.store.hosts, readers.ErrUnavailable, "writes have stalled")
		}
		if last = time.Now(); err != nil || stop.Load() {
			break
		}
		stats.Add(readers.Stats{Queries: 1, Rows: 1})
		group.Go(func() error {
			defer func() { <-slots }()
			err := w.send(ctx, write)
			stop.CompareAndSwap(false, err != nil)
			return err
		})
	}
	if failed := group.Wait(); failed != nil {
		return stats, failed
	}
	return stats, err
}

// send makes a write as one mutation of one partition, which applies whole or not at all.
func (w *writer) send(ctx context.Context, write *readers.Write) error {
	m := w.mutate(write)
	if write.Failure = m.refusal; write.Failure != "" {
		return nil
	}
	limited, cancel := context.WithTimeout(withToken(ctx, m.token), readers.QueryTimeout)
	defer cancel()
	batch := w.store.session.NewBatch(gocql.UnloggedBatch).WithContext(limited)
	batch.Entries = m.statements
	raw := w.store.session.ExecuteBatch(batch)
	if write.Done = raw == nil; write.Done || ctx.Err() != nil {
		return ctx.Err()
	}
	err := queryFailure(w.store.hosts, raw, true)
	reply, answered := errors.AsType[gocql.RequestError](raw)
	unsent := answered && reply.Code() == gocql.ErrCodeUnavailable || errors.Is(raw, gocql.ErrNoConnections)
	switch {
	case answered && reply.Code() == gocql.ErrCodeWriteFailure:
		write.Failure = "a replica failed to write the row; its log says why"
	case errors.Is(err, readers.ErrRefused), errors.Is(err, readers.ErrUnavailable) && (unsent || !m.appends):
		return err
	case errors.Is(err, readers.ErrTimeout), errors.Is(err, readers.ErrUnavailable):
		write.Failure = "the write got no answer, and may yet apply"
	case answered:
		write.Failure = fmt.Sprintf("the server rejected the write (code %#x), as it does a row that is too large or a TTL that is too long", reply.Code())
	default:
		write.Failure = "the row is too large to send"
	}
	return nil
}
