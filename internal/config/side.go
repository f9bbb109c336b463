package config

import (
	"slices"

	"crosscheck/model"
)

var (
	sideKeys   = []string{"connection", "table", "changed", "where", "zone", "scope", "map", "locate", "ttl"}
	locateKeys = []string{"from", "template", "values", "scale", "format", "zone"}
	ttlKeys    = []string{"after", "since"}
)

// sideLoader reads the entries of one side, whose rules depend on its role and its database.
type sideLoader struct {
	*loader
	isSource bool
	driver   string // Empty if it is unknown.
	key      []*model.Field
}

func (l *loader) side(n *node, m *model.Model, drivers map[string]string) (side Side) {
	if !l.section(n, sideKeys) {
		return side
	}
	connection := l.require(n, "connection")
	name, named := l.text(connection)
	driver, declared := drivers[name]
	if named && !declared {
		l.fail(connection.at, "%s", unknown("connection", name, sortedKeys(drivers)))
	}
	s := sideLoader{loader: l, isSource: n.name == "source", driver: driver, key: m.Key}
	entity := m.Entity()
	if len(m.Key) == 0 { // The model is broken, and no name in a map can be judged.
		entity = &model.Field{}
	}

	side.Connection, side.At = name, n.at
	if table := l.require(n, "table"); table != nil {
		side.At = table.at
		side.Table, _ = l.text(table)
	}
	s.rowOptions(n, &side.Entry)
	side.Zone, _ = l.zone(n.get("zone"))
	side.Scope = l.scope(n.get("scope"))
	side.Map = s.fieldMap(n.get("map"), entity)
	if s.isSource {
		l.refuse(n, "is only for the target", "locate", "ttl")
	} else {
		side.Locate = l.locate(n.get("locate"), entity)
		side.TTL = l.ttl(n.get("ttl"), entity)
	}
	return side
}

func (l *loader) scope(n *node) (scopes []Scope) {
	for _, column := range l.entries(n, "{tenant_id: 7}") {
		scope := Scope{At: column.keyAt, Column: column.name}
		items := l.list(column)
		if len(items) == 0 || slices.ContainsFunc(items, func(item *node) bool { return !item.given() }) {
			l.fail(column.keyAt, "the scope of %s needs a value or a list of values, and null is none", column.name)
		}
		for _, item := range items {
			if value, ok := l.exact(item); ok {
				scope.Values = append(scope.Values, value)
			}
		}
		scopes = append(scopes, scope)
	}
	return scopes
}

func (l *loader) locate(n *node, entity *model.Field) (columns []Locate) {
	for _, column := range l.entries(n, "{owner_id: owner}") {
		from := column
		if column.is(mappingKind) {
			l.section(column, locateKeys)
			from = l.require(column, "from")
		}
		if f := l.scalarField(from, entity); f != nil {
			entry := Entry{At: column.at, From: f.Name, Conversions: l.conversions(column, f)}
			columns = append(columns, Locate{Entry: entry, Column: column.name})
		}
	}
	return columns
}

func (l *loader) ttl(n *node, entity *model.Field) *TTL {
	if !l.section(n, ttlKeys) {
		return nil
	}
	ttl := &TTL{After: l.positiveDuration(l.require(n, "after"), 0)}
	since := l.require(n, "since")
	if f := l.scalarField(since, entity); f != nil {
		if ttl.Since = f.Name; !dated(f.Type) {
			l.fail(since.at, "since needs a timestamp or date field, and %q is of type %s", f.Name, f.Type)
		}
	}
	return ttl
}

func dated(t model.Type) bool { return t == model.TypeTimestamp || t == model.TypeDate }
