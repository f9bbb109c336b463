// Package mysql reads MySQL 8 and MariaDB 10.11 or later.
package mysql

import (
	"bufio"
	"context"
	"database/sql/driver"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-sql-driver/mysql"

	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/sqldb"
)

// readBuffer spares system calls: the driver itself reads 4 kB at a time.
const readBuffer = 64 << 10

// Open connects to the database that the options name.
func Open(ctx context.Context, options readers.Options) (readers.Store, error) {
	return open(ctx, options, readers.QueryTimeout)
}

// open has the server end any query after the limit, in whole seconds.
func open(ctx context.Context, options readers.Options, limit time.Duration) (readers.Store, error) {
	if len(options.Hosts) != 1 || options.Database == "" {
		return nil, fmt.Errorf("%w: MySQL takes one host and a database", readers.ErrRefused)
	}
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName = "tcp", options.Hosts[0], options.Database
	config.User, config.Passwd = options.User, options.Password
	config.TLS = sqldb.ServerTLS(options.TLS, config.Addr)
	config.Logger = &mysql.NopLogger{}
	config.DialFunc = dial
	d := &dialect{server: "MySQL at " + config.Addr, database: options.Database, settings: fmt.Sprintf(sessionSettings, limit/time.Second)}
	var err error
	if d.connector, err = mysql.NewConnector(config); err != nil {
		return nil, &sqldb.Error{Server: d.server, Class: readers.ErrRefused, Cause: "the connection's settings are not valid"}
	}
	return sqldb.Open(ctx, d, d.server, options.MaxConnections)
}

type dialect struct {
	server, database, settings string
	connector                  driver.Connector
	// generation is 1 before MySQL 8.4 and on MariaDB, 2 from 8.4 on, and 0 until a connection has asked.
	generation atomic.Int64
}

func (d *dialect) Syntax() sqldb.Syntax {
	return sqldb.Syntax{
		Column:      quote,
		Table:       quote,
		Placeholder: func(int) string { return "?" },
		Join:        "STRAIGHT_JOIN",
		Unnest:      d.unnest,
		Apart:       apart,
		IsNull:      " <=> NULL", // IS NULL also finds the zero dates of a NOT NULL column.
		Snapshot:    "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY",
		Now:         "UTC_TIMESTAMP(6)",
		Random:      "RAND()",
	}
}

func quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// sessionSettings overrides every server default that could change or cut a result.
// Of sql_mode it keeps only what decides how the user's SQL is parsed. Each server
// skips the other's versioned comment, so that one round trip serves both.
const sessionSettings = `SET NAMES utf8mb4, time_zone = '+00:00', autocommit = 1, completion_type = 0,
	sql_select_limit = 18446744073709551615, sql_big_selects = 1, sql_auto_is_null = 0,
	group_concat_max_len = 1073741824, lock_wait_timeout = %[1]d,
	sql_mode = CONCAT_WS(',', 'ALLOW_INVALID_DATES',
		IF(FIND_IN_SET('ANSI_QUOTES', @@sql_mode), 'ANSI_QUOTES', NULL),
		IF(FIND_IN_SET('PIPES_AS_CONCAT', @@sql_mode), 'PIPES_AS_CONCAT', NULL),
		IF(FIND_IN_SET('NO_BACKSLASH_ESCAPES', @@sql_mode), 'NO_BACKSLASH_ESCAPES', NULL))
	/*!80000 , max_execution_time = %[1]d000, transaction_read_only = 1, transaction_isolation = 'REPEATABLE-READ',
		sort_buffer_size = 33554432 */
	/*M! , max_statement_time = %[1]d, tx_read_only = 1, tx_isolation = 'REPEATABLE-READ',
		in_predicate_conversion_threshold = 0 */`

func (d *dialect) Connect(ctx context.Context) (sqldb.Conn, error) {
	c, err := d.connect(ctx)
	if err != nil {
		return nil, d.classify(err, sqldb.Connecting)
	}
	if _, err = c.driver.ExecContext(ctx, d.settings, nil); err != nil {
		err = d.classify(err, sqldb.Connecting)
	} else if d.generation.Load() == 0 {
		err = c.queryText(ctx, "SELECT 1 /*!80400 + 1 */", func(cells []model.Value) error {
			d.generation.Store(cells[0].I)
			return nil
		})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// bufferedConn keeps the socket's own methods, by which the driver checks it.
type bufferedConn struct {
	*net.TCPConn
	reader *bufio.Reader
}

func (c *bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if socket, ok := conn.(*net.TCPConn); ok {
		return &bufferedConn{TCPConn: socket, reader: bufio.NewReaderSize(socket, readBuffer)}, nil
	}
	return conn, err
}
