package readertest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/readers"
)

// Server is an empty SQL database, with a user of its own who has no grants yet.
type Server struct {
	Options readers.Options
	Exec    func(query string, args ...any)
	// Grant and Revoke give and take the user's SELECT on a table.
	Grant, Revoke func(table string)
	// Sessions counts the user's connections, and Running those with a query.
	Sessions, Running func() int
	// Kill ends the user's connections from the server's side.
	Kill func()
	// Sleep is SQL that waits for the seconds in the column delay. Quoting fails with
	// a message that quotes the column secret. Timeout is 1 in a session that is
	// read-only and has its time limit.
	Sleep, Quoting, Timeout string
}

type opener = func(context.Context, readers.Options) (readers.Store, error)

// guarded is a Server with a table, and a store that may only select from it.
type guarded struct {
	Server
	open  opener
	store readers.Store
}

// RunSafety checks that a SQL store is gentle on its server, and fails clearly.
func RunSafety(t *testing.T, open opener, create func(*testing.T) Server) {
	for name, check := range map[string]func(*testing.T, *guarded){
		"cancel": cancelKills, "close": closeKills, "broken stream": brokenStream, "connections": boundsConnections,
		"session": limitsSession, "row error": withholdsValues, "grant": refusesWithoutGrant, "connect": failsToConnect,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			g := &guarded{Server: create(t), open: open}
			g.Exec("CREATE TABLE item (id int PRIMARY KEY, delay float, secret varchar(20)); CREATE TABLE other (id int);" +
				"INSERT INTO item VALUES (1, 0.02, 'marker-value'), (2, 25, 'marker-value')")
			g.Grant("item")
			g.Grant("other")
			g.Options.MaxConnections = 2
			var err error
			g.store, err = open(t.Context(), g.Options)
			require.NoError(t, err)
			defer g.store.Close()
			check(t, g)
		})
	}
}

func (g *guarded) reader(t *testing.T, columns ...string) readers.Reader {
	return Open(t, g.store, Select(t, g.store, "item", append([]string{"id"}, columns...)...), 1)
}

// stall starts a read that hangs after its first rows, and waits until it runs.
func (g *guarded) stall(ctx context.Context, t *testing.T) <-chan error {
	reader, done := g.reader(t, "(REPEAT('x', 200000))", g.Sleep), make(chan error, 1)
	go func() {
		_, err := reader.Get(ctx, Addresses(1, 2), false, func(*readers.Record) { t.Error("a failed read visited a record") })
		done <- err
	}()
	require.Eventually(t, func() bool { return g.Running() > 0 }, 10*time.Second, 10*time.Millisecond)
	time.Sleep(100 * time.Millisecond)
	return done
}

func cancelKills(t *testing.T, g *guarded) {
	ctx, cancel := context.WithCancel(t.Context())
	done := g.stall(ctx, t)
	cancel()
	require.ErrorIs(t, <-done, context.Canceled)
	assert.Zero(t, g.Running())
	assert.Equal(t, []string{"(1)"}, Get(t, g.reader(t), Addresses(1), false))
}

func closeKills(t *testing.T, g *guarded) {
	done := g.stall(t.Context(), t)
	g.store.Close()
	assert.Zero(t, g.Running())
	require.Error(t, <-done)
	assert.Eventually(t, func() bool { return g.Sessions() == 0 }, 5*time.Second, 10*time.Millisecond)
}

func brokenStream(t *testing.T, g *guarded) {
	done := g.stall(t.Context(), t)
	g.Kill()
	require.ErrorIs(t, <-done, readers.ErrUnavailable)

	reader := g.reader(t)
	g.Kill()
	time.Sleep(1100 * time.Millisecond)
	assert.Equal(t, []string{"(1)"}, Get(t, reader, Addresses(1), false), "a dead idle connection is replaced")
}

func boundsConnections(t *testing.T, g *guarded) {
	root := Select(t, g.store, "item", "id", g.Sleep)
	Join(root, Select(t, g.store, "other", "id"), "id", "id")
	reader := Open(t, g.store, root, 1)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() {
			_, err := reader.Get(t.Context(), Addresses(1), i%2 == 0, func(*readers.Record) {})
			assert.NoError(t, err)
		})
	}
	group.Wait()
	assert.Equal(t, 2, g.Sessions())
	assert.Eventually(t, func() bool { return g.Running() == 0 }, 5*time.Second, 10*time.Millisecond)
}

func limitsSession(t *testing.T, g *guarded) {
	assert.Equal(t, []string{"(1 1)"}, Get(t, g.reader(t, g.Timeout), Addresses(1), false))
}

func withholdsValues(t *testing.T, g *guarded) {
	_, err := g.reader(t, g.Quoting).Get(t.Context(), Addresses(1), true, func(*readers.Record) {})
	require.ErrorContains(t, err, g.Options.Hosts[0])
	assert.NotContains(t, err.Error(), "marker")
	for _, class := range []error{readers.ErrUnavailable, readers.ErrTimeout, readers.ErrRefused} {
		assert.NotErrorIs(t, err, class)
	}
}

func refusesWithoutGrant(t *testing.T, g *guarded) {
	reader := g.reader(t)
	g.Revoke("item")
	_, _, err := reader.Scan(t.Context(), nil, 10, func(*readers.Record) {})
	require.ErrorIs(t, err, readers.ErrRefused)
	assert.ErrorContains(t, err, "item")
}

func failsToConnect(t *testing.T, g *guarded) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for name, c := range map[string]struct {
		change func(*readers.Options)
		want   error
	}{
		"user":        {func(o *readers.Options) { o.User += "x" }, readers.ErrRefused},
		"database":    {func(o *readers.Options) { o.Database += "x" }, readers.ErrRefused},
		"certificate": {func(o *readers.Options) { o.TLS = &tls.Config{RootCAs: x509.NewCertPool()} }, readers.ErrRefused},
		"hang-up":     {func(o *readers.Options) { o.Hosts = []string{listener.Addr().String()} }, readers.ErrUnavailable},
	} {
		options := g.Options
		c.change(&options)
		_, err := g.open(t.Context(), options)
		require.ErrorIs(t, err, c.want, name)
		assert.ErrorContains(t, err, options.Hosts[0], name)
		assert.NotRegexp(t, "marker|\n", err.Error(), name)
	}
}
