package advise

import (
	"maps"
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// schemas warns of what the indexes and change columns of a SQL side lack.
func (s *side) schemas() {
	if s.connection.Driver == config.Cassandra {
		return
	}
	s.key()
	if s.which == model.Source && !s.HasChanged() {
		s.warn(s.At, "", "no table has `changed`, so only sweeps can check %s", s.check.Name)
	}
	s.table(s.shape.Root, &s.Entry)
}

func (s *side) key() {
	root := s.shape.Root
	var columns []string
	for _, i := range s.shape.Address {
		if root.Columns[i].SQL != "" {
			s.warn(s.At, "", "the key of %s is computed by sql, so a read by key scans the table, unless that expression has an index", root.Schema.Name)
			return
		}
		columns = append(columns, root.Columns[i].Name)
	}
	if !root.Schema.Indexed(columns...) {
		s.warn(s.At, s.index(root.Schema, columns), "%s has no index on its key (%s), so each read by key scans the table", root.Schema.Name, list(columns))
	}
	if !root.Schema.Unique(columns...) && !s.shape.Grouped {
		s.warn(s.At, "", "nothing keeps the key (%s) unique in %s; an entity with several rows is reported as invalid", list(columns), root.Schema.Name)
	}
}

func (s *side) table(t *readers.Table, e *config.Entry) {
	name := t.Schema.Name
	switch changed := t.Changed; {
	case changed == nil && s.HasChanged():
		s.warn(e.At, "", "%s has no `changed`, so only sweeps see a change to it", name)
	case changed == nil || e.Changed == nil:
	case changed.Column.SQL != "":
		s.warn(e.Changed.At, "", "the change time of %s is computed by sql, so each window scans the table, unless that expression has an index", name)
	case !t.Schema.Indexed(changed.Column.Name):
		s.warn(e.Changed.At, s.index(t.Schema, []string{changed.Column.Name}), "%s.%s has no index, so each window scans the table", name, changed.Column.Name)
	}
	s.joins(t, e)
}

func (s *side) joins(parent *readers.Table, e *config.Entry) {
	for _, field := range slices.Sorted(maps.Keys(e.Map)) {
		inner := e.Map[field]
		t := joined(parent, inner)
		if t == nil {
			s.joins(parent, inner)
			continue
		}
		var own, parents []string
		for _, j := range t.Join {
			own, parents = append(own, j.Column), append(parents, j.Parent)
		}
		if !t.Schema.Indexed(own...) {
			s.warn(inner.At, s.index(t.Schema, own), "%s has no index on its join (%s), so each read scans the table", t.Schema.Name, list(own))
		}
		if inner.HasChanged() && !parent.Schema.Indexed(parents...) {
			s.warn(inner.At, s.index(parent.Schema, parents), "%s has no index on (%s), so tracing a change in %s back to it scans the table",
				parent.Schema.Name, list(parents), t.Schema.Name)
		}
		s.table(t, inner)
	}
}

// index returns the statement that indexes some columns without blocking writes.
func (s *side) index(schema *readers.Schema, columns []string) string {
	mark := map[bool]string{true: `"`, false: "`"}[s.connection.Driver == config.Postgres]
	quote := func(name string) string { return mark + strings.ReplaceAll(name, mark, mark+mark) + mark }
	parts := make([]string, len(columns))
	for i, name := range columns {
		parts[i] = quote(name)
		if t := schema.Column(name).Type; mark == "`" && needsPrefix(&t) {
			parts[i] += "(191)"
		}
	}
	if s.connection.Driver == config.Postgres {
		return "CREATE INDEX CONCURRENTLY ON " + strings.Replace(quote(schema.Name), ".", `"."`, 1) + " (" + list(parts) + ");"
	}
	return "ALTER TABLE " + quote(schema.Name) + " ADD INDEX (" + list(parts) + ");"
}

// needsPrefix reports whether MySQL can index only the start of a column.
func needsPrefix(t *readers.Type) bool {
	const longestKey = 768 // In characters of four bytes.
	return strings.HasSuffix(t.Name, "text") || strings.HasSuffix(t.Name, "blob") || t.Length > longestKey
}

func list(names []string) string { return strings.Join(names, ", ") }
