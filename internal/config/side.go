package config

import (
	"slices"
	"strings"

	"crosscheck/model"
)

var (
	sideKeys   = slices.Concat([]string{"connection", "table", "changed", "where", "zone", "scope", "map", "locate", "ttl", "fold", "records", "optional"}, fileKeys, listingKeys)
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
	s := sideLoader{loader: l, isSource: n.name == "source", key: m.Key}
	side.Connection, s.driver = l.connectionOf(n, drivers)
	entity := m.Entity()
	if len(m.Key) == 0 { // The model is broken, and no name in a map can be judged.
		entity = &model.Field{}
	}

	side.At = n.at
	s.origins(n, &side)
	s.rowOptions(n, &side.Entry)
	side.Zone, _ = l.zone(n.get("zone"))
	side.Scope = l.scope(n.get("scope"))
	side.Map = s.fieldMap(n.get("map"), entity)
	if s.isSource {
		l.refuse(n, "is only for the target", "locate", "ttl")
		side.Fold = s.fold(n.get("fold"), entity)
	} else {
		l.refuse(n, "is only for the source", "fold")
		side.Locate = l.locate(n.get("locate"), entity)
		side.TTL = l.ttl(n.get("ttl"), entity)
	}
	return side
}

func (l *loader) connectionOf(n *node, drivers map[string]string) (name, driver string) {
	if n.get("file") != nil {
		l.refuse(n, "cannot go with file", "connection", "table")
		return Files, File
	}
	connection := l.require(n, "connection")
	name, named := l.text(connection)
	driver, declared := drivers[name]
	if named && !declared {
		l.fail(connection.at, "%s", unknown("connection", name, sortedKeys(drivers)))
	}
	return name, driver
}

// origins reads where a side's entities are: in a table, a file or a listing.
func (s sideLoader) origins(n *node, side *Side) {
	key := "table"
	switch {
	case s.driver == File:
		key, side.Feed = "file", s.fileFeed(n)
	case s.driver == HTTP, s.driver == "" && n.get("path") != nil:
		key, side.Feed = "path", s.listing(n)
	default:
		s.refuse(n, "is only for a file or an HTTP source", slices.Concat([]string{"records", "optional"}, fileKeys, listingKeys)...)
	}
	if origin := s.require(n, key); origin != nil {
		side.At = origin.at
		side.Table, _ = s.text(origin)
	}
	if side.Feed != nil {
		side.Table, _, _ = strings.Cut(side.Table, "?") // A query may hold a secret.
		if !s.isSource {
			s.fail(side.At, "a file or an HTTP listing can only be the source")
		}
	}
}

func (s sideLoader) staged() bool { return s.driver == File || s.driver == HTTP }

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
