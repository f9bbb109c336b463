package cassandra

import (
	"context"
	"fmt"
	"slices"

	"crosscheck/model"
	"crosscheck/readers"
)

type reader struct {
	store *store
	root  *node
	// address holds, for each key column, its position in an address.
	address []int
}

// node is a table of the shape. Its positions refer to the columns of a source.
type node struct {
	source   *source
	columns  []int
	children []*node
	order    []sortKey
	// join holds, for each key column, the parent's column. It is nil for the root,
	// and for a child whose rows are the root's group.
	join []int
	// joins is set if a table below this one needs queries of its own.
	joins bool
	// joinedSizes, on the root, learns how much those queries bring for a record.
	joinedSizes sizer
}

type sortKey struct {
	position   int
	descending bool
}

func (s *store) Open(_ context.Context, shape *readers.Shape) (readers.Reader, error) {
	if err := checkShape(shape); err != nil {
		return nil, err
	}
	address := addressNames(shape)
	r := &reader{store: s}
	for _, name := range shape.Root.Schema.PrimaryKey[:len(address)] {
		r.address = append(r.address, slices.Index(address, name))
	}
	r.root = s.plan(shape.Root, len(address), true)
	return r, nil
}

// plan compiles a table that has a source of its own.
func (s *store) plan(t *readers.Table, key int, root bool) *node {
	src := s.newSource(t.Schema, key)
	n := s.planOn(src, t, root)
	src.selectWriteTimes(s.router.server().Version().AtLeast(5, 0, 0))
	return n
}

func (s *store) planOn(src *source, t *readers.Table, root bool) *node {
	n := &node{source: src}
	for _, c := range t.Columns {
		n.columns = append(n.columns, src.position(c.Name))
	}
	for _, order := range t.OrderBy {
		n.order = append(n.order, sortKey{src.position(order.Column), order.Descending})
	}
	for _, table := range t.Children {
		var child *node
		if join := joinPositions(src, table); root && src.sharesRows(table, join) {
			child = s.planOn(src, table, false)
		} else {
			child = s.plan(table, len(join), false)
			child.join = join
		}
		n.children = append(n.children, child)
		n.joins = n.joins || child.join != nil || child.joins
	}
	return n
}

func joinPositions(parent *source, child *readers.Table) []int {
	own := joinNames(child)
	positions := make([]int, len(own))
	for i, name := range child.Schema.PrimaryKey[:len(own)] {
		positions[i] = parent.position(child.Join[slices.Index(own, name)].Parent)
	}
	return positions
}

// sharesRows reports whether a child's rows are just the source's group.
func (s *source) sharesRows(child *readers.Table, join []int) bool {
	for i, position := range join {
		if position != i {
			return false
		}
	}
	return child.Schema.Name == s.schema.Name && len(join) == s.key
}

// Get ignores snapshot: Cassandra reads no two partitions at one instant.
func (r *reader) Get(ctx context.Context, addresses [][]model.Value, _ bool, visit func(*readers.Record)) (readers.Stats, error) {
	c := &call{store: r.store, versions: true}
	keys := c.newLookup(r.root.source, len(addresses))
	key := make([]model.Value, len(r.address))
	for _, address := range addresses {
		if len(address) != len(key) {
			return c.stats, fmt.Errorf("%w: an address of %s has %d values, not %d", readers.ErrRefused, r.root.source.table, len(address), len(key))
		}
		for i, position := range r.address {
			key[i] = address[position]
		}
		keys.add(key)
	}
	out := newEmitter(c, r.root, visit)
	defer out.release()
	err := c.read(ctx, keys, out.emit)
	return c.stats, err
}
