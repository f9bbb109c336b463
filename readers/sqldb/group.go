package sqldb

import (
	"slices"

	"crosscheck/model"
	"crosscheck/readers"
)

// visitGroups builds one record of the root rows that share an address.
func (b *batch) visitGroups(r *reader, visit func(*readers.Record)) {
	root := b.tables[0]
	var members []int
	var record readers.Record
	for i := range root.runs {
		if !root.runs[i].first {
			continue
		}
		members = root.chain(members[:0], int32(i))
		b.arena.Reset()
		record = b.group(r, members)
		visit(&record)
	}
}

func (b *batch) group(r *reader, members []int) readers.Record {
	rows, deleted := b.arena.Values(len(members))[:0], true
	for _, row := range members {
		cells := b.cells(r.root, row)
		gone := r.deleted(cells)
		if deleted && !gone {
			rows, deleted = rows[:0], false
		}
		if gone == deleted {
			rows = rows[:len(rows)+1]
			b.object(&rows[len(rows)-1], r.root, cells)
		}
	}
	// The server's order differs from one query to the next.
	slices.SortFunc(rows, func(x, y model.Value) int { return order(x.Items, y.Items) })
	items := b.arena.Values(len(rows[0].Items) + 1)
	items[copy(items, rows[0].Items)] = model.Value{Kind: model.List, Items: rows}
	return readers.Record{Row: model.Value{Kind: model.Object, Items: items}, Deleted: deleted}
}
