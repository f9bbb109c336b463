package cassandra

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"crosscheck/model"
	"crosscheck/readers"
)

// maxJoining is how many batches of a call may have their child tables in memory, and
// maxJoiningAlone how many records of a store that each fill a batch.
const maxJoining, maxJoiningAlone = 4, 3

// arenas lets calls reuse each other's memory.
var arenas = sync.Pool{New: func() any { return new(model.Arena) }}

// emitter turns the root's groups into records, and visits them one at a time.
type emitter struct {
	call  *call
	root  *node
	visit func(*readers.Record)

	joining *semaphore.Weighted

	mu     sync.Mutex
	arena  *model.Arena
	found  joined
	record readers.Record
}

func newEmitter(c *call, root *node, visit func(*readers.Record)) *emitter {
	arena, _ := arenas.Get().(*model.Arena)
	return &emitter{call: c, root: root, visit: visit, joining: semaphore.NewWeighted(maxJoining), arena: arena}
}

func (e *emitter) release() { arenas.Put(e.arena) }

func (e *emitter) emit(ctx context.Context, groups []rows) error {
	if !e.root.joins {
		e.visitAll(groups, nil, 0)
		return nil
	}
	joins, running := errgroup.WithContext(ctx)
	for len(groups) > 0 {
		// Any one record may bring a huge partition, until some have shown otherwise.
		size, turns := e.root.joinedSizes.rowsOr(1), e.joining
		if size == 1 {
			turns = e.call.joiningAlone
		}
		if turns.Acquire(running, 1) != nil {
			break
		}
		batch := groups[:min(len(groups), size)]
		groups = groups[len(batch):]
		joins.Go(func() error {
			defer turns.Release(1)
			return e.join(running, batch)
		})
	}
	return cmp.Or(joins.Wait(), ctx.Err())
}

func (e *emitter) join(ctx context.Context, batch []rows) error {
	found := joined{}
	if err := e.call.loadChildren(ctx, e.root, slices.Values(batch), found); err != nil {
		return err
	}
	bytes := found.memory()
	e.root.joinedSizes.observe(len(batch), bytes)
	e.visitAll(batch, found, bytes/len(batch))
	return nil
}

// visitAll is given the bytes that found holds for each group.
func (e *emitter) visitAll(groups []rows, found joined, bytesEach int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.found = found
	src := e.root.source
	for _, group := range groups {
		if src.clustered() && src.staticOnly(group.cells) {
			continue
		}
		readers.Build(bytesEach+len(group.cells)*cellBytes, func() {
			e.record = readers.Record{}
			e.addVersion(src, group)
			e.object(&e.record.Row, e.root, group)
			e.visit(&e.record)
			e.arena.Reset()
		})
	}
}

// addVersion hashes the write times. Their maximum would miss a write whose clock
// is behind that of another column.
func (e *emitter) addVersion(src *source, group rows) {
	if group.width == len(src.columns) {
		return
	}
	for i := range group.len() {
		for _, written := range group.row(i)[len(src.columns):] {
			e.record.Version = xxh3.HashSeed(written, e.record.Version)
		}
	}
}

func (e *emitter) object(v *model.Value, n *node, group rows) {
	items := e.arena.Values(len(n.columns) + len(n.children))
	for i, position := range n.columns {
		n.source.value(&items[i], e.arena, group, position)
	}
	for i, child := range n.children {
		items[len(n.columns)+i] = e.child(n, child, group)
	}
	v.SetItems(model.Object, items)
}

func (e *emitter) child(parent, child *node, group rows) model.Value {
	if child.join == nil {
		return e.list(child, group)
	}
	values := parent.source.values(e.arena, group, child.join)
	if hasKind(values, model.Invalid) { // An empty list could match by accident.
		return model.InvalidOf("the columns that join " + child.source.schema.Name + " have no single valid value")
	}
	key, ok := child.source.encodeKey(e.arena.Buffer(64), values)
	if !ok || hasKind(values, model.Null) {
		return model.Value{Kind: model.List}
	}
	own := e.found[child][string(key)]
	e.addVersion(child.source, own)
	return e.list(child, own)
}

func (e *emitter) list(n *node, group rows) model.Value {
	items := e.arena.Values(group.len())[:0]
	for i := range group.len() {
		if n.source.staticOnly(group.row(i)) {
			continue
		}
		row := group.slice(i, i+1)
		items = items[:len(items)+1]
		item := &items[len(items)-1]
		if e.object(item, n, row); len(n.order) > 0 {
			*item = e.withSortKeys(n, row, *item)
		}
	}
	if len(n.order) > 0 {
		slices.SortStableFunc(items, n.compare)
		for i := range items {
			items[i] = items[i].Items[len(n.order)]
		}
	}
	return model.Value{Kind: model.List, Items: items}
}

// withSortKeys wraps an item in a list: its sort keys, then itself.
func (e *emitter) withSortKeys(n *node, row rows, item model.Value) model.Value {
	wrapped := e.arena.Values(len(n.order) + 1)
	for i, key := range n.order {
		n.source.value(&wrapped[i], e.arena, row, key.position)
	}
	wrapped[len(n.order)] = item
	return model.Value{Kind: model.List, Items: wrapped}
}

func (n *node) compare(a, b model.Value) int {
	for i, key := range n.order {
		if order := model.Order(&a.Items[i], &b.Items[i]); order != 0 {
			if key.descending {
				return -order
			}
			return order
		}
	}
	return 0
}

// value sets v to the one value that a group has in a column.
func (s *source) value(v *model.Value, arena *model.Arena, group rows, position int) {
	c, first := &s.columns[position], group.cells[position]
	if len(group.cells) > group.width && position >= s.key && !s.schema.Column(c.name).Type.Static {
		for i := 1; i < group.len(); i++ {
			if row := group.row(i); !c.same(first, row[position]) && !s.staticOnly(row) {
				*v = model.InvalidOf("the partition's rows disagree on " + c.name)
				return
			}
		}
	}
	c.decode(v, arena, first)
}

func (s *source) values(arena *model.Arena, group rows, positions []int) []model.Value {
	values := arena.Values(len(positions))
	for i, position := range positions {
		s.value(&values[i], arena, group, position)
	}
	return values
}
