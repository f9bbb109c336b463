package sqldb

import (
	"context"
	"slices"
	"time"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// maxPeriods bounds the slices that one full page cuts the rest of its period into.
	maxPeriods = 8
	// maxLatecomers bounds the rows listed for changing while their window was being listed.
	maxLatecomers = 200_000
)

func (r *reader) Changed(ctx context.Context, from, to *time.Time) ([]readers.Part, error) {
	c := &call{reader: r}
	tracked := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return n.table.Changed == nil })
	parts := make([][]part, len(r.nodes))
	err := c.forEach(ctx, tracked, func(ctx context.Context, n *node) (err error) {
		lo, hi := n.table.Changed.Range(from, to)
		parts[n.index], err = c.changes(ctx, n, period{from: ceiling(lo, n.changed.Type.Prec), to: ceiling(hi, n.changed.Type.Prec)})
		return err
	})
	if err != nil {
		return nil, err
	}
	return r.encode(slices.Concat(parts...)...), nil
}

// ceiling rounds a time up to a column's precision. That keeps the meaning of both
// >= and <, which the server's own rounding would not.
func ceiling(v model.Value, digits int8) model.Value {
	if v.Kind == model.Instant || v.Kind == model.Local {
		t := v.UTC().Add(model.Unit(digits) - 1).Truncate(model.Unit(digits))
		v.I, v.Nanos = t.Unix(), int32(t.Nanosecond())
	}
	return v
}

// changes shrinks a window to the changes that a table has in it now, so that a
// run does not chase its writers.
func (c *call) changes(ctx context.Context, n *node, window period) ([]part, error) {
	rows, err := c.collect(ctx, func(s *statement) string {
		present := ""
		if window.from.Kind == model.Null {
			present = n.changed.Present
		}
		return "SELECT MIN(" + n.changed.SQL + "), MAX(" + n.changed.SQL + ") FROM " + n.name + whereAll(present, s.during(n, window))
	})
	if err != nil || rows[0][1].Kind == model.Null {
		return nil, err
	}
	pinned := period{from: rows[0][0], to: rows[0][1], through: true}
	return []part{{kind: timeRange, table: n.index, period: pinned, until: []model.Value{window.to}}}, nil
}

// during returns the condition that a table's row changed in a period.
func (s *statement) during(n *node, p period) string {
	limit := func(operator string, v *model.Value) string {
		if v.Kind == model.Null {
			return ""
		}
		return n.changed.SQL + operator + s.value(&n.changed, v)
	}
	lower, upper := " >= ", " < "
	if p.after {
		lower = " > "
	}
	if p.through {
		upper = " <= "
	}
	return all(limit(lower, &p.from), limit(upper, &p.to))
}

// listPeriod lists a period, or its first page.
func (c *call) listPeriod(ctx context.Context, p part, size int, visit func([]model.Value)) (rest []part, err error) {
	n := c.nodes[p.table]
	// An inner join to the parents could drop rows, and so hide that a limit was reached.
	if 0 < p.rows && p.rows <= size && (n == c.root || n.copies(c.address) != nil) {
		rest, err = c.listWhole(ctx, p, size+size/2, visit)
	} else {
		p.rows = 0
		rest, err = c.listPage(ctx, p, size, visit)
	}
	if err != nil || rest != nil || p.until == nil {
		return rest, err
	}
	// A row that is written again and again has by now moved past the pinned end. One more
	// query, which nothing follows, finds it without chasing the writers.
	since := period{from: p.period.to, after: true, to: p.until[0]}
	return nil, c.listSome(ctx, n, since, maxLatecomers, visit)
}

// listWhole lists a period that is expected to fit a page, which spares the server a pass over
// it to find where that ends. If it holds too many rows after all, it is left to be paged.
func (c *call) listWhole(ctx context.Context, p part, limit int, visit func([]model.Value)) ([]part, error) {
	if err := c.listSome(ctx, c.nodes[p.table], p.period, limit, visit); err != nil || c.longest < int64(limit) {
		return nil, err
	}
	p.rows = 0
	return []part{p}, nil
}

// listSome lists up to limit of the rows that changed in a period.
func (c *call) listSome(ctx context.Context, n *node, p period, limit int, visit func([]model.Value)) error {
	return c.listFrom(ctx, n, visit, func(s *statement) string {
		return n.name + whereAll(s.during(n, p), n.joinable()) + " LIMIT " + s.count(limit)
	})
}

