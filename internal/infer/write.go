package infer

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// Text returns the config.
func (d *Draft) Text(source, target *Connection) []byte {
	checks := &item{key: "checks", gap: true}
	for i, c := range d.Checks {
		check := c.item(source.Name, target.Name)
		check.gap = i > 0
		checks.items = append(checks.items, check)
	}
	var out strings.Builder
	comment(&out, "", "Written by `crosscheck init`, from both schemas and a sample of their rows.",
		"After an edit, run `crosscheck validate`.",
		"With no `store`, runs and findings are kept in a private Postgres in .crosscheck/, beside this file.")
	if len(d.Skipped) > 0 {
		comment(&out, "", "", "Tables of the target that have no check:")
		comment(&out, "", indented(d.Skipped)...)
	}
	(&item{key: "connections", gap: true, items: []*item{source.item(), target.item()}}).write(&out, "")
	checks.write(&out, "")
	return []byte(out.String())
}

func indented(lines []string) (result []string) {
	for _, line := range lines {
		result = append(result, "  "+line)
	}
	return result
}

func (c *Check) item(sourceConnection, targetConnection string) *item {
	check := &item{key: c.Name}
	if len(c.UnpairedSource) > 0 {
		check.above = append([]string{"Not compared, since nothing in the target pairs with it:"}, indented(c.UnpairedSource)...)
	}
	if len(c.UnpairedTarget) > 0 {
		check.above = slices.Concat(check.above, []string{"Not compared, since nothing in the source pairs with it:"}, indented(c.UnpairedTarget))
	}
	for _, doubt := range c.Doubts {
		check.above = append(check.above, "CHECK: "+doubt)
	}

	m := &item{key: "model", above: []string{`sweep_schedule: "0 3 * * 0" # under ` + "`crosscheck serve`: check everything"}}
	m.add(&item{key: "key", items: declarations(c.key), flow: true})
	if len(c.fields) > 0 {
		fields := m.add(&item{key: "fields", items: declarations(c.fields)})
		if len(c.Masked) > 0 {
			fields.note = "`mask` hides what looks secret or personal; it is still compared"
		}
	}

	all, root := slices.Concat(c.key, c.fields), c.entity.table.entry()
	root.Where = c.entity.table.alive(c.entity.pairs)
	if c.entity.table.Schema.PartitionKey > 0 {
		root.Where, root.Changed = "", nil
	}
	source := &item{key: "source", gap: true, items: []*item{text("connection", sourceConnection)}}
	source.items = append(source.items, settings(&root)...)
	if root.Changed == nil {
		source.note = "no column says when a row changed; name one as `changed` to check windows"
	} else {
		m.above = append([]string{`schedule: "*/15 * * * *"    # under ` + "`crosscheck serve`: check what changed"}, m.above...)
	}
	source.addMap(all, model.Source, false)

	target := &item{key: "target", gap: true, items: []*item{text("connection", targetConnection), text("table", c.TargetTable)}}
	if len(c.entity.locate) > 0 {
		locate := target.add(&item{key: "locate", note: "the rest of the primary key, from fields of the model"})
		for _, l := range c.entity.locate {
			locate.add(entryItem(l.column, &config.Entry{From: l.from.field.name, Conversions: l.Conversions}))
		}
	}
	target.addMap(all, model.Target, false)
	check.items = []*item{m, source, target}
	return check
}

func declarations(fields []*field) (items []*item) {
	for _, f := range fields {
		it := &item{key: f.name, note: f.note, flow: f.fields == nil, items: []*item{text("type", string(f.typ))}}
		if f.of != "" {
			it.add(text("of", string(f.of)))
		}
		if f.mask {
			it.add(text("mask", "true"))
		}
		if f.match != nil {
			names := make([]string, len(f.match))
			for i, name := range f.match {
				names[i] = quote(name)
			}
			it.add(&item{key: "match", value: "[" + strings.Join(names, ", ") + "]", note: "pairs the elements"})
		}
		if f.fields != nil {
			it.add(&item{key: "fields", items: declarations(f.fields)})
		}
		if len(it.items) == 1 {
			it.value, it.items = it.items[0].value, nil
		}
		items = append(items, it)
	}
	return items
}

// addMap adds the entries of some fields. Unless all are wanted, it leaves out those that go without saying.
func (it *item) addMap(fields []*field, side model.Side, all bool) {
	entries := &item{key: "map"}
	for _, f := range fields {
		entry := entryItem(f.name, &f.entries[side])
		if f.fields != nil {
			entry = &item{key: f.name, items: settings(&f.entries[side])}
			entry.addMap(f.fields, side, len(entry.items) == 0)
		}
		if all || entry.value != quote(f.name) {
			entries.add(entry)
		}
	}
	if len(entries.items) > 0 {
		it.add(entries)
	}
}

// entryItem spells an entry as a bare path, if that says it all.
func entryItem(key string, e *config.Entry) *item {
	items := settings(e)
	if len(items) == 1 && e.From != "" {
		return text(key, e.From)
	}
	return &item{key: key, items: items, flow: e.Where == ""}
}

func settings(e *config.Entry) (items []*item) {
	set := func(key, value string) {
		if value != "" && value != "0" || value != "" && key == "from" {
			items = append(items, text(key, value))
		}
	}
	set("table", e.Table)
	if e.Join != nil {
		join := &item{key: "join", flow: true}
		for _, j := range e.Join {
			join.add(text(j.Column, j.Parent))
		}
		items = append(items, join)
	}
	if set("where", e.Where); e.Where != "" {
		items[len(items)-1].note = "other rows count as deleted"
	}
	if e.Changed != nil {
		items = append(items, entryItem("changed", e.Changed))
	}
	if e.Key != nil {
		items = append(items, entryItem("key", e.Key))
	}
	set("from", e.From)
	set("split", e.Split)
	set("template", e.Template)
	set("scale", strconv.Itoa(e.Scale))
	set("format", e.Format)
	if e.Values != nil {
		values := &item{key: "values", flow: true}
		for _, stored := range slices.Sorted(maps.Keys(e.Values)) {
			values.add(text(stored, *e.Values[stored]))
		}
		items = append(items, values)
	}
	return items
}
