package config

import (
	"regexp"
	"slices"
	"strings"

	"crosscheck/model"
)

var (
	entryKeys = []string{"from", "sql", "table", "join", "where", "changed", "order_by", "key", "map",
		"split", "template", "values", "scale", "format", "zone"}
	changedKeys = []string{"from", "sql", "template", "format", "zone"}
	rowKeyKeys  = []string{"from", "sql", "template", "values"}

	ordering = regexp.MustCompile(`(?is)^(.*?)(?:\s+(asc|desc))?$`)
)

const (
	noSQL     = "is not supported on Cassandra"
	notOnFeed = "is not supported on a file or an HTTP source"
)

func (s sideLoader) fieldMap(n *node, object *model.Field) (entries map[string]*Entry) {
	for _, item := range s.entries(n, "{field: column}") {
		f := s.member(item.keyAt, item.name, object)
		if f == nil {
			f = &model.Field{Name: item.name}
		}
		if entries == nil {
			entries = map[string]*Entry{}
		}
		entries[item.name] = s.entry(item, f)
	}
	return entries
}

// entry reads where a field's value is. For a field without a Type it checks what needs none.
func (s sideLoader) entry(n *node, f *model.Field) *Entry {
	e := s.origin(n, entryKeys)
	e.Conversions = s.conversions(n, f)
	element := innermost(f)
	if element.Type == model.TypeObject || element.Type == "" {
		e.Map = s.fieldMap(n.get("map"), element)
	} else {
		s.refuse(n, "needs a field that has fields, and "+f.Name+" has none", "map")
	}
	switch {
	case slices.Contains(s.key, f):
		s.keyEntry(n, e)
	case n.get("table") != nil && s.staged():
		s.refuse(n, notOnFeed, "table")
	case n.get("table") != nil:
		s.joinedTable(n, e, f)
	case !n.misspells("table"):
		s.refuse(n, "needs a table", "join", "where", "changed", "order_by", "key")
	}
	return e
}

// origin reads a bare path, or the from or sql of a mapping with the given keys.
func (s sideLoader) origin(n *node, keys []string) *Entry {
	e := &Entry{At: n.at}
	if !n.is(mappingKind) {
		e.From = s.path(n)
		return e
	}
	s.section(n, keys)
	e.From = s.path(n.get("from"))
	e.SQL, _ = s.text(n.get("sql"))
	switch {
	case s.driver == Cassandra:
		s.refuse(n, noSQL, "sql")
	case s.staged():
		s.refuse(n, notOnFeed, "sql")
	case n.get("from") != nil:
		s.refuse(n, "cannot go with from; keep one of them", "sql")
	}
	return e
}

// column is origin for an entry that has no field's name to fall back on.
func (s sideLoader) column(n *node, keys []string, t model.Type) *Entry {
	e := s.origin(n, keys)
	if n.is(mappingKind) && n.get("sql") == nil {
		s.require(n, "from")
	}
	e.Conversions = s.conversions(n, &model.Field{Type: t})
	return e
}

func (l *loader) path(n *node) string {
	path, ok := l.text(n)
	if ok {
		_, err := ParsePath(path)
		l.check(n, err)
	}
	return path
}

// keyEntry refuses what would keep a row from being looked up by its key.
func (s sideLoader) keyEntry(n *node, e *Entry) {
	s.refuse(n, "cannot be on a key field, which is a column of the side's own table", "table", "join", "where", "changed", "order_by", "key")
	if segments, err := ParsePath(e.From); err == nil && len(segments) != 1 && !s.staged() {
		s.fail(e.At, "a key field must be a whole column, not the path %q", e.From)
	}
	seen := map[string]bool{}
	for _, stored := range sortedKeys(e.Values) {
		value := e.Values[stored]
		if value == nil || seen[*value] {
			s.fail(n.get("values").keyAt, "the values of a key field must all differ, and none may be null")
			return
		}
		seen[*value] = true
	}
}

// rowOptions reads what a side's own table and a joined one have in common.
func (s sideLoader) rowOptions(n *node, e *Entry) {
	if s.driver == Cassandra {
		s.refuse(n, noSQL, "where", "changed")
		return
	}
	if s.staged() {
		s.refuse(n, notOnFeed+"; see scope", "where")
	} else if n.get("where") != nil { // A condition that got lost would change verdicts silently.
		e.Where, _ = s.optional(s.require(n, "where"))
	}
	if changed := n.get("changed"); !s.isSource {
		s.refuse(n, "is only for the source", "changed")
	} else if changed.given() {
		e.Changed = s.column(changed, changedKeys, model.TypeTimestamp)
	}
}

func (s sideLoader) joinedTable(n *node, e *Entry, f *model.Field) {
	e.Table, _ = s.text(n.get("table"))
	e.Join = s.join(s.require(n, "join"))
	s.rowOptions(n, e)
	e.OrderBy = s.orderBy(n.get("order_by"))
	if key := n.get("key"); key.given() {
		e.Key = s.column(key, rowKeyKeys, model.TypeText)
	}
	if f.Type == "" {
		return
	}
	if f.Type != model.TypeList {
		s.refuse(n, "is for a list", "order_by")
	} else if f.Ordered && e.OrderBy == nil && e.Split == "" && s.driver != Cassandra && s.driver != "" && !n.misspells("order_by") {
		s.fail(n.keyAt, "%s is ordered, so its table needs order_by", f.Name)
	}
	if f.Type != model.TypeMap {
		s.refuse(n, "is for a field of type map", "key")
	} else if e.Key == nil && !n.misspells("key") {
		s.fail(n.keyAt, "%s is a map, so its table needs key: the column that holds each row's key", f.Name)
	}
}

func (l *loader) join(n *node) (joins []Join) {
	if n.given() && n.kind != scalarKind && n.kind != brokenKind && len(n.items) == 0 {
		l.fail(n.at, "join needs at least one column")
	}
	items := l.list(n)
	if n.is(mappingKind) {
		items = l.entries(n, "{customer_id: id}")
	}
	for _, item := range items {
		parent, _ := l.text(item)
		join := Join{At: item.keyAt, Column: item.name, Parent: parent}
		if !n.is(mappingKind) {
			join.At, join.Column = item.at, parent
		}
		if strings.Contains(parent, "=") {
			l.fail(item.at, "join takes no SQL; write {this table's column: its parent's}")
		}
		joins = append(joins, join)
	}
	return joins
}

func (l *loader) orderBy(n *node) (columns []string) {
	for _, item := range l.list(n) {
		text, ok := l.text(item)
		if !ok {
			continue
		}
		for part := range strings.SplitSeq(text, ",") {
			m := ordering.FindStringSubmatch(strings.TrimSpace(part))
			if m[1] == "" {
				l.fail(item.at, "order_by lacks a column beside a comma")
			}
			columns = append(columns, strings.TrimSpace(m[1]+" "+strings.ToLower(m[2])))
		}
	}
	return columns
}
