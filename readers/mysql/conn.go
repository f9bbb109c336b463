package mysql

import (
	"context"
	"crypto/rand"
	"database/sql/driver"
	"errors"
	"io"
	"slices"
	"time"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

const (
	// maxStatements bounds a connection's share of the server's max_prepared_stmt_count.
	maxStatements = 64
	killTimeout   = 2 * time.Second
	killPause     = 5 * time.Millisecond
)

// driverConn and driverStmt are the driver's own types. Using them without
// database/sql saves a copy and a lock for each row.
type driverConn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.QueryerContext
	driver.SessionResetter
}

type driverStmt interface {
	driver.Stmt
	driver.StmtQueryContext
}

var (
	errDriver      = errors.New("the driver lacks an interface that crosscheck needs")
	errPlaceholder = errors.New("it holds a ? outside quotes")
)

type conn struct {
	*dialect
	driver driverConn
	// tag starts every query, so that it can be found in the process list.
	tag string
	// statements is in order of use, the latest last.
	statements []prepared
	arena      model.Arena
}

type prepared struct {
	sql string
	driverStmt
}

func (d *dialect) connect(ctx context.Context) (*conn, error) {
	opened, err := d.connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	raw, ok := opened.(driverConn)
	if !ok {
		return nil, errors.Join(errDriver, opened.Close())
	}
	return &conn{dialect: d, driver: raw, tag: "/* crosscheck " + rand.Text()[:12] + " */ "}, nil
}

func (c *conn) Usable() bool { return c.driver.ResetSession(context.Background()) == nil }

func (c *conn) Close() { _ = c.driver.Close() }

func (c *conn) Exec(ctx context.Context, sql string) error {
	_, err := c.driver.ExecContext(ctx, c.tag+sql, nil)
	return c.failed(ctx, err, sqldb.Executing)
}

// Query always prepares: the text protocol rounds a FLOAT to six digits.
func (c *conn) Query(ctx context.Context, sql string, args []any, row func([]model.Value) error) error {
	rows, err := c.execute(ctx, sql, args, sqldb.Executing)
	if err != nil {
		return err
	}
	return c.stream(ctx, rows, row)
}

// queryText saves the round trip of preparing, for a query that runs once.
func (c *conn) queryText(ctx context.Context, sql string, row func([]model.Value) error) error {
	rows, err := c.driver.QueryContext(ctx, c.tag+sql, nil)
	if err != nil {
		return c.failed(ctx, err, sqldb.Executing)
	}
	return c.stream(ctx, rows, row)
}

func (c *conn) execute(ctx context.Context, sql string, args []any, during sqldb.Phase) (driver.Rows, error) {
	statement, err := c.prepare(ctx, sql)
	if err == nil && statement.NumInput() != len(args) {
		err = errPlaceholder
	}
	if err != nil {
		return nil, c.failed(ctx, err, sqldb.Preparing)
	}
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	rows, err := statement.QueryContext(ctx, named)
	return rows, c.failed(ctx, err, during)
}

func (c *conn) prepare(ctx context.Context, sql string) (driverStmt, error) {
	if i := slices.IndexFunc(c.statements, func(p prepared) bool { return p.sql == sql }); i >= 0 {
		found := c.statements[i]
		c.statements = append(slices.Delete(c.statements, i, i+1), found)
		return found.driverStmt, nil
	}
	if len(c.statements) == maxStatements {
		_ = c.statements[0].Close() // A broken connection shows in the next step.
		c.statements = slices.Delete(c.statements, 0, 1)
	}
	opened, err := c.driver.PrepareContext(ctx, c.tag+sql)
	if err != nil {
		return nil, err
	}
	statement, ok := opened.(driverStmt)
	if !ok {
		return nil, errDriver
	}
	c.statements = append(c.statements, prepared{sql, statement})
	return statement, nil
}

// stream decodes rows by the result's own metadata, which stays right if a table
// is altered during a run.
func (c *conn) stream(ctx context.Context, rows driver.Rows, row func([]model.Value) error) error {
	defer func() { _ = rows.Close() }() // By then the rows are read, or the connection is closed.
	types := resultTypes(rows)
	cells := make([]model.Value, len(types))
	for next := rowReader(rows, types, &c.arena, cells); ; {
		c.arena.Reset()
		// The driver gives a bare io.EOF only for the server's end-of-rows packet.
		if err := next(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.failed(ctx, err, sqldb.Executing)
		}
		if err := row(cells); err != nil {
			c.abort(ctx)
			return err
		}
	}
}

func (c *conn) Types(ctx context.Context, expressions []string, from string) ([]readers.Type, error) {
	rows, err := c.execute(ctx, selectFrom(expressions, from), nil, sqldb.Preparing)
	if err != nil {
		return nil, err
	}
	types := resultTypes(rows)
	if err := c.stream(ctx, rows, func([]model.Value) error { return nil }); err != nil || len(types) != len(expressions) {
		return types, err
	}
	return types, c.findCollations(ctx, types, expressions, from)
}

// findCollations asks for what a result's metadata hides. MAX makes a row of none.
func (c *conn) findCollations(ctx context.Context, types []readers.Type, expressions []string, from string) error {
	var texts []*readers.Type
	var questions []string
	for i := range types {
		if types[i].Kind == model.Text {
			texts, questions = append(texts, &types[i]), append(questions, "COLLATION(MAX("+expressions[i]+"))")
		}
	}
	if len(texts) == 0 {
		return nil
	}
	return c.queryText(ctx, selectFrom(questions, from), func(cells []model.Value) error {
		for i, t := range texts {
			t.Collation = collation(string(cells[i].B))
		}
		return nil
	})
}

// failed classifies a statement's error, if any, and stops a cancelled statement.
func (c *conn) failed(ctx context.Context, err error, during sqldb.Phase) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		c.abort(ctx)
		return ctx.Err()
	default:
		return c.classify(err, during)
	}
}

// abort ends the connection and its query, which the server would otherwise go on
// with. It finds the query by its tag: after a restart, or behind a load balancer,
// the connection's number may be a stranger's. If this fails, the session's time
// limit still ends the query.
func (c *conn) abort(ctx context.Context) {
	c.Close()
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), killTimeout)
	defer cancel()
	killer, err := c.connect(ctx)
	if err != nil {
		return
	}
	defer killer.Close()
	for id := killer.running(ctx, c.tag); id != ""; id = killer.running(ctx, c.tag) {
		_, _ = killer.driver.ExecContext(ctx, "KILL QUERY "+id, nil) // It fails if the query has just ended.
		time.Sleep(killPause)
	}
}

// running returns the number of the connection that runs a query with the tag, if any.
func (c *conn) running(ctx context.Context, tag string) string {
	rows, err := c.driver.QueryContext(ctx, "SELECT CAST(ID AS CHAR) FROM information_schema.PROCESSLIST WHERE INFO LIKE '"+tag+"%'", nil)
	if err != nil {
		return ""
	}
	defer func() { _ = rows.Close() }()
	row := make([]driver.Value, 1)
	if rows.Next(row) != nil {
		return ""
	}
	id, _ := row[0].([]byte)
	return string(id)
}
