package cassandra

import (
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/gocql/gocql"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv"
	"crosscheck/model"
	"crosscheck/readers"
	"crosscheck/readers/readertest"
)

// fixture is an empty keyspace, and a store that reads it.
type fixture struct {
	*testenv.Keyspace
	t     testing.TB
	store readers.Store
}

func newFixture(t testing.TB, schema ...string) *fixture {
	t.Helper()
	keyspace := testenv.Cassandra(t)
	for _, statement := range schema {
		keyspace.Exec(statement)
	}
	return &fixture{keyspace, t, connect(t, optionsOf(t, keyspace))}
}

func optionsOf(t testing.TB, keyspace *testenv.Keyspace) readers.Options {
	t.Helper()
	u, err := url.Parse(keyspace.URL)
	require.NoError(t, err)
	options := readers.Options{Hosts: []string{u.Host}, Database: keyspace.Name, User: u.User.Username(), MaxConnections: 4}
	options.Password, _ = u.User.Password()
	if file := os.Getenv("CROSSCHECK_TEST_CA"); file != "" {
		pem, err := os.ReadFile(file)
		require.NoError(t, err)
		options.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
		require.True(t, options.TLS.RootCAs.AppendCertsFromPEM(pem))
	}
	return options
}

func connect(t testing.TB, options readers.Options) readers.Store {
	t.Helper()
	s, err := Open(t.Context(), options)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

// table describes a table, and chooses columns of it.
func (f *fixture) table(name string, columns ...string) *readers.Table {
	f.t.Helper()
	return readertest.Select(f.t, f.store, name, columns...)
}

// join adds a child, and returns the parent. Each pair is "column=parent's column".
func join(parent, child *readers.Table, pairs ...string) *readers.Table {
	for _, pair := range pairs {
		column, other, _ := strings.Cut(pair, "=")
		child.Join = append(child.Join, readers.Join{Column: column, Parent: other})
	}
	parent.Children = append(parent.Children, child)
	return parent
}

func (f *fixture) open(root *readers.Table, address ...int) readers.Reader {
	f.t.Helper()
	r, err := f.store.Open(f.t.Context(), &readers.Shape{Root: root, Address: address})
	require.NoError(f.t, err)
	return r
}

// repeat runs a statement n times, in batches.
func (f *fixture) repeat(n int, statement string, args func(i int) []any) {
	f.t.Helper()
	const perBatch = 100
	for start := 0; start < n; start += perBatch {
		batch := f.Session.NewBatch(gocql.UnloggedBatch)
		for i := start; i < min(n, start+perBatch); i++ {
			batch.Query(statement, args(i)...)
		}
		require.NoError(f.t, f.Session.ExecuteBatch(batch))
	}
}

func address(values ...any) []model.Value { return readertest.Values(values...) }

func number(text string) model.Value { return model.Value{Kind: model.Number, B: []byte(text)} }

func firstIDs(n int) [][]model.Value {
	addresses := make([][]model.Value, n)
	for i := range addresses {
		addresses[i] = address(i)
	}
	return addresses
}

// records keeps copies of what it visits.
type records []readers.Record

func (r *records) visit(record *readers.Record) {
	kept := *record
	kept.Row = new(model.Arena).Clone(record.Row)
	*r = append(*r, kept)
}

func (r records) texts() []string {
	texts := make([]string, len(r))
	for i := range r {
		texts[i] = r[i].Row.String()
	}
	return texts
}

func get(t testing.TB, r readers.Reader, addresses ...[]model.Value) (found records) {
	t.Helper()
	_, err := r.Get(t.Context(), addresses, false, found.visit)
	require.NoError(t, err)
	return found
}

// sweep scans every part, and returns the most records that one call visited, too.
func sweep(t testing.TB, r readers.Reader, size int, parts ...readers.Part) (found records, most int) {
	t.Helper()
	if parts == nil {
		parts = []readers.Part{nil}
	}
	for len(parts) > 0 {
		before := len(found)
		rest, _, err := r.Scan(t.Context(), parts[0], size, found.visit)
		require.NoError(t, err)
		parts, most = append(parts[1:], rest...), max(most, len(found)-before)
	}
	return found, most
}
