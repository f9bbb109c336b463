// Package postgres reads PostgreSQL. A table's name may start with its schema and a dot.
package postgres

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5/pgconn"

	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// Open connects to the database that the options name.
func Open(ctx context.Context, options readers.Options) (readers.Store, error) {
	if len(options.Hosts) != 1 || options.Database == "" {
		return nil, fmt.Errorf("%w: Postgres takes one host and a database", readers.ErrRefused)
	}
	d := &dialect{server: "Postgres at " + options.Hosts[0]}
	var err error
	if d.config, err = configure(&options); err != nil {
		return nil, &sqldb.Error{Server: d.server, Class: readers.ErrRefused, Cause: "the address, or a PG variable in the environment, is not valid"}
	}
	return sqldb.Open(ctx, d, d.server, options.MaxConnections)
}

// configure overrides what pgconn takes from the environment, which is meant for
// some other server.
func configure(options *readers.Options) (*pgconn.Config, error) {
	host, portText, err := net.SplitHostPort(options.Hosts[0])
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig("host=localhost port=5432 sslmode=disable sslnegotiation=postgres target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	config.Host, config.Port, config.Database, config.Password = host, uint16(port), options.Database, options.Password
	if options.User != "" {
		config.User = options.User
	}
	config.TLSConfig, config.Fallbacks = sqldb.ServerTLS(options.TLS, options.Hosts[0]), nil
	timeout := strconv.FormatInt(readers.QueryTimeout.Milliseconds(), 10)
	config.RuntimeParams = map[string]string{
		"application_name": "crosscheck", "client_encoding": "UTF8", "TimeZone": "UTC", "DateStyle": "ISO, MDY",
		"IntervalStyle": "postgres", "bytea_output": "hex", "extra_float_digits": "3", "jit": "off",
		"default_transaction_read_only": "on", "statement_timeout": timeout, "idle_in_transaction_session_timeout": timeout,
	}
	return config, nil
}

type dialect struct {
	server string
	config *pgconn.Config
	// types holds a *catalogType for each OID that Describe or Types has met. What
	// an OID means does not change.
	types sync.Map
}

func (*dialect) Syntax() sqldb.Syntax {
	return sqldb.Syntax{
		Column:         quote,
		Table:          quoteTable,
		Placeholder:    func(n int) string { return "$" + strconv.Itoa(n) },
		Join:           "JOIN",
		Array:          arrayOf,
		Tuples:         "VALUES ",
		IsNull:         " IS NULL",
		RowComparisons: true,
		Snapshot:       "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
		Now:            "clock_timestamp()",
		Random:         "random()",
	}
}

func quote(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

func quoteTable(name string) string {
	if schema, table, ok := strings.Cut(name, "."); ok {
		return quote(schema) + "." + quote(table)
	}
	return quote(name)
}

func (d *dialect) Connect(ctx context.Context) (sqldb.Conn, error) {
	session, err := pgconn.ConnectConfig(ctx, d.config)
	if err != nil {
		return nil, d.classify(err, sqldb.Connecting)
	}
	return &conn{dialect: d, session: session}, nil
}
