package cassandra

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv"
	"crosscheck/readers"
)

func TestDescribe(t *testing.T) {
	t.Parallel()
	f := newFixture(t,
		`CREATE TABLE "Mixed" (z int, "select" int, y int, "A""b" int, s text STATIC, odd list<'org.apache.cassandra.db.marshal.LexicalUUIDType'>, PRIMARY KEY ((z, "select"), y, "A""b"))`)
	tables, err := f.store.Tables(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"Mixed"}, tables)
	_, err = f.store.Describe(t.Context(), "it's not there")
	require.ErrorIs(t, err, readers.ErrNoTable)

	key := []string{"z", "select", "y", `A"b`}
	table := f.table("mixed", key...)
	schema := table.Schema
	assert.Equal(t, []any{"Mixed", key, 2}, []any{schema.Name, schema.PrimaryKey, schema.PartitionKey})
	assert.True(t, schema.Unique(key...))
	assert.True(t, schema.Column("s").Type.Static)
	assert.Contains(t, schema.Column("odd").Type.Unsupported, "LexicalUUIDType")
	f.Exec(`INSERT INTO "Mixed" (z, "select", y, "A""b") VALUES (1, 2, 3, 4)`)
	assert.Equal(t, []string{"[1,2,3,4]"}, get(t, f.open(table, 0, 1, 2, 3), address(1, 2, 3, 4)).texts())

	bad := join(f.table("Mixed", "z", `A"b`, "s", "odd"), f.table("Mixed", "y"), "z=s")
	bad.Columns = append(bad.Columns, &readers.Column{SQL: "z + 1"})
	bad.Where, bad.Changed = "z > 0", &readers.Changed{Column: bad.Columns[0]}
	_, err = f.store.Open(t.Context(), &readers.Shape{Root: bad, Address: []int{0, 1, 2}})
	require.ErrorAs(t, err, new(*readers.ShapeError))
	for _, problem := range []string{
		"`where`", "`changed`", "z + 1", "column odd cannot be read", "z (int) cannot join Mixed.s (text)",
		"the join lacks select:", "the key uses s, which is not in the primary key", "the key lacks select, y:",
	} {
		assert.ErrorContains(t, err, problem)
	}
}

func TestSchemaChangesAreRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE item (id int PRIMARY KEY, v int)")
	r := f.open(f.table("item", "id", "v"), 0)
	require.Empty(t, get(t, r, address(1)))
	for _, step := range [][2]string{
		{"ALTER TABLE item DROP v", "Undefined column name v"},
		{"DROP TABLE item", "item"},
		{"CREATE TABLE item (id int PRIMARY KEY, v float)", "no longer of type int"},
	} {
		f.Exec(step[0])
		_, getErr := r.Get(t.Context(), firstIDs(1), false, nil)
		_, _, scanErr := r.Scan(t.Context(), nil, 10, nil)
		for _, err := range []error{getErr, scanErr} {
			assert.ErrorIs(t, err, readers.ErrRefused)
			assert.ErrorContains(t, err, step[1])
		}
	}
}

func TestOpenSaysWhatIsWrong(t *testing.T) {
	t.Parallel()
	good := optionsOf(t, testenv.Cassandra(t))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	closed := listener.Addr().String()
	require.NoError(t, listener.Close())

	type mistake struct {
		make  func(*readers.Options)
		class error
		text  string
	}
	mistakes := []mistake{
		{func(o *readers.Options) { o.Database = "nowhere" }, readers.ErrRefused, `no keyspace "nowhere"`},
		{func(o *readers.Options) { o.LocalDC = "mars" }, readers.ErrRefused, `local_dc is "mars", but the cluster has only `},
		{func(o *readers.Options) { o.Consistency = "ANY" }, readers.ErrRefused, "consistency"},
		{func(o *readers.Options) { o.Hosts = []string{closed} }, readers.ErrUnavailable, closed},
	}
	if good.User != "" {
		mistakes = append(mistakes,
			mistake{func(o *readers.Options) { o.Password = "marker-password" }, readers.ErrRefused, "password"},
			mistake{func(o *readers.Options) { o.User = "" }, readers.ErrRefused, "wants a user"})
	}
	if good.TLS != nil {
		mistakes = append(mistakes,
			mistake{func(o *readers.Options) { o.TLS = &tls.Config{RootCAs: x509.NewCertPool()} }, readers.ErrRefused, "unknown authority"},
			mistake{func(o *readers.Options) { o.TLS = &tls.Config{RootCAs: o.TLS.RootCAs, ServerName: "other"} }, readers.ErrRefused, "not other"},
			mistake{func(o *readers.Options) { o.TLS = nil }, readers.ErrUnavailable, "TLS"})
	} else {
		mistakes = append(mistakes, mistake{func(o *readers.Options) { o.TLS = &tls.Config{} }, readers.ErrRefused, "TLS"})
	}
	for _, m := range mistakes {
		options := good
		m.make(&options)
		_, err := Open(t.Context(), options)
		if assert.ErrorIs(t, err, m.class, m.text) {
			assert.ErrorContains(t, err, m.text)
			assert.NotContains(t, err.Error(), "marker-password")
		}
	}

	good.Hosts, good.Database = append(good.Hosts, closed), strings.ToUpper(good.Database)
	connect(t, good)
}

func TestCancelledCallsFail(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "CREATE TABLE item (id int PRIMARY KEY)")
	f.repeat(100, "INSERT INTO item (id) VALUES (?)", func(i int) []any { return []any{i} })
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := f.open(f.table("item", "id"), 0)
	_, _, err := r.Scan(ctx, nil, 1000, func(*readers.Record) { cancel() })
	assert.ErrorIs(t, err, context.Canceled)
	_, err = r.Get(ctx, firstIDs(100), false, nil)
	assert.ErrorIs(t, err, context.Canceled)
	_, err = Open(ctx, optionsOf(t, f.Keyspace))
	assert.ErrorIs(t, err, context.Canceled)
}

// A guardrail lowers these ceilings, and every read must still be complete.
func TestLoweredCeilings(t *testing.T) {
	t.Parallel()
	const count = 50
	f := newFixture(t, "CREATE TABLE item (id int PRIMARY KEY)")
	f.repeat(count, "INSERT INTO item (id) VALUES (?)", func(i int) []any { return []any{i} })
	s, ok := f.store.(*store)
	require.True(t, ok)
	require.True(t, s.inSize.refused(7) && s.pageSize.refused(4))
	require.False(t, s.inSize.refused(1))

	r := f.open(f.table("item", "id"), 0)
	var found records
	stats, err := r.Get(t.Context(), firstIDs(count), false, found.visit)
	require.NoError(t, err)
	assert.GreaterOrEqual(t, stats.Queries, int64(count/3))
	scanned, _ := sweep(t, r, 1000)
	assert.Len(t, found, count)
	assert.ElementsMatch(t, found.texts(), scanned.texts())
}
