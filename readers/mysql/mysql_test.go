package mysql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv"
	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/mysql"
	"crosscheck/readers/readertest"
)

func open(t testing.TB, options readers.Options) readers.Store {
	t.Helper()
	store, err := mysql.Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(store.Close)
	return store
}

// setUp returns a new database, after running some statements in it, and a store on it.
func setUp(t testing.TB, statements string) (*testenv.MySQLDB, readers.Store) {
	t.Helper()
	db := testenv.MySQL(t)
	db.Exec(statements)
	return db, open(t, readertest.Options(t, db.URL))
}

func TestConformance(t *testing.T) {
	t.Parallel()
	for name, connections := range map[string]int{"one connection": 1, "several": 4} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			db := testenv.MySQL(t)
			options := readertest.Options(t, db.URL)
			options.MaxConnections = connections
			types := map[model.Kind]string{model.Int: "BIGINT", model.Text: "VARCHAR(200) COLLATE utf8mb4_0900_bin", model.Bytes: "VARBINARY(200)"}
			if db.IsMariaDB() {
				types[model.Text] = "VARCHAR(200) COLLATE utf8mb4_nopad_bin"
			}
			readertest.Run(t, readertest.Harness{
				Store: open(t, options), Create: readertest.CreateSQL(db.Exec, types, func(int) string { return "?" }),
			})
		})
	}
}

func TestSQLContract(t *testing.T) {
	t.Parallel()
	db, store := setUp(t, "SELECT 1")
	readertest.RunSQL(t, readertest.SQL{
		Store: store, Caseless: "VARCHAR(20) COLLATE utf8mb4_general_ci", Exact: "VARCHAR(20) COLLATE utf8mb4_bin", Timestamp: "TIMESTAMP(6) NULL",
		// The session is in UTC, and MariaDB takes no offset in a literal.
		Exec: func(query string, args ...any) { db.Exec(strings.ReplaceAll(query, "+00:00", ""), args...) },
	})
}

// withUser returns a database, and the options of a new user who has no grants.
func withUser(t *testing.T) (*testenv.MySQLDB, readers.Options) {
	db := testenv.MySQL(t)
	options := readertest.Options(t, db.URL)
	options.User, options.Password = db.Name, "marker-password"
	db.Exec("CREATE USER " + options.User + " IDENTIFIED BY 'marker-password'")
	t.Cleanup(func() { db.Exec("DROP USER " + options.User) })
	return db, options
}

func TestSafety(t *testing.T) {
	t.Parallel()
	readertest.RunSafety(t, mysql.Open, func(t *testing.T) readertest.Server {
		db, options := withUser(t)
		sessions := func(condition string) []string {
			var ids string
			query := "SELECT COALESCE(GROUP_CONCAT(ID SEPARATOR ' '), '') FROM information_schema.PROCESSLIST WHERE USER = ? AND " + condition
			assert.NoError(t, db.DB.QueryRow(query, options.User).Scan(&ids))
			return strings.Fields(ids)
		}
		server := readertest.Server{
			Options: options, Exec: db.Exec,
			Grant:    func(table string) { db.Exec("GRANT SELECT ON " + table + " TO " + options.User) },
			Revoke:   func(table string) { db.Exec("REVOKE SELECT ON " + table + " FROM " + options.User) },
			Sessions: func() int { return len(sessions("TRUE")) },
			// A statement stays listed for a moment after its reply, as the one that looks for a killed query does.
			Running: func() int { return len(sessions("INFO LIKE '/* crosscheck %'")) },
			Kill: func() {
				for _, id := range sessions("TRUE") {
					_, _ = db.DB.Exec("KILL " + id) // It may have gone by itself.
				}
			},
			Sleep:   "(SLEEP(delay))",
			Quoting: "(UUID_TO_BIN(secret))",
			Timeout: "(@@max_execution_time = 30000 AND @@transaction_read_only)",
		}
		if db.IsMariaDB() {
			server.Quoting, server.Timeout = "(SELECT secret FROM item)", "(@@max_statement_time = 30 AND @@tx_read_only)"
		}
		return server
	})
}

func TestWrongPassword(t *testing.T) {
	t.Parallel()
	_, options := withUser(t)
	options.Password = "marker-wrong"
	_, err := mysql.Open(t.Context(), options)
	require.ErrorIs(t, err, readers.ErrRefused)
	assert.ErrorContains(t, err, "Access denied")
	assert.NotContains(t, err.Error(), "marker")
}

// The server gives up after it has sent the first row.
func TestServerTimeoutIsNotTheEnd(t *testing.T) {
	t.Parallel()
	db, _ := setUp(t, "CREATE TABLE item (id INT PRIMARY KEY); INSERT INTO item VALUES (1), (2)")
	store, err := mysql.OpenImpatient(t.Context(), readertest.Options(t, db.URL))
	require.NoError(t, err)
	defer store.Close()
	reader := readertest.Open(t, store, readertest.Select(t, store, "item", "id", "(REPEAT('x', 200000))", "(SLEEP(id * 9 - 9))"), 1)
	_, _, err = reader.Scan(t.Context(), nil, 10, func(*readers.Record) {})
	assert.ErrorIs(t, err, readers.ErrTimeout)
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	_, store := setUp(t, "CREATE TABLE Owner (a INT, b INT, PRIMARY KEY (b, a)); CREATE TABLE Twin (x INT); CREATE TABLE tWin (y INT);"+
		"CREATE TABLE `it``'em` (`se``lect` INT NOT NULL, a INT, b INT, code VARCHAR(9) COLLATE latin1_bin, UNIQUE by_id (`se``lect`),"+
		"UNIQUE by_owner (b, a), FULLTEXT (code), FOREIGN KEY (b, a) REFERENCES Owner (b, a)); INSERT INTO `it``'em` (`se``lect`) VALUES (1), (2)")
	item := readertest.Select(t, store, "it`'em", "se`lect")
	assert.Equal(t, []readers.Index{
		{Name: "by_id", Columns: []string{"se`lect"}, Unique: true, NotNull: true}, {Name: "by_owner", Columns: []string{"b", "a"}, Unique: true},
	}, item.Schema.Indexes)
	assert.Equal(t, []readers.ForeignKey{{Columns: []string{"b", "a"}, Table: "Owner", References: []string{"b", "a"}}}, item.Schema.ForeignKeys)
	assert.Equal(t, readers.Type{Name: "varchar(9)", Kind: model.Text, Length: 9, Collation: "latin1_bin"}, item.Schema.Column("code").Type)
	assert.Equal(t, []string{"(1)", "(2)"}, readertest.Scan(t, readertest.Open(t, store, item, 1), 1))

	assert.Equal(t, "Owner", readertest.Select(t, store, "OWNER").Schema.Name)
	assert.Len(t, readertest.Select(t, store, "tWin", "y").Schema.Columns, 1)
	for _, name := range []string{"twin", "😀", ""} {
		_, err := store.Describe(t.Context(), name)
		assert.ErrorIs(t, err, readers.ErrNoTable, name)
	}
}
