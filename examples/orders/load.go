package orders

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"crosscheck/examples/customers"
)

const (
	ordersPerInsert  = 1000
	cassandraWriters = 32
)

// Load creates the example's tables on both sides and fills them. It fails if they
// exist, unless replace is set. It creates the database and the keyspace if they are absent.
func (d Dataset) Load(ctx context.Context, mysqlURL, cassandraURL string, replace bool) error {
	if err := d.Validate(); err != nil {
		return err
	}
	stores, err := customers.Connect(ctx, mysqlURL, cassandraURL)
	if err != nil {
		return err
	}
	defer stores.Close()
	if err := createTables(ctx, stores, replace); err != nil {
		return fmt.Errorf("create the tables: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.loadMySQL(ctx, stores) })
	group.Go(func() error { return d.loadCassandra(ctx, stores) })
	return group.Wait()
}

func createTables(ctx context.Context, s *customers.Stores, replace bool) error {
	sql, cql := mysqlSchema, strings.TrimSuffix(strings.TrimSpace(cassandraSchema), ";")
	if replace {
		sql = "DROP TABLE IF EXISTS order_line, orders, product;\n" + sql
		cql = "DROP TABLE IF EXISTS orders_by_customer; DROP TYPE IF EXISTS order_line;\n" + cql
	}
	_, err := s.MySQL.ExecContext(ctx, sql)
	for statement := range strings.SplitSeq(cql, ";") {
		if err == nil {
			err = s.Cassandra.Query(statement).WithContext(ctx).Exec()
		}
	}
	return err
}

func (d Dataset) loadMySQL(ctx context.Context, s *customers.Stores) error {
	var catalog [][]any
	for id := range products {
		catalog = append(catalog, []any{id, productName(id)})
	}
	err := insert(ctx, s, "product", catalog)
	for first := 0; err == nil && first < d.Count; first += ordersPerInsert {
		var orders, lines [][]any
		for i := first; i < min(first+ordersPerInsert, d.Count); i++ {
			o := d.order(i)
			if o.fault == extraRow {
				continue
			}
			orders = append(orders, []any{o.id, o.customer, o.placed, strings.ToUpper(o.status[:1]), units(o.cents), o.updated})
			for _, l := range o.lines {
				lines = append(lines, []any{o.id, l.Number, l.product, l.Quantity, units(l.Cents), l.updated})
			}
		}
		err = errors.Join(insert(ctx, s, "orders", orders), insert(ctx, s, "order_line", lines))
	}
	if err == nil {
		_, err = s.MySQL.ExecContext(ctx, "ANALYZE TABLE product, orders, order_line")
	}
	return err
}

func units(cents int64) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }

func insert(ctx context.Context, s *customers.Stores, table string, rows [][]any) error {
	if len(rows) == 0 {
		return nil
	}
	var values []any
	for _, row := range rows {
		values = append(values, row...)
	}
	tuples := strings.Repeat(",(?"+strings.Repeat(",?", len(rows[0])-1)+")", len(rows))
	if _, err := s.MySQL.ExecContext(ctx, "INSERT INTO "+table+" VALUES "+tuples[1:], values...); err != nil {
		return fmt.Errorf("write %s: %w", table, err)
	}
	return nil
}

func (d Dataset) loadCassandra(ctx context.Context, s *customers.Stores) error {
	const statement = `INSERT INTO orders_by_customer (customer_id, month, order_id, placed_at, status, total_cents, lines)
		VALUES (?, ?, ?, ?, ?, ?, ?)`
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(cassandraWriters)
	for i := 0; i < d.Count && writing.Err() == nil; i++ {
		for _, o := range d.order(i).copies() {
			query := s.Cassandra.Query(statement, o.customer, o.month, o.id, o.placed.Truncate(time.Millisecond), o.status, o.cents, o.lines)
			group.Go(query.WithContext(writing).Exec)
		}
	}
	if err := group.Wait(); err != nil {
		return fmt.Errorf("write orders_by_customer: %w", err)
	}
	return ctx.Err()
}
