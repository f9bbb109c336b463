package cassandra

import (
	"bytes"
	"slices"
	"strings"

	"github.com/gocql/gocql"

	"crosscheck/readers"
)

// column is a selected column.
type column struct {
	name string
	*codec
}

func (c column) isTuple() bool { return c.wire == gocql.TypeTuple }

// source is a table as it is selected. Its first columns are a prefix of the primary
// key, by which rows are found. Rows that agree on those form a group.
type source struct {
	schema  *readers.Schema
	table   string // Qualified and quoted.
	columns []column
	key     int
	// marker is the position of a clustering column, which is null in the row that
	// stands for a partition with only static cells. It is zero if none can occur.
	marker int
	// writeTimes follow the columns when a call wants versions.
	writeTimes []string
	sizes      sizer
}

func (s *store) newSource(schema *readers.Schema, key int) *source {
	src := &source{schema: schema, table: identifier(s.keyspace) + "." + identifier(schema.Name), key: key}
	for _, name := range schema.PrimaryKey[:key] {
		src.position(name)
	}
	if slices.ContainsFunc(schema.Columns, func(c readers.Column) bool { return c.Type.Static }) {
		src.marker = src.position(schema.PrimaryKey[schema.PartitionKey])
	}
	return src
}

// position selects a column of the schema, unless it is selected already.
func (s *source) position(name string) int {
	stored := s.schema.Column(name)
	if i := slices.IndexFunc(s.columns, func(c column) bool { return c.name == stored.Name }); i >= 0 {
		return i
	}
	s.columns = append(s.columns, column{stored.Name, newCodec(&stored.Type)})
	return len(s.columns) - 1
}

// selectWriteTimes asks for every write time that CQL tells. That of a collection
// or UDT that is not frozen came with Cassandra 5.0.
func (s *source) selectWriteTimes(ofMultiCell bool) {
	for _, c := range s.columns {
		switch {
		case slices.Contains(s.schema.PrimaryKey, c.name) || c.wire == gocql.TypeCounter:
		case !c.multiCell():
			s.writeTimes = append(s.writeTimes, "WRITETIME("+identifier(c.name)+")")
		case ofMultiCell:
			s.writeTimes = append(s.writeTimes, "MAXWRITETIME("+identifier(c.name)+")")
		}
	}
}

// singleRow reports whether a key finds one row at most.
func (s *source) singleRow() bool { return s.key == len(s.schema.PrimaryKey) }

// clustered reports whether a partition may hold several groups.
func (s *source) clustered() bool { return s.key > s.schema.PartitionKey }

func (s *source) staticOnly(row []cell) bool { return s.marker > 0 && row[s.marker] == nil }

// sameKey compares as the server does: partitions by bytes, and rows by value.
func (s *source) sameKey(a, b []cell) bool {
	for i, c := range s.columns[:s.key] {
		if i < s.schema.PartitionKey && !bytes.Equal(a[i], b[i]) || !c.same(a[i], b[i]) {
			return false
		}
	}
	return true
}

func (s *source) token(row []cell) int64 { return tokenOf(partitionKey(row[:s.schema.PartitionKey])) }

func names(columns []column) string {
	quoted := make([]string, len(columns))
	for i, c := range columns {
		quoted[i] = identifier(c.name)
	}
	return strings.Join(quoted, ", ")
}

// selection returns a request for the columns that meet a condition.
func (s *source) selection(columns []column, extra []string, condition string) request {
	list := strings.Join(append([]string{names(columns)}, extra...), ", ")
	return request{
		cql:     "SELECT " + list + " FROM " + s.table + " WHERE " + condition,
		columns: columns,
		width:   len(columns) + len(extra),
	}
}

func (s *source) tokenCQL() string { return "token(" + names(s.columns[:s.schema.PartitionKey]) + ")" }

// inRange returns a request for the columns of the rows in a span.
func (s *source) inRange(columns []column, r span) request {
	req := s.selection(columns, nil, s.tokenCQL()+" > ? AND "+s.tokenCQL()+" <= ?")
	req.args, req.token = []any{r.Lo, r.Hi}, r.Lo+1
	return req
}

// byKey returns a request, still without arguments, for keys that differ in their last column.
func (s *source) byKey(versions bool) request {
	conditions := make([]string, s.key)
	for i, c := range s.columns[:s.key] {
		conditions[i] = identifier(c.name) + " = ?"
		if s.takesList(i) {
			conditions[i] = identifier(c.name) + " IN ?"
		}
	}
	var extra []string
	if versions {
		extra = s.writeTimes
	}
	return s.selection(s.columns, extra, strings.Join(conditions, " AND "))
}

// takesList reports whether a key column is bound as a list. The driver can bind a
// tuple in no other way.
func (s *source) takesList(i int) bool { return i == s.key-1 || s.columns[i].isTuple() }
