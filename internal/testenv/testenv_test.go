package testenv_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv"
)

func TestMySQL(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("holds any text and zero dates, in UTC", func(t *testing.T) {
		db := testenv.MySQL(t)
		name = db.Name
		db.Exec("CREATE TABLE t (s TEXT, d DATE, ts TIMESTAMP); INSERT INTO t VALUES ('🙂', '0000-00-00', '1970-01-02')")
		var text, date string
		var seconds int
		require.NoError(t, db.DB.QueryRow("SELECT s, d, UNIX_TIMESTAMP(ts) FROM t").Scan(&text, &date, &seconds))
		assert.Equal(t, []any{"🙂", "0000-00-00", 86400}, []any{text, date, seconds})
		t.Log("MariaDB:", db.IsMariaDB())
	})
	var left int
	const count = "SELECT COUNT(*) FROM information_schema.schemata WHERE schema_name = ?"
	require.NoError(t, testenv.MySQL(t).DB.QueryRow(count, name).Scan(&left))
	assert.Zero(t, left, "the database outlived its test")
}

func TestCassandra(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("uses its keyspace", func(t *testing.T) {
		keyspace := testenv.Cassandra(t)
		name = keyspace.Name
		keyspace.Exec("CREATE TABLE t (id int PRIMARY KEY, s text)")
		keyspace.Exec("INSERT INTO t (id, s) VALUES (?, ?)", 1, "🙂")
		var text string
		require.NoError(t, keyspace.Session.Query("SELECT s FROM "+name+".t WHERE id = 1").Scan(&text))
		assert.Equal(t, "🙂", text)
		assert.GreaterOrEqual(t, keyspace.Major(), 4)
	})
	var left int
	const count = "SELECT COUNT(*) FROM system_schema.keyspaces WHERE keyspace_name = ?"
	require.NoError(t, testenv.Cassandra(t).Session.Query(count, name).Scan(&left))
	assert.Zero(t, left, "the keyspace outlived its test")
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	var name string
	t.Run("uses its database", func(t *testing.T) {
		db := testenv.Postgres(t)
		db.Exec("CREATE TABLE t (s text); INSERT INTO t SELECT current_database()")
		require.NoError(t, db.Pool.QueryRow(t.Context(), "SELECT s FROM t").Scan(&name))
		assert.Contains(t, db.URL, "/"+name)
	})
	var left int
	const count = "SELECT COUNT(*) FROM pg_database WHERE datname = $1"
	require.NoError(t, testenv.Postgres(t).Pool.QueryRow(t.Context(), count, name).Scan(&left))
	assert.Zero(t, left, "the database outlived its test")
}
