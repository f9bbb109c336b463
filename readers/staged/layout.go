package staged

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/model"
)

// The SQL types of staged columns.
const (
	keyType      = `text COLLATE "C"`
	valueType    = "json"
	scopeType    = "text"
	changedType  = "timestamptz"
	positionType = "bigint"
)

var safeName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,62}$`)

// layout says which columns a check's copy has, and how a record fills them.
type layout struct {
	columns []*column
	parts   []*part // At any depth.
	// side reads the copy, once it has its Table.
	side config.Side
}

// column is a column of the copy.
type column struct {
	name, sqlType string
	*part
	convert *mapping.Converter // For a key or a change time.
}

// part is what a record holds for one field.
type part struct {
	field  *model.Field
	at     config.Pos
	path   []string
	split  bool
	fields []*part
	of     *part
	// label is the field's dotted name. looked and found say whether any record
	// had the place where the path starts, and anything at its end.
	label         string
	looked, found bool
}

func newLayout(check *config.Check) *layout {
	declared := &check.Source
	l := &layout{side: config.Side{Connection: declared.Connection}}
	l.side.At, l.side.Zone, l.side.Map = declared.At, declared.Zone, map[string]*config.Entry{}
	zone, _ := config.LoadZone(cmp.Or(declared.Zone, "UTC")) // The config checked it.
	for i, f := range mapping.RowModel(&check.Model, declared).Fields {
		p, pinned := l.member(f, &declared.Entry, "")
		c := l.add(f.Name, valueType, p)
		if i < len(check.Model.Key) { // Keys are stored in one spelling, by which they can be found.
			c.sqlType, c.convert = keyType, mapping.NewConverter(f.Type, &pinned.Conversions, zone)
			if pinned.Conversions = (config.Conversions{}); f.Type == model.TypeBytes {
				pinned.Format = "hex"
			}
		}
		pinned.From, l.side.Map[f.Name] = c.name, pinned
	}
	l.addChanged(declared.Changed, zone)
	for _, scope := range declared.Scope {
		scope.Column = l.addScalar("scope", scopeType, &config.Entry{At: scope.At, From: config.QuoteSegment(scope.Column)}).name
		l.side.Scope = append(l.side.Scope, scope)
	}
	l.addFold(declared.Fold)
	return l
}

func (l *layout) addChanged(e *config.Entry, zone *time.Location) {
	if e != nil {
		c := l.addScalar("changed", changedType, e)
		c.convert = mapping.NewConverter(model.TypeTimestamp, &e.Conversions, zone)
		l.side.Changed = &config.Entry{At: e.At, From: c.name}
	}
}

// addFold breaks ties by the records' own order.
func (l *layout) addFold(declared *config.Fold) {
	if declared == nil {
		return
	}
	l.side.Fold = &config.Fold{History: declared.History}
	for _, by := range declared.By {
		if by.Field == "" {
			by.From = l.addScalar("by", valueType, &by.Entry).name
		}
		l.side.Fold.By = append(l.side.Fold.By, by)
	}
	position := l.add("position", positionType, nil)
	l.side.Fold.By = append(l.side.Fold.By, config.FoldOrder{Entry: config.Entry{From: position.name}})
}

func (l *layout) addScalar(name, sqlType string, e *config.Entry) *column {
	p, _ := l.part(&model.Field{Type: model.TypeText}, e, name)
	return l.add(name, sqlType, p)
}

// add names a column after its field if Postgres allows that, and else by its position.
func (l *layout) add(name, sqlType string, p *part) *column {
	reserved := []string{"tableoid", "xmin", "xmax", "cmin", "cmax", "ctid"}
	if !safeName.MatchString(name) || slices.Contains(reserved, name) || slices.ContainsFunc(l.columns, func(c *column) bool { return c.name == name }) {
		name = fmt.Sprint("_", len(l.columns)+1)
	}
	c := &column{name: name, sqlType: sqlType, part: p}
	l.columns = append(l.columns, c)
	return c
}

// member compiles the entry of a named field, which may be implied.
func (l *layout) member(f *model.Field, parent *config.Entry, prefix string) (*part, *config.Entry) {
	e := config.Entry{At: parent.At}
	if written := parent.Map[f.Name]; written != nil {
		e = *written
	}
	if e.From == "" && (f.Type != model.TypeObject || len(e.Map) == 0) {
		e.From = config.QuoteSegment(f.Name)
	}
	return l.part(f, &e, prefix+f.Name)
}

// part returns how to find a field in a record, and the entry that reads what was
// found. Paths are followed while staging; conversions are left to the run.
func (l *layout) part(f *model.Field, e *config.Entry, label string) (*part, *config.Entry) {
	p := &part{field: f, at: e.At, split: e.Split != "", label: label}
	pinned := &config.Entry{At: e.At, Conversions: e.Conversions}
	if e.From != "" {
		p.path, _ = config.ParsePath(e.From) // The config checked it.
		l.parts = append(l.parts, p)
	}
	if f.Of != nil {
		var element *config.Entry
		p.of, element = l.part(f.Of, &config.Entry{At: e.At, Map: e.Map}, label)
		pinned.Map = element.Map
	} else if f.Fields != nil {
		pinned.Map = map[string]*config.Entry{}
	}
	for _, inner := range f.Fields {
		member, entry := l.member(inner, e, label+".")
		entry.From = config.QuoteSegment(inner.Name)
		p.fields, pinned.Map[inner.Name] = append(p.fields, member), entry
	}
	return p, pinned
}

// wanted returns the names that the map looks for in a record.
func (l *layout) wanted() (names []string) {
	var add func(*part)
	add = func(p *part) {
		if len(p.path) > 0 {
			names = append(names, p.path[0])
			return
		}
		for _, inner := range p.fields {
			add(inner)
		}
	}
	for _, c := range l.columns {
		if c.part != nil {
			add(c.part)
		}
	}
	return names
}

// unfound refuses each path at which no record had anything. It is most likely a
// slip, and a repair would empty that field in every entity.
func (l *layout) unfound(declared *config.Side, names []string) (problems config.Problems) {
	for _, p := range l.parts {
		if p.looked && !p.found && !slices.Contains(declared.Feed.Optional, p.label) {
			hint := config.Suggest(p.path[0], names)
			if hint == "" || slices.Contains(names, p.path[0]) {
				hint = fmt.Sprintf("; if it may be left out, write optional: [%s]", p.label)
			}
			problems.Add(p.at, "no record of %s has %q%s", declared.Table, strings.Join(p.path, "."), hint)
		}
	}
	return problems
}
