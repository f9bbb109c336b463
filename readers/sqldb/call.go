package sqldb

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"crosscheck/model"
	"crosscheck/readers"
)

// call runs the queries of one call to a reader, and counts them.
type call struct {
	*reader
	// pinned is set by onOneConnection. Without it, each query borrows its own.
	pinned Conn

	mu    sync.Mutex
	stats readers.Stats
	// longest is the most rows that one query has given.
	longest int64
}

// query runs the statement that build returns.
func (c *call) query(ctx context.Context, build func(*statement) string, row func([]model.Value) error) error {
	s := c.statement()
	sql := build(s)
	stats := readers.Stats{Queries: 1}
	defer c.count(&stats)
	run := func(ctx context.Context, conn Conn) error {
		return conn.Query(ctx, sql, s.args, func(cells []model.Value) error {
			stats.Rows++
			for i := range cells {
				stats.Bytes += int64(max(len(cells[i].B), 8))
			}
			return row(cells)
		})
	}
	if c.pinned != nil {
		return c.pool.bounded(ctx, c.pinned, run)
	}
	return c.pool.once(ctx, run)
}

func (c *call) count(stats *readers.Stats) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stats.Add(*stats)
	c.longest = max(c.longest, stats.Rows)
}

// collect returns the rows of a query that gives few.
func (c *call) collect(ctx context.Context, build func(*statement) string) (rows [][]model.Value, err error) {
	var arena model.Arena
	err = c.query(ctx, build, func(cells []model.Value) error {
		rows = append(rows, arena.Clone(model.Value{Items: cells}).Items)
		return nil
	})
	return rows, err
}

// forEach works on the tables at once, or in turn within a snapshot.
func (c *call) forEach(ctx context.Context, nodes []*node, work func(context.Context, *node) error) error {
	group, ctx := errgroup.WithContext(ctx)
	if c.pinned != nil {
		group.SetLimit(1)
	}
	for _, n := range nodes {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return work(ctx, n)
		})
	}
	return group.Wait()
}

// onOneConnection has the queries of work take turns on one connection.
func (c *call) onOneConnection(ctx context.Context, work func(context.Context) error) error {
	return c.pool.with(ctx, func(ctx context.Context, conn Conn) error {
		c.pinned = conn
		defer func() { c.pinned = nil }()
		return work(ctx)
	})
}

// inSnapshot makes the queries of work see the database at one instant.
func (c *call) inSnapshot(ctx context.Context, work func(context.Context) error) error {
	return c.onOneConnection(ctx, func(ctx context.Context) error {
		err := c.exec(ctx, c.syntax.Snapshot)
		if err == nil {
			err = work(ctx)
		}
		if err == nil {
			err = c.exec(ctx, "COMMIT")
		}
		if err != nil {
			c.pinned.Close() // The one sure way to leave no transaction open.
		}
		return err
	})
}

func (c *call) exec(ctx context.Context, sql string) error {
	return c.pool.bounded(ctx, c.pinned, func(ctx context.Context, conn Conn) error { return conn.Exec(ctx, sql) })
}
