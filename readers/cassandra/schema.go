package cassandra

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

// unprepared starts a statement that runs once. The driver spends a round trip on
// preparing whatever begins with SELECT.
const unprepared = "/**/ "

// catalog scans each row of a system table into dest, and calls visit.
func (s *store) catalog(ctx context.Context, cql string, visit func(), dest ...any) error {
	limited, cancel := context.WithTimeout(ctx, readers.QueryTimeout)
	defer cancel()
	// Without paging, no guardrail on the page size applies.
	iter := s.session.Query(unprepared + cql).WithContext(limited).Consistency(gocql.One).PageSize(0).Iter()
	for iter.Scan(dest...) {
		visit()
	}
	return s.finish(ctx, iter, false)
}

func (s *store) inKeyspace(table string) string {
	return " FROM system_schema." + table + " WHERE keyspace_name = " + literal(s.keyspace)
}

func (s *store) Tables(ctx context.Context) ([]string, error) {
	var (
		name  string
		names []string
	)
	for _, cql := range []string{"SELECT table_name" + s.inKeyspace("tables"), "SELECT view_name" + s.inKeyspace("views")} {
		if err := s.catalog(ctx, cql, func() { names = append(names, name) }, &name); err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	return names, nil
}

func (s *store) Describe(ctx context.Context, table string) (*readers.Schema, error) {
	table, columns, err := s.findTable(ctx, table)
	if err != nil {
		return nil, err
	}
	var types userTypes
	if slices.ContainsFunc(columns, func(c storedColumn) bool { return unsupported(types.parse(c.cqlType)) != "" }) {
		if types, err = s.userTypes(ctx); err != nil {
			return nil, err
		}
	}
	schema := &readers.Schema{Name: table}
	for _, c := range columns {
		column := readers.Column{Name: c.name, Type: *types.parse(c.cqlType)}
		column.Type.Static = c.kind == "static"
		schema.Columns = append(schema.Columns, column)
		if c.rank() <= clusteringRank {
			schema.PrimaryKey = append(schema.PrimaryKey, c.name)
		}
		if c.rank() == partitionRank {
			schema.PartitionKey++
		}
	}
	schema.Indexes = []readers.Index{{Name: "PRIMARY", Columns: schema.PrimaryKey, Unique: true}}
	return schema, nil
}

func (s *store) findTable(ctx context.Context, wanted string) (string, []storedColumn, error) {
	columns, err := s.columns(ctx, wanted)
	if err != nil || len(columns) > 0 {
		return wanted, columns, err
	}
	names, err := s.Tables(ctx)
	if err != nil {
		return "", nil, err
	}
	name, ok := resolve(wanted, names)
	if ok {
		if columns, err = s.columns(ctx, name); err != nil || len(columns) > 0 {
			return name, columns, err
		}
	}
	return "", nil, fmt.Errorf("%w: %s.%s", readers.ErrNoTable, s.keyspace, wanted)
}

type storedColumn struct {
	name, kind, cqlType string
	position            int
}

const (
	partitionRank = iota
	clusteringRank
	otherRank
)

func (c storedColumn) rank() int {
	switch c.kind {
	case "partition_key":
		return partitionRank
	case "clustering":
		return clusteringRank
	default:
		return otherRank
	}
}

// columns returns the primary key's columns in order, then the others by name.
func (s *store) columns(ctx context.Context, table string) ([]storedColumn, error) {
	var (
		c       storedColumn
		columns []storedColumn
	)
	cql := "SELECT column_name, kind, type, position" + s.inKeyspace("columns") + " AND table_name = " + literal(table)
	err := s.catalog(ctx, cql, func() {
		if c.cqlType != "empty" { // A hidden column of COMPACT STORAGE.
			columns = append(columns, c)
		}
	}, &c.name, &c.kind, &c.cqlType, &c.position)
	slices.SortStableFunc(columns, func(a, b storedColumn) int {
		return cmp.Or(cmp.Compare(a.rank(), b.rank()), cmp.Compare(a.position, b.position))
	})
	return columns, err
}

func (s *store) userTypes(ctx context.Context) (userTypes, error) {
	var (
		name  string
		udt   userType
		types = userTypes{}
	)
	err := s.catalog(ctx, "SELECT type_name, field_names, field_types"+s.inKeyspace("types"),
		func() { types[name] = udt }, &name, &udt.names, &udt.types)
	return types, err
}
