package sqldb

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"crosscheck/model"
	"crosscheck/readers"
)

// maxSampled bounds the rows that one query of a sample goes through.
const maxSampled = 200_000

// maxOwners bounds the entities that one page of changed lookup rows may belong to.
const maxOwners = 1_000_000

func (r *reader) Now(ctx context.Context) (time.Time, error) {
	rows, err := (&call{reader: r}).collect(ctx, func(s *statement) string { return "SELECT " + s.syntax.Now })
	if err != nil {
		return time.Time{}, err
	}
	return rows[0][0].UTC(), nil
}

func (r *reader) Sample(_ context.Context, share float64) ([]readers.Part, error) {
	if share > 0 {
		return r.encode(part{kind: wholeTable, share: min(share, 1)}), nil
	}
	return nil, nil
}

func (r *reader) List(ctx context.Context, encoded readers.Part, size int, visit func([]model.Value)) ([]readers.Part, readers.Stats, error) {
	p, err := r.decode(encoded)
	if err != nil {
		return nil, readers.Stats{}, err
	}
	c := &call{reader: r}
	page := c.listSample
	if p.kind == timeRange {
		page = c.listPeriod
	}
	if p.kind == oneTime {
		page = c.listOneTime
	}
	parts, err := page(ctx, p, max(size, 1), visit)
	if errors.Is(err, errHeavy) {
		// No query could page through them at a cost that stays the same, so every entity is listed.
		parts, err = []part{{kind: wholeTable, share: 1}}, nil
	}
	return r.encode(parts...), c.stats, err
}

func (c *call) listSample(ctx context.Context, p part, size int, visit func([]model.Value)) ([]part, error) {
	if parts, err := c.plan(ctx, p, int(min(float64(size)/p.share, maxSampled))); parts != nil || err != nil {
		return parts, err
	}
	return nil, c.listRows(ctx, c.root, visit, func(s *statement) string {
		return all(c.within(p).condition(s, c.root.key), s.syntax.Random+" < "+strconv.FormatFloat(p.share, 'e', -1, 64))
	})
}

// listRows visits the addresses of the entities that own some rows of a table.
// It drops only adjacent repeats: DISTINCT costs the server more than it saves.
func (c *call) listRows(ctx context.Context, n *node, visit func([]model.Value), condition func(*statement) string) error {
	return c.listFrom(ctx, n, visit, func(s *statement) string { return n.name + whereAll(condition(s), n.joinable()) })
}

// listFrom is listRows for rows given as what follows FROM.
func (c *call) listFrom(ctx context.Context, n *node, visit func([]model.Value), rows func(*statement) string) error {
	if copies := c.respells(n); copies != nil {
		if done, err := c.listAsSpelled(ctx, copies, visit, rows); done || err != nil {
			return err
		}
	}
	remember := n == c.root && slices.ContainsFunc(n.children, func(child *node) bool { return c.respells(child) != nil })
	width, owners := len(c.address), 0
	var previous, current []byte
	return c.query(ctx, func(s *statement) string { return c.owners(n, rows(s)) }, func(cells []model.Value) error {
		if owners++; owners > maxOwners && n != c.root {
			return errHeavy
		}
		address := cells[:width]
		if len(cells) > width && hasNull(address) {
			address = cells[width:]
		}
		if current = model.Encode(current[:0], address...); !bytes.Equal(current, previous) {
			if previous, current = current, previous; remember {
				c.spellings.add(address)
			}
			visit(address)
		}
		return nil
	})
}

// joinable leaves out the rows of a child table that can have no parent.
func (n *node) joinable() string { return noNull(n.own) }

// owners returns the query for the addresses above some rows of a table, as the
// root spells them. Where the table repeats the address and may spell it otherwise,
// its own spelling follows, to stand in for a parent that is gone.
func (r *reader) owners(n *node, rows string) string {
	address := sqlOf(r.address)
	copies := n.copies(r.address)
	if copies != nil && n.joinsExactly() {
		return "SELECT " + list(sqlOf(copies)) + " FROM " + rows
	}
	join := r.syntax.Join
	for _, column := range copies {
		join = "LEFT JOIN"
		at := slices.IndexFunc(n.own, func(t Term) bool { return t.SQL == column.SQL })
		address = append(address, aliases(valueAlias, len(n.own))[at])
	}
	for ; n.parent != nil; n = n.parent {
		rows = joinTo("SELECT "+aliased(valueAlias, sqlOf(n.own))+" FROM "+rows, join, n.parent.name, n.theirs)
	}
	return "SELECT " + list(address) + " FROM " + rows
}
