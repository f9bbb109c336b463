package cassandra

import (
	"context"
	"iter"
	"maps"
	"slices"
	"sync"

	"crosscheck/model"
)

// joined holds the rows of child tables, by node and encoded key.
type joined map[*node]map[string]rows

func (j joined) memory() (bytes int) {
	for _, byKey := range j {
		for _, found := range byKey {
			bytes += found.memory()
		}
	}
	return bytes
}

// loadChildren reads the tables that join to a batch of a node's groups, and so on down.
func (c *call) loadChildren(ctx context.Context, n *node, groups iter.Seq[rows], found joined) error {
	for _, child := range n.children {
		below := groups
		if child.join != nil {
			byKey, err := c.loadTable(ctx, n, child, groups)
			if err != nil {
				return err
			}
			found[child], below = byKey, maps.Values(byKey)
		}
		if err := c.loadChildren(ctx, child, eachRow(child.source, below), found); err != nil {
			return err
		}
	}
	return nil
}

func eachRow(src *source, groups iter.Seq[rows]) iter.Seq[rows] {
	return func(yield func(rows) bool) {
		for group := range groups {
			for i := range group.len() {
				if !src.staticOnly(group.row(i)) && !yield(group.slice(i, i+1)) {
					return
				}
			}
		}
	}
}

func (c *call) loadTable(ctx context.Context, parent, child *node, parents iter.Seq[rows]) (map[string]rows, error) {
	var (
		arena model.Arena
		mu    sync.Mutex
		byKey = map[string]rows{}
		keys  = c.newLookup(child.source, 0)
	)
	for group := range parents {
		arena.Reset()
		if values := parent.source.values(&arena, group, child.join); !hasKind(values, model.Null) {
			keys.add(values)
		}
	}
	err := c.read(ctx, keys, func(_ context.Context, groups []rows) error {
		mu.Lock()
		defer mu.Unlock()
		for _, group := range groups {
			arena.Reset()
			key := string(child.source.keyOf(&arena, group))
			byKey[key] = rows{append(byKey[key].cells, group.cells...), group.width}
		}
		return nil
	})
	return byKey, err
}

// keyOf returns a group's key as a lookup spells it.
func (s *source) keyOf(arena *model.Arena, group rows) []byte {
	values := arena.Values(s.key)
	for i := range values {
		s.columns[i].decode(&values[i], arena, group.cells[i])
	}
	key, _ := s.encodeKey(arena.Buffer(64), values)
	return key
}

func hasKind(values []model.Value, kind model.Kind) bool {
	return slices.ContainsFunc(values, func(v model.Value) bool { return v.Kind == kind })
}
