package data

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/gocql/gocql"
	"golang.org/x/sync/errgroup"

	"crosscheck/examples/customers"
)

// column is a column on both sides, and a field of the same name.
type column struct {
	name            string
	model, sql, cql string
	value           func(row int) any
	// copied is Cassandra's value, if that is not the same.
	copied func(row int) any
}

// label ends every table, and is where a difference is planted.
var label = textColumn("label", -1)

// table is a table on both sides. Its first key column is Cassandra's partition key.
type table struct {
	name         string
	key, columns []column
	// perBatch keeps a batch under the sizes at which Cassandra logs a warning.
	perBatch int
	rows     int
	drift    func(row int) (kind string)
}

func (t table) all() []column { return slices.Concat(t.key, t.columns, []column{label}) }

func columnName(c column) string  { return c.name }
func inMySQL(c column) string     { return c.name + " " + c.sql }
func inCassandra(c column) string { return c.name + " " + c.cql }

func (t table) create(declare func(column) string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s))", t.name, list(t.all(), declare), list(t.key, columnName))
}

func (t table) insert(rows int) string {
	marks := ",(" + list(t.all(), func(column) string { return "?" }) + ")"
	return fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", t.name, list(t.all(), columnName), strings.Repeat(marks, rows)[1:])
}

func (t table) sourceRow(row int) (values []any) {
	for _, c := range t.all() {
		values = append(values, c.value(row))
	}
	return values
}

func (t table) targetRow(row int) []any {
	values := t.sourceRow(row)
	for n, c := range t.columns {
		if c.copied != nil {
			values[len(t.key)+n] = c.copied(row)
		}
	}
	if t.drift(row) == customers.Different {
		values[len(values)-1] = "stale"
	}
	return values
}

func (t table) loadMySQL(ctx context.Context, db *sql.DB) error {
	perInsert := 50 * t.perBatch
	for first := 0; first < t.rows; first += perInsert {
		var values []any
		for row := first; row < min(first+perInsert, t.rows); row++ {
			if t.drift(row) != customers.Extra {
				values = append(values, t.sourceRow(row)...)
			}
		}
		if _, err := db.ExecContext(ctx, t.insert(len(values)/len(t.all())), values...); err != nil {
			return err
		}
	}
	_, err := db.ExecContext(ctx, "ANALYZE TABLE "+t.name)
	return err
}

func (t table) loadCassandra(ctx context.Context, session *gocql.Session) error {
	insert := t.insert(1)
	writers, writing := errgroup.WithContext(ctx)
	writers.SetLimit(32)
	for first := 0; first < t.rows && writing.Err() == nil; first += t.perBatch {
		writers.Go(func() error {
			batch := session.NewBatch(gocql.UnloggedBatch).WithContext(writing)
			for row := first; row < min(first+t.perBatch, t.rows); row++ {
				if t.drift(row) != customers.Missing {
					batch.Query(insert, t.targetRow(row)...)
				}
			}
			return session.ExecuteBatch(batch)
		})
	}
	if err := writers.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
