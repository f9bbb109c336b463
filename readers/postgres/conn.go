package postgres

import (
	"context"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

const (
	cancelTimeout = 2 * time.Second
	// checkAfter spares a busy connection the check, which takes a millisecond.
	checkAfter = time.Second
)

type conn struct {
	*dialect
	session *pgconn.PgConn
	used    time.Time
	arena   model.Arena
}

func (c *conn) Usable() bool {
	if c.session.IsClosed() {
		return false
	}
	//nolint:staticcheck // Ping, which replaces it, costs a round trip.
	return c.used.IsZero() || time.Since(c.used) < checkAfter || c.session.CheckConn() == nil
}

func (c *conn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	_ = c.session.Close(ctx)
}

func (c *conn) Exec(ctx context.Context, sql string) error {
	return c.Query(ctx, sql, nil, func([]model.Value) error { return nil })
}

// Query uses the unnamed statement. It takes one round trip even the first time,
// and is planned for the bounds that it is given. Postgres's text is exact.
func (c *conn) Query(ctx context.Context, sql string, args []any, row func([]model.Value) error) error {
	parameters := make([][]byte, len(args))
	for i, arg := range args {
		parameters[i], _ = arg.([]byte)
	}
	running, abort := context.WithCancel(ctx)
	defer abort()
	result := c.session.ExecParams(running, sql, parameters, nil, nil, nil)
	stopped := c.stream(result, row)
	if stopped != nil {
		abort()
	}
	_, err := result.Close()
	if err = c.ended(ctx, err, sqldb.Executing); stopped != nil {
		return stopped
	}
	return err
}

func (c *conn) stream(result *pgconn.ResultReader, row func([]model.Value) error) error {
	types := c.fieldTypes(result.FieldDescriptions())
	cells := make([]model.Value, len(types))
	for result.NextRow() {
		c.arena.Reset()
		for i, text := range result.Values() {
			cells[i] = decode(&c.arena, &types[i], text)
		}
		if err := row(cells); err != nil {
			return err
		}
	}
	return nil
}

func (c *conn) Types(ctx context.Context, expressions []string, from string) ([]readers.Type, error) {
	statement, err := c.session.Prepare(ctx, "", "SELECT "+strings.Join(expressions, ", ")+" FROM "+from, nil)
	if err = c.ended(ctx, err, sqldb.Preparing); err != nil {
		return nil, err
	}
	if len(statement.ParamOIDs) > 0 {
		return nil, &sqldb.Error{Server: c.server, Class: readers.ErrRefused, Cause: "it holds a placeholder", Statement: true}
	}
	oids := make([]uint32, len(statement.Fields))
	for i, field := range statement.Fields {
		oids[i] = field.DataTypeOID
	}
	if err := c.learnTypes(ctx, oids); err != nil {
		return nil, err
	}
	return c.fieldTypes(statement.Fields), nil
}

// ended classifies a statement's error, if any. When pgconn gives up a connection,
// it cancels the query in the background: this waits for the server to let go.
func (c *conn) ended(ctx context.Context, err error, during sqldb.Phase) error {
	c.used = time.Now()
	if err == nil {
		return nil
	}
	if c.session.IsClosed() {
		select {
		case <-c.session.CleanupDone():
		case <-time.After(cancelTimeout):
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return c.classify(err, during)
}
