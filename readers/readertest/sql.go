package readertest

import (
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv/dial"
	"crosscheck/model"
	"crosscheck/readers"
)

// Options returns the options for a test database's URL.
func Options(t testing.TB, databaseURL string) readers.Options {
	t.Helper()
	u, err := url.Parse(databaseURL)
	require.NoError(t, err)
	password, _ := u.User.Password()
	options := readers.Options{
		Hosts: []string{u.Host}, Database: strings.TrimPrefix(u.Path, "/"), User: u.User.Username(), Password: password, MaxConnections: 4,
	}
	u.Scheme = "mysql" // Only the MySQL settings carry the tests' TLS as a plain tls.Config.
	config, err := dial.MySQL(u.String())
	require.NoError(t, err)
	if options.TLS = config.TLS; options.TLS != nil {
		options.TLS.ServerName = ""
	}
	return options
}

// CreateSQL returns a Harness.Create for a SQL store, given its names for the
// kinds of column and the spelling of its nth placeholder.
func CreateSQL(exec func(query string, args ...any), types map[model.Kind]string, placeholder func(n int) string) func(*testing.T, *Table) {
	return func(_ *testing.T, table *Table) {
		var columns, rows []string
		for _, column := range table.Columns {
			columns = append(columns, column.Name+" "+types[column.Kind])
		}
		exec("CREATE TABLE " + table.Name + " (" + strings.Join(columns, ", ") + ", PRIMARY KEY (" + strings.Join(table.Key, ", ") + "))")
		var args []any
		for _, row := range table.Rows {
			marks := make([]string, len(row))
			for i, cell := range row {
				args = append(args, cell)
				marks[i] = placeholder(len(args))
			}
			rows = append(rows, "("+strings.Join(marks, ", ")+")")
		}
		if len(rows) > 0 {
			exec("INSERT INTO "+table.Name+" VALUES "+strings.Join(rows, ", "), args...)
		}
	}
}
