package testenv

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv/dial"
)

// MySQLDB is one test's own MySQL database.
type MySQLDB struct {
	// URL is like mysql://root@127.0.0.1:13306/NAME.
	URL  string
	Name string
	// DB speaks utf8mb4 in UTC, takes several statements at once, and accepts zero dates.
	DB *sql.DB

	t testing.TB
}

// MySQL creates an empty database, and drops it when the test ends.
func MySQL(t testing.TB) *MySQLDB {
	t.Helper()
	name := freshName()
	admin := openMySQL(t, mysqlServer.urlOf(t, ""))
	admin.SetMaxIdleConns(0)
	_, err := admin.Exec("CREATE DATABASE " + name + " CHARACTER SET utf8mb4")
	require.NoError(t, err)
	t.Cleanup(func() {
		// The timeout turns a transaction that the test left open into a failure, not a hang.
		_, err := admin.Exec("SET lock_wait_timeout = 60; DROP DATABASE IF EXISTS " + name)
		assert.NoError(t, err, "drop the MySQL database %s", name)
	})
	url := mysqlServer.urlOf(t, name)
	return &MySQLDB{URL: url, Name: name, DB: openMySQL(t, url), t: t}
}

// Exec runs one or more statements, and fails the test on an error.
func (m *MySQLDB) Exec(query string, args ...any) {
	m.t.Helper()
	_, err := m.DB.Exec(query, args...)
	require.NoError(m.t, err, "MySQL: %s", brief(query))
}

// IsMariaDB reports whether the server is MariaDB.
func (m *MySQLDB) IsMariaDB() bool {
	m.t.Helper()
	var version string
	require.NoError(m.t, m.DB.QueryRow("SELECT VERSION()").Scan(&version))
	return strings.Contains(version, "MariaDB")
}

func openMySQL(t testing.TB, url string) *sql.DB {
	t.Helper()
	config, err := dial.MySQL(url)
	mysqlServer.require(t, err)
	connector, err := mysql.NewConnector(config)
	mysqlServer.require(t, err)
	db := sql.OpenDB(connector)
	t.Cleanup(func() { _ = db.Close() }) // It fails if the test has restarted the server.
	mysqlServer.require(t, db.Ping())
	return db
}
