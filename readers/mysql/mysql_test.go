package mysql_test

import (
	"testing"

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
