package advise

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/sample"
	"crosscheck/job"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	sampleSize = 500
	mostListed = 20
)

// coverage follows a side's map through a sample, and notes what it reaches.
type coverage struct {
	*side
	tables  []*sampled
	reached map[*sample.Node]bool // True if all that is below the node is mapped too.
}

type sampled struct {
	*readers.Table
	columns []*sample.Node
}

// fields warns of paths that lead nowhere and, on the target, of what nothing maps.
func (s *side) fields(ctx context.Context, databases *job.Databases, depth Depth) error {
	if depth == Schemas {
		return nil
	}
	c := &coverage{side: s, reached: map[*sample.Node]bool{}}
	places := mapping.Places(&s.check.Model, s.Side)
	for _, place := range places {
		if err := c.sample(ctx, databases, place, places); err != nil {
			return err
		}
		c.follow(place)
	}
	if s.which == model.Target {
		c.unmapped()
	}
	return nil
}

func (c *coverage) table(name string) *sampled {
	if i := slices.IndexFunc(c.tables, func(t *sampled) bool { return mapping.Names(name, t.Schema) }); i >= 0 {
		return c.tables[i]
	}
	return nil
}

// sample reads the table of a place, once, and only the columns that some path leads into.
func (c *coverage) sample(ctx context.Context, databases *job.Databases, place mapping.Place, all []mapping.Place) error {
	if c.table(place.Table) != nil {
		return nil
	}
	store, err := databases.Store(ctx, c.Connection)
	if err != nil {
		return err
	}
	schema, err := store.Describe(ctx, place.Table)
	if err != nil {
		return fmt.Errorf("connection %s: %w", c.Connection, err)
	}
	entered := func(column *readers.Column) bool {
		return slices.ContainsFunc(all, func(p mapping.Place) bool {
			return mapping.Names(p.Table, schema) && len(p.Path) > 1 && strings.EqualFold(p.Path[0], column.Name)
		})
	}
	t, read := &sampled{Table: sample.Table(schema)}, sample.Table(schema)
	read.Columns = slices.DeleteFunc(read.Columns, func(column *readers.Column) bool {
		return !entered(column) && !slices.Contains(schema.PrimaryKey, column.Name)
	})
	var rows []model.Value
	if slices.ContainsFunc(read.Columns, entered) {
		if rows, err = sample.Read(ctx, store, read, sampleSize); err != nil {
			return fmt.Errorf("connection %s: sampling %s: %w", c.Connection, schema.Name, err)
		}
	}
	t.columns = sample.Columns(t.Table, nil)
	for _, n := range sample.Columns(read, sample.OneEach(rows)) {
		t.columns[sample.Positions(t.Table, []string{n.Name})[0]] = n
	}
	c.tables = append(c.tables, t)
	return nil
}

func (t *sampled) column(name string) *sample.Node {
	if stored := t.Schema.Column(name); stored != nil {
		for _, i := range sample.Positions(t.Table, []string{stored.Name}) {
			return t.columns[i]
		}
	}
	return nil
}

func (c *coverage) follow(place mapping.Place) {
	if len(place.Path) == 0 {
		return
	}
	n := c.table(place.Table).column(place.Path[0])
	for i := 1; n != nil && i < len(place.Path); i++ {
		step := place.Path[i]
		if !c.touched(n) {
			c.reached[n] = false
		}
		switch declared := n.Type != nil && len(n.Type.Fields) > 0; {
		case mapping.Each(step):
			n = n.Elem()
		case !declared && n.Count > 0 && !n.Has(step):
			c.warn(place.At, "", "no sampled row of %s has %s, so it reads as null%s", place.Table, spell(place.Path[:i+1]), config.Suggest(step, n.Names()))
			return
		default:
			n = n.Field(step)
		}
	}
	c.reached[n] = true
}

func spell(path []string) string {
	var text strings.Builder
	for _, step := range path {
		if mapping.Each(step) {
			text.WriteString("[]")
		} else {
			text.WriteString("." + config.QuoteSegment(step))
		}
	}
	return text.String()[1:]
}

func (c *coverage) unmapped() {
	c.useKeys(c.shape.Root)
	for _, t := range c.tables {
		var names []string
		for _, n := range t.columns {
			names = append(names, c.below(n, []string{n.Name})...)
		}
		if len(names) > mostListed {
			names = append(names[:mostListed], fmt.Sprintf("and %d more", len(names)-mostListed))
		}
		if len(names) > 0 {
			c.warn(c.At, "", "nothing maps these fields of %s, so they are never compared: %s", t.Schema.Name, list(names))
		}
	}
}

// useKeys counts as mapped the columns that find, join or scope rows.
func (c *coverage) useKeys(t *readers.Table) {
	if own := c.table(t.Schema.Name); own != nil {
		for _, column := range t.Columns {
			if n := own.column(column.Name); n != nil && !c.touched(n) {
				c.reached[n] = true
			}
		}
		for _, j := range t.Join {
			c.reached[own.column(j.Column)] = true
		}
	}
	for _, child := range t.Children {
		c.useKeys(child)
	}
}

func (c *coverage) touched(n *sample.Node) bool {
	_, touched := c.reached[n]
	return touched
}

// below returns the paths, at or below a node, that nothing maps.
func (c *coverage) below(n *sample.Node, path []string) (paths []string) {
	switch {
	case !c.touched(n):
		return []string{spell(path)}
	case c.reached[n]:
		return nil
	case c.touched(n.Elem()):
		return c.below(n.Elem(), append(slices.Clip(path), mapping.Elements))
	}
	for _, name := range n.Names() {
		paths = append(paths, c.below(n.Field(name), append(slices.Clip(path), name))...)
	}
	return paths
}
