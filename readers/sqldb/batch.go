package sqldb

import (
	"slices"
	"sync"

	"crosscheck/model"
	"crosscheck/readers"
)

// batch holds the rows of some entities, and builds their records one at a time.
type batch struct {
	// tables is indexed like the reader's nodes.
	tables []*buffer
	arena  model.Arena
	link   []byte
	// found is a stack of the child rows that are being built.
	found []int
}

var batches = sync.Pool{New: func() any { return new(batch) }}

func newBatch(tables int) *batch {
	b, _ := batches.Get().(*batch)
	for len(b.tables) < tables {
		b.tables = append(b.tables, &buffer{runs: []run{{}}})
	}
	return b
}

func (b *batch) release() {
	for _, table := range b.tables {
		table.reset()
	}
	batches.Put(b)
}

func (b *batch) size() (size int) {
	for _, table := range b.tables {
		size += table.size()
	}
	return size
}

// visit builds each record in turn, in the same memory.
func (b *batch) visit(r *reader, visit func(*readers.Record)) {
	if r.grouped {
		b.visitGroups(r, visit)
		return
	}
	var record readers.Record
	for row := range b.tables[0].rows() {
		b.arena.Reset()
		cells := b.cells(r.root, row)
		record.Deleted = r.deleted(cells)
		b.object(&record.Row, r.root, cells)
		visit(&record)
	}
}

func (r *reader) deleted(cells []model.Value) bool {
	return r.deletedAt >= 0 && cells[r.deletedAt].I != 0
}

// cells decodes a row, with room after it for its children.
func (b *batch) cells(n *node, row int) []model.Value {
	cells := b.arena.Values(len(n.cells) + len(n.children))[:len(n.cells)]
	b.tables[n.index].values(cells, row)
	return cells
}

// object replaces the cells that only the reader needs by the row's children.
func (b *batch) object(out *model.Value, n *node, cells []model.Value) {
	lists := cells[len(n.cells):][:len(n.children)]
	for i, child := range n.children {
		lists[i].SetItems(model.List, b.children(child, cells))
	}
	out.SetItems(model.Object, append(cells[:len(n.table.Columns)], lists...))
}

func (b *batch) children(n *node, parent []model.Value) []model.Value {
	base := len(b.found)
	b.find(n, parent)
	items := b.arena.Values(len(b.found) - base)
	for i := range items {
		b.object(&items[i], n, b.cells(n, b.found[base+i]))
	}
	b.found = b.found[:base]
	return items
}

// find pushes the rows of a table that belong to a row of its parent.
func (b *batch) find(n *node, parent []model.Value) {
	b.link = b.link[:0]
	for _, at := range n.linkAt {
		if parent[at].Kind == model.Null {
			return
		}
		b.link = appendLink(b.link, &parent[at])
	}
	b.found = b.tables[n.index].find(b.found, b.link)
}

// hasStrays reports whether a child table of the root has rows that are spelled
// like no root row. Only the server knows whether those are orphans.
func (b *batch) hasStrays(n *node) bool {
	strays := b.tables[n.index].rows()
	leading := make([]model.Value, slices.Max(n.linkAt)+1)
	for row := 0; row < b.tables[0].rows() && strays > 0; row++ {
		b.tables[0].values(leading, row)
		b.find(n, leading)
		strays -= len(b.found)
		b.found = b.found[:0]
	}
	return strays > 0
}
