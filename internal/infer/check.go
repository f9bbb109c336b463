package infer

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// Check is a check that was inferred.
type Check struct {
	Name        string `json:"name"`
	SourceTable string `json:"source_table"`
	TargetTable string `json:"target_table"`
	// Fields counts the scalars that it compares, besides the key.
	Fields int      `json:"fields"`
	Masked []string `json:"masked"`
	// These name what it does not compare.
	UnpairedSource []string `json:"unpaired_source"`
	UnpairedTarget []string `json:"unpaired_target"`
	// Doubts are for the user to look into.
	Doubts []string `json:"doubts"`

	key, fields []*field
	entity      *entity
}

// field is a field of the model, with its entry on each side.
type field struct {
	name    string
	typ     model.Type
	of      model.Type // Of a list or map of scalars.
	fields  []*field
	match   []string
	mask    bool
	note    string
	entries [2]config.Entry
	lookup  *table // The row that an object stands for.
}

func (e *entity) check() *Check {
	c := &Check{
		SourceTable: e.table.Schema.Name, TargetTable: e.target.Schema.Name, entity: e,
		Masked: []string{}, UnpairedSource: []string{}, UnpairedTarget: []string{}, Doubts: []string{},
	}
	fields := c.level(e.level, "", "")
	c.key, c.fields, c.Fields = fields[:e.keys], fields[e.keys:], c.Fields-e.keys
	for _, column := range e.target.Schema.Columns {
		if column.Type.Unsupported != "" {
			c.UnpairedTarget = append(c.UnpairedTarget, column.Name)
		}
	}
	switch {
	case e.sampled == 0:
		c.doubt("%s has no rows, so fields were paired by name alone, and no JSON document was seen", c.TargetTable)
	case e.found == 0:
		c.doubt("none of %d sampled keys of %s is in %s, so fields were paired by name alone; is the key right?", e.sampled, c.TargetTable, c.SourceTable)
	}
	if c.Fields == 0 {
		c.doubt("no field was paired, so it checks only that each key is on both sides")
	}
	return c
}

func (c *Check) doubt(format string, args ...any) {
	c.Doubts = append(c.Doubts, fmt.Sprintf(format, args...))
}

// level returns the fields of the entity or of a list's elements. The prefixes lead there in the model and the target.
func (c *Check) level(v *level, prefix, targetPrefix string) []*field {
	var top field
	for _, p := range v.pairs {
		p.source.masked = p.source.masked || sensitive(p) // And so every copy of it.
	}
	for _, p := range v.pairs {
		object, path := &top, prefix
		p.field = &field{name: snake(p.source.label), typ: p.typ}
		source := config.Entry{}
		if via := p.source.via; len(via) > 0 {
			// An entry joins one table, so each lookup before the last is an object.
			for _, lookup := range via[:len(via)-1] {
				object = object.object(lookup)
				path += object.name + "."
			}
			source = p.source.table.entry()
		}
		source.From, source.Conversions = p.source.path, p.fromSource
		p.field.entries = [2]config.Entry{source, {From: p.target.path, Conversions: p.fromTarget}}
		if p.fromSource.Scale != 0 {
			p.field.name = strings.TrimSuffix(p.field.name, "_cents")
		}
		if object.has(p.field.name) {
			p.field.name, p.field.note = p.field.name+"_copy", "the target holds it twice"
		}
		c.review(p, path+object.add(p.field).name)
	}
	for _, l := range v.lists {
		f := top.add(&field{name: snake(l.target.Name), typ: model.TypeList})
		c.list(l, f, prefix+f.name, targetPrefix)
	}
	for _, l := range v.left {
		c.UnpairedTarget = append(c.UnpairedTarget, strings.TrimSuffix(targetPrefix+l.path, ".."))
	}
	for _, p := range v.withheld {
		c.UnpairedTarget = append(c.UnpairedTarget, targetPrefix+p.target.path)
		c.doubt("%s is left out, since the two sides use different codes; map it with `values`, or let `init --codes` write them", prefix+snake(p.source.label))
	}
	c.leftInSource(v)
	return top.fields
}

func (f *field) has(name string) bool {
	return slices.ContainsFunc(f.fields, func(g *field) bool { return g.name == name })
}

func (f *field) add(inner *field) *field {
	inner.name = unique(inner.name, f.has)
	f.fields = append(f.fields, inner)
	return inner
}

