package customers

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"time"
)

// table is a MySQL table. All three have the same shape: the customer's id, two texts and a time.
type table struct {
	name string
	// appendRows appends the values of the customer's rows.
	appendRows func(values []any, c *Customer) []any
}

const columnsPerRow = 4

var tables = []table{
	{"customer_info", func(values []any, c *Customer) []any {
		return append(values, c.ID, c.FirstName, c.LastName, nullableTime(c.Updated))
	}},
	{"phone_info", func(values []any, c *Customer) []any { return appendContacts(values, c.ID, c.Phones) }},
	{"email_info", func(values []any, c *Customer) []any { return appendContacts(values, c.ID, c.Emails) }},
}

const tableNames = "customer_info, phone_info, email_info"

func appendContacts(values []any, id string, contacts []Contact) []any {
	for _, c := range contacts {
		values = append(values, id, c.Kind, c.Value, nullableTime(c.Updated))
	}
	return values
}

func nullableTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return mysqlTime(t)
}

// execer is a database or a transaction.
type execer interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
}

// insert adds the customers' rows in one statement.
func (t table) insert(ctx context.Context, db execer, customers ...Customer) error {
	var values []any
	for i := range customers {
		values = t.appendRows(values, &customers[i])
	}
	if len(values) == 0 {
		return nil
	}
	rows := strings.Repeat(",(?,?,?,?)", len(values)/columnsPerRow)[1:]
	if _, err := db.ExecContext(ctx, "INSERT INTO "+t.name+" VALUES "+rows, values...); err != nil {
		return fmt.Errorf("write %s: %w", t.name, err)
	}
	return nil
}

// HasTables reports whether either side already has a table that loading would replace.
func (s *Stores) HasTables(ctx context.Context) (bool, error) {
	const inMySQL = `SELECT COUNT(*) FROM information_schema.tables
		WHERE table_schema = DATABASE() AND table_name IN ('customer_info', 'phone_info', 'email_info')`
	const inCassandra = `SELECT COUNT(*) FROM system_schema.tables WHERE keyspace_name = ? AND table_name = 'customer_json'`
	var source, target int
	if err := s.MySQL.QueryRowContext(ctx, inMySQL).Scan(&source); err != nil {
		return false, err
	}
	err := s.Cassandra.Query(inCassandra, s.keyspace).WithContext(ctx).Scan(&target)
	return source+target > 0, err
}