// listPage lists the first page of a period. The server finds where the page
// ends, so that only addresses travel, and a row's entities are never split.
func (c *call) listPage(ctx context.Context, p part, size int, visit func([]model.Value)) (rest []part, err error) {
	n := c.nodes[p.table]
	rows, err := c.collect(ctx, func(s *statement) string {
		after := func(skipped int) string {
			return "(SELECT " + n.changed.SQL + " FROM " + n.name + whereAll(s.during(n, p.period)) +
				" ORDER BY " + n.changed.SQL + " LIMIT 1 OFFSET " + s.count(skipped) + ")"
		}
		return "SELECT " + after(0) + ", " + after(size)
	})
	if err != nil {
		return nil, err
	}
	first, last := rows[0][0], rows[0][1]
	page := p.period
	if last.Kind != model.Null {
		if model.Order(&first, &last) == 0 {
			p.period.from, p.period.after = last, true
			return []part{{kind: oneTime, table: p.table, period: period{from: last}}, p}, nil
		}
		page.to, page.through = last, false
		rest = splitAfter(p, &first, &last, size)
	}
	return rest, c.listRows(ctx, n, visit, func(s *statement) string { return s.during(n, page) })
}

// splitAfter cuts what follows a page of size rows, which ran from first to last, into
// periods of about a page each, to be read in parallel.
func splitAfter(p part, first, last *model.Value, size int) []part {
	p.period.from, p.period.after = *last, false
	left := p.period.to.I - last.I
	if kind := last.Kind; kind != model.Int && !dated(kind) || first.Kind != kind || p.period.to.Kind != kind || left <= 0 {
		return []part{p}
	}
	pages := left/max(last.I-first.I, 1) + 1
	pieces := min(pages, left, maxPeriods)
	if pieces == pages {
		p.rows = size
	}
	var parts []part
	for range pieces - 1 {
		piece := p
		piece.until = nil
		p.period.from.I += left / pieces
		piece.period.to, piece.period.through = p.period.from, false
		parts = append(parts, piece)
	}
	return append(parts, p)
}

// listOneTime pages by key through more rows than a page holds that share a change time.
func (c *call) listOneTime(ctx context.Context, p part, size int, visit func([]model.Value)) ([]part, error) {
	n := c.nodes[p.table]
	// Given an equality, MariaDB may use the index for the time alone, and so start
	// every page from the first key.
	then := func(s *statement) string {
		return s.during(n, period{from: p.period.from, to: p.period.from, through: true})
	}
	remaining := func(s *statement) string { return all(then(s), n.keyed(n.key), s.compare(n.key, ">", p.lo)) }
	if p.lo == nil && n == c.root && !n.uniqueKey {
		if err := c.listRows(ctx, n, visit, func(s *statement) string { return all(then(s), s.anyNull(n.key)) }); err != nil {
			return nil, err
		}
	}
	end, err := c.pageEnd(ctx, n, size, remaining)
	if err != nil || end == nil {
		return nil, err
	}
	if order(end, p.lo) == 0 { // The key did not survive its trip to the client: paging would loop.
		return nil, c.listRows(ctx, n, visit, remaining)
	}
	next := p
	next.lo = end
	return []part{next}, c.listRows(ctx, n, visit, func(s *statement) string { return all(remaining(s), s.compare(n.key, "<=", end)) })
}

// pageEnd returns the last key among the first size rows that meet a condition, or nil.
func (c *call) pageEnd(ctx context.Context, n *node, size int, condition func(*statement) string) ([]model.Value, error) {
	descending := aliases(valueAlias, len(n.key))
	for i := range descending {
		descending[i] += " DESC"
	}
	rows, err := c.collect(ctx, func(s *statement) string {
		page := "SELECT " + aliased(valueAlias, sqlOf(n.key)) + ", " + aliased(readAlias, readOf(n.key)) + " FROM " + n.name +
			whereAll(condition(s)) + " ORDER BY " + list(sqlOf(n.key)) + " LIMIT " + s.count(size)
		return "SELECT " + list(aliases(readAlias, len(n.key))) + " FROM (" + page + ") " + derived + " ORDER BY " + list(descending) + " LIMIT 1"
	})
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	return rows[0], nil
}
