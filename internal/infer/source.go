package infer

import (
	"context"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/sample"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	maxLookupDepth = 3
	maxTables      = 40
	// A table is read on the off chance only if that is cheap: it is small, or has few rows for each parent.
	smallTable, smallFanOut = 50_000, 20
)

// table is a source table in the tree of those that may make up an entity.
type table struct {
	*readers.Table
	role              string
	parent            *table
	lookups, children []*table
	columns           []*sample.Node // Set by fill.
}

// explorer grows that tree.
type explorer struct {
	links      []link
	vocabulary []string // Every word in the target's names.
	tables     int
}

// grow joins to a table what may fill the target's places: rows to look up, and child rows for its lists.
func (x *explorer) grow(t *table, places []*leaf, depth int) {
	x.tables++
	for _, l := range x.links {
		role := l.role()
		switch {
		case l.from == t.Schema && (depth == 0 || depth < maxLookupDepth && shares(words(role), x.vocabulary)):
			// Only a foreign key of the entity's own row may lead back to its table, as to a manager.
			if !t.under(l.to) || l.to == t.Schema && t.parent == nil {
				x.join(t, &t.lookups, l.to, role, l.references, l.columns, nil, depth+1)
			}
		case l.to != t.Schema || depth > 0 || t.under(l.from) || !l.from.Indexed(l.columns...) && l.from.Rows > smallTable:
		case l.from.Unique(l.columns...):
			x.join(t, &t.lookups, l.from, strings.Join(subject(l.from.Name), "_"), l.columns, l.references, nil, maxLookupDepth)
		default:
			if inner, wanted := fills(l, places); wanted {
				x.join(t, &t.children, l.from, l.from.Name, l.columns, l.references, inner, 0)
			}
		}
	}
}

// fills reports whether a link's child rows may fill one of the places, and returns the places within those.
func fills(l link, places []*leaf) (inner []*leaf, wanted bool) {
	cheap := l.from.Rows <= max(smallTable, smallFanOut*l.to.Rows)
	for _, place := range places {
		named := shares(without(subject(l.from.Name), subject(l.to.Name)), words(place.Name))
		if place.repeats() && cheap || place.container() && named || place.rows != nil {
			inner, wanted = append(inner, place.elements()...), true
		}
	}
	return inner, wanted
}

func (x *explorer) join(parent *table, into *[]*table, schema *readers.Schema, role string, own, parents []string, places []*leaf, depth int) {
	t := &table{Table: sample.Table(schema), role: role, parent: parent}
	for i := range own {
		t.Join = append(t.Join, readers.Join{Column: own[i], Parent: parents[i]})
	}
	twin := func(other *table) bool { return other.Schema == schema && slices.Equal(other.Join, t.Join) }
	if x.tables < maxTables && !slices.ContainsFunc(*into, twin) {
		*into, parent.Children = append(*into, t), append(parent.Children, t.Table)
		x.grow(t, places, depth)
	}
}

func (t *table) under(schema *readers.Schema) bool {
	return t != nil && (t.Schema == schema || t.parent.under(schema))
}

// fill gives the tree the rows of each sampled entity.
func (t *table) fill(records [][]model.Value) {
	t.columns = sample.Columns(t.Table, records)
	for _, below := range slices.Concat(t.lookups, t.children) {
		at := len(t.Columns) + slices.Index(t.Children, below.Table)
		below.fill(sample.Each(records, func(row model.Value) []model.Value { return row.Items[at].Items }))
	}
}

func (t *table) joinsBy(column string) bool {
	return slices.ContainsFunc(t.Join, func(j readers.Join) bool { return j.Column == column })
}

