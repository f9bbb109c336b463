package sqldb

import (
	"context"
	"errors"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// The first slice comes quickly, so that a worker starts; later plans cut more.
	firstHops = 1
	hopGrowth = 6
	maxHops   = 32
	// unknownRows stands in for the size of a part that nobody has measured.
	unknownRows = 8192
)

func (r *reader) Scan(ctx context.Context, encoded readers.Part, size int, visit func(*readers.Record)) ([]readers.Part, readers.Stats, error) {
	p, err := r.decode(encoded)
	if err != nil {
		return nil, readers.Stats{}, err
	}
	c := &call{reader: r}
	parts, err := c.scan(ctx, p, r.weight.fit(size), visit)
	return r.encode(parts...), c.stats, err
}

func (c *call) scan(ctx context.Context, p part, rows int, visit func(*readers.Record)) ([]part, error) {
	if parts, err := c.plan(ctx, p, rows); parts != nil || err != nil {
		return parts, err
	}
	err := c.read(ctx, fetch{filter: c.within(p), divisible: true}, visit)
	if !errors.Is(err, errHeavy) {
		return nil, err
	}
	if p.rows == 0 || p.rows > rows {
		p.rows = rows
	}
	if parts, err := c.divide(ctx, p); parts != nil || err != nil {
		return parts, err
	}
	return nil, c.read(ctx, fetch{filter: c.within(p)}, visit)
}

func (r *reader) Narrow(ctx context.Context, encoded readers.Part) ([]readers.Part, error) {
	p, err := r.decode(encoded)
	if err != nil {
		return nil, err
	}
	parts, err := (&call{reader: r}).divide(ctx, p)
	return r.encode(parts...), err
}

// within chooses a part's root rows.
func (r *reader) within(p part) filter {
	return filter{terms: r.root.key, condition: func(s *statement, key []Term) string {
		switch p.kind {
		case wholeTable:
			return ""
		case nullKeys:
			return s.anyNull(key)
		default:
			return all(r.root.keyed(key), s.compare(key, ">", p.lo), s.compare(key, "<=", p.hi))
		}
	}}
}

// keyed leaves out the rows that have no place in the key's order.
func (n *node) keyed(key []Term) string {
	if n.uniqueKey {
		return ""
	}
	return noNull(key)
}

// plan cuts a part into slices of about the given rows. It returns nil if the
// part is small enough to be read as it is.
func (c *call) plan(ctx context.Context, p part, rows int) ([]part, error) {
	if p.rows > 0 && p.rows <= rows+rows/2 {
		return nil, nil
	}
	return c.cut(ctx, p, rows, max(p.hops, firstHops))
}

// divide cuts a part into several, or returns nil if it has one key at most.
func (c *call) divide(ctx context.Context, p part) ([]part, error) {
	rows := p.rows
	if rows == 0 {
		rows = unknownRows
	}
	for {
		rows = c.weight.fit((rows + shrink - 1) / shrink)
		if parts, err := c.cut(ctx, p, rows, shrink); parts != nil || err != nil || rows == 1 {
			return parts, err
		}
	}
}

// cut takes up to hops slices off the front of a part, or returns nil if it finds
// no boundary. What is left comes first, so that planning stays ahead of reading.
func (c *call) cut(ctx context.Context, p part, rows, hops int) ([]part, error) {
	if p.kind != wholeTable && p.kind != keyRange {
		return nil, nil
	}
	rest := part{kind: keyRange, lo: p.lo, hi: p.hi, hops: min(hopGrowth*hops, maxHops), share: p.share}
	var cut []part
	// Each hop needs the last, and must not also wait its turn behind the reads.
	err := c.onOneConnection(ctx, func(ctx context.Context) error {
		for len(cut) < hops {
			boundary, err := c.hop(ctx, rest, rows)
			if err != nil || boundary == nil {
				rest.rows = rows
				return err
			}
			cut = append(cut, part{kind: keyRange, lo: rest.lo, hi: boundary, rows: rows, share: p.share})
			rest.lo = boundary
		}
		return nil
	})
	if err != nil || cut == nil {
		return nil, err
	}
	if p.kind == wholeTable && !c.root.uniqueKey {
		cut = append(cut, part{kind: nullKeys, share: p.share})
	}
	return append([]part{rest}, cut...), nil
}

// hop returns the key that lies the given rows into a range, or nil if that is the
// range's end. The skip is bounded and starts at a key, so its cost does not grow
// along the table; and it only picks a boundary, so writers cannot make it lose rows.
func (c *call) hop(ctx context.Context, p part, rows int) ([]model.Value, error) {
	key := c.root.key
	found, err := c.collect(ctx, func(s *statement) string {
		return "SELECT " + list(readOf(key)) + " FROM " + c.root.name +
			whereAll(c.root.keyed(key), s.compare(key, ">", p.lo), s.compare(key, "<", p.hi)) +
			" ORDER BY " + list(sqlOf(key)) + " LIMIT 2 OFFSET " + s.count(rows-1)
	})
	if err != nil || len(found) == 0 || len(found) == 1 && p.hi == nil {
		return nil, err
	}
	// A key that does not survive its trip to the client must not make planning loop.
	if order(found[0], p.lo) == 0 || order(found[0], p.hi) == 0 {
		return nil, nil
	}
	return found[0], nil
}