func unique(base string, taken func(string) bool) string {
	name := base
	for n := 2; taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

func (f *field) object(lookup *table) *field {
	if i := slices.IndexFunc(f.fields, func(g *field) bool { return g.lookup == lookup }); i >= 0 {
		return f.fields[i]
	}
	return f.add(&field{name: snake(lookup.role), typ: model.TypeObject, lookup: lookup, entries: [2]config.Entry{lookup.entry()}})
}

// review masks a field if it should be, and records a doubt if its values disagree.
func (c *Check) review(p *pair, name string) {
	c.Fields++
	locates := slices.ContainsFunc(c.entity.locate, func(l located) bool { return l.from.source == p.source })
	switch {
	case !p.source.masked && !sensitive(p):
	case locates:
		c.doubt("%s looks personal, but cannot be masked: it locates the target's row", name)
	default:
		p.field.mask, c.Masked = true, append(c.Masked, name)
	}
	if p.coded {
		c.doubt("%s: `values` has only the codes that were sampled; add any others", name)
	}
	if p.entities > 0 && !p.confirms() && c.entity.found > 0 {
		p.field.note = fmt.Sprintf("CHECK: only %.0f%% of the sampled values agree", 100*p.share)
		c.doubt("%s: only %.0f%% of the sampled values agree; that is drift, or it needs a conversion such as zone or values", name, 100*p.share)
	}
}

func (c *Check) list(l *list, f *field, name, targetPrefix string) {
	source, target := l.table.entry(), config.Entry{From: l.target.path}
	source.Where = l.table.alive(l.pairs)
	targetPrefix += l.target.path + "[]."
	if l.target.rows != nil {
		target, targetPrefix = config.Entry{Table: c.TargetTable}, ""
		for _, column := range c.entity.target.address() {
			target.Join = append(target.Join, config.Join{Column: column, Parent: column})
		}
	}
	if l.key != nil {
		f.typ, source.Key = model.TypeMap, &config.Entry{From: l.key.source.path}
	}
	if l.inPlace {
		source = config.Entry{}
	}
	if len(l.pairs) == 1 && l.pairs[0].target.path == "." && len(l.pairs[0].source.via) == 0 {
		p := l.pairs[0]
		p.field, f.of = f, p.typ
		source.From, source.Conversions, source.Split, target.Conversions = p.source.path, p.fromSource, l.split, p.fromTarget
		c.review(p, name)
	} else if f.fields = c.level(l.level, name+".", targetPrefix); l.key == nil {
		f.match = l.matchFields()
	}
	f.entries = [2]config.Entry{source, target}
}

// matchFields returns the fields that tell a list's elements apart, so that a changed element is one
// finding. It avoids masked ones: they are the values that drift, and a path could only show their digest.
func (l *list) matchFields() []string {
	usable := slices.DeleteFunc(slices.Clone(l.pairs), func(p *pair) bool {
		return len(p.source.via) > 1 || p.field.mask || p.typ == model.TypeJSON || p.typ == model.TypeFloat
	})
	for _, index := range l.table.Schema.Indexes {
		var names []string
		whole := index.Unique
		for _, column := range index.Columns {
			is := func(p *pair) bool { return len(p.source.via) == 0 && p.source.Name == column }
			if i := slices.IndexFunc(usable, is); i >= 0 && !l.table.joinsBy(column) {
				names = append(names, usable[i].field.name)
			} else if !l.table.joinsBy(column) && !slices.ContainsFunc(l.pairs, is) {
				whole = false
			}
		}
		if whole && len(names) > 0 {
			return names
		}
	}
	// The target does not hold the rows' key. A field that never repeats within a sampled list serves.
	for _, p := range usable {
		if !p.typ.Temporal() && p.typ != model.TypeDecimal && p.tellsApart() {
			return []string{p.field.name}
		}
	}
	return nil
}

func (p *pair) tellsApart() bool {
	distinct := 0
	for _, values := range p.source.mapped(p.typ, p.fromSource) {
		distinct += len(slices.CompactFunc(slices.Clone(values), func(a, b model.Value) bool { return model.Order(&a, &b) == 0 }))
	}
	return distinct > 0 && float64(distinct) >= 0.9*float64(p.source.Count)
}

// leftInSource lists the columns of a level's table that the check neither compares nor uses.
func (c *Check) leftInSource(v *level) {
	t := v.table
	for _, n := range t.columns {
		used := func(p *pair) bool {
			return p.source.table == t && p.source.Name == n.Name || len(p.source.via) > 0 && p.source.via[0].Join[0].Parent == n.Name
		}
		inList := func(l *list) bool { return l.inPlace && used(l.pairs[0]) }
		changed, name := t.changed(), t.Schema.Name+"."+n.Name
		if !t.joinsBy(n.Name) && !slices.ContainsFunc(v.pairs, used) && !slices.ContainsFunc(v.lists, inList) &&
			(changed == nil || changed.From != n.Name) && !strings.HasPrefix(t.alive(v.pairs), n.Name+" ") && !slices.Contains(c.UnpairedSource, name) {
			c.UnpairedSource = append(c.UnpairedSource, name)
		}
	}
}

var notInName = regexp.MustCompile(`\W+`)

// nameChecks names each check for its entity or, where several tables of the target hold that, for its table.
func (d *Draft) nameChecks() {
	const longest = 60
	entity := func(c *Check) string {
		source, target := strings.Join(subject(c.SourceTable), "_"), strings.Join(subject(c.TargetTable), "_")
		if strings.HasSuffix(source, "_"+target) {
			return target // The rest is a prefix of the source's tables.
		}
		return source
	}
	for _, c := range d.Checks {
		name := entity(c)
		if slices.ContainsFunc(d.Checks, func(other *Check) bool { return other != c && entity(other) == name }) {
			name = c.TargetTable
		}
		if name = strings.Trim(notInName.ReplaceAllString(name, "_"), "_"); name == "" {
			name = "check"
		}
		c.Name = unique(name[:min(len(name), longest)], func(name string) bool {
			return slices.ContainsFunc(d.Checks, func(other *Check) bool { return other.Name == name })
		})
	}
}