// leaves returns the columns of a table, and of the rows that it looks up.
func (t *table) leaves(via []*table) (leaves []*leaf) {
	for _, n := range t.columns {
		if len(via) > 0 && t.joinsBy(n.Name) {
			continue // The parent has the same value.
		}
		l := &leaf{Node: n, path: config.QuoteSegment(n.Name), label: n.Name, table: t, via: via}
		if len(via) > 0 && !shares(words(n.Name), words(t.role)) {
			l.label = t.role + "_" + n.Name
		}
		leaves = append(leaves, l)
	}
	for _, lookup := range t.lookups {
		leaves = append(leaves, lookup.leaves(append(slices.Clip(via), lookup))...)
	}
	return leaves
}

// entry returns what joins the table.
func (t *table) entry() config.Entry {
	e := config.Entry{Table: t.Schema.Name, Changed: t.changed()}
	for _, j := range t.Join {
		e.Join = append(e.Join, config.Join{Column: j.Column, Parent: j.Parent})
	}
	return e
}

// changed returns the column that says when a row last changed, or nil. A time of creation does not.
func (t *table) changed() *config.Entry {
	for _, n := range t.columns {
		name := without(stem(words(n.Name)), append(words("date time timestamp datetime dt gmt row sys"), subject(t.Schema.Name)...))
		if spelled := strings.Join(name, ""); !slices.Contains([]string{"updated", "mtime", "lastupdated", "lastmodified", "updatedat"}, spelled) {
			continue
		}
		e := &config.Entry{From: config.QuoteSegment(n.Name)}
		if n.Kind == model.Int {
			e.Format = epochFormat(n)
		}
		if e.Format != "" || typeOf(n) == model.TypeTimestamp {
			return e
		}
	}
	return nil
}

// alive returns the condition that leaves out rows that are marked as deleted, unless a field carries the mark.
func (t *table) alive(pairs []*pair) (where string) {
	for _, n := range t.columns {
		if !slices.Contains([]string{"deleted", "deleted_at", "deleted_on", "is_deleted"}, n.Name) ||
			slices.ContainsFunc(pairs, func(p *pair) bool { return p.source.Node == n }) {
			continue
		}
		switch typeOf(n) {
		case model.TypeTimestamp, model.TypeDate:
			return n.Name + " IS NULL"
		case model.TypeInt, model.TypeBool:
			return n.Name + " IS NOT TRUE"
		}
	}
	return ""
}

// fetch reads the source's entity for each of some keys. Where there is none, the record is empty.
func fetch(ctx context.Context, store readers.Store, root *table, key []*pair, keys [][]model.Value) ([][]model.Value, error) {
	check := &config.Check{Source: config.Side{Entry: config.Entry{Table: root.Schema.Name, Map: map[string]*config.Entry{}}}}
	var columns []string
	for _, p := range key {
		check.Model.Key = append(check.Model.Key, &model.Field{Name: p.source.Name, Type: p.typ})
		columns = append(columns, p.source.Name)
	}
	mapper, problems := mapping.Compile(check, model.Source, func(string) (*readers.Schema, error) { return root.Schema, nil })
	if len(problems) > 0 {
		return nil, problems
	}
	shape := &readers.Shape{Root: root.Table, Address: sample.Positions(root.Table, columns)}
	reader, err := store.Open(ctx, shape)
	if err != nil {
		return nil, err
	}
	var addresses [][]model.Value
	wanted, records := map[model.Key]int{}, make([][]model.Value, len(keys))
	for i, values := range keys {
		if values != nil {
			wanted[model.KeyOf(values)], addresses = i, mapper.Addresses(addresses, values)
		}
	}
	if len(addresses) == 0 {
		return records, nil
	}
	var arena model.Arena
	walker := mapper.Walker()
	_, err = reader.Get(ctx, addresses, false, func(r *readers.Record) {
		var address []model.Value
		for _, column := range shape.Address {
			address = append(address, r.Row.Items[column])
		}
		if i, ok := wanted[model.Key(walker.Key(address))]; ok {
			records[i] = append(records[i], arena.Clone(r.Row))
		}
	})
	return records, err
}
