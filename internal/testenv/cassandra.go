package testenv

import (
	"strconv"
	"strings"
	"testing"

	"github.com/gocql/gocql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/testenv/dial"
)

// Keyspace is one test's own Cassandra keyspace.
type Keyspace struct {
	// URL is like cassandra://127.0.0.1:19042/NAME.
	URL  string
	Name string
	// Session uses the keyspace, at QUORUM.
	Session *gocql.Session

	t testing.TB
}

// Cassandra creates an empty keyspace, and drops it when the test ends.
// On a cluster it has up to three replicas.
func Cassandra(t testing.TB) *Keyspace {
	t.Helper()
	name := freshName()
	admin := openCassandra(t, cassandraServer.urlOf(t, ""))
	require.NoError(t, dial.CreateKeyspace(t.Context(), admin, name))
	admin.Close()
	t.Cleanup(func() {
		admin := openCassandra(t, cassandraServer.urlOf(t, "")) // The test may have restarted the server.
		assert.NoError(t, admin.Query("DROP KEYSPACE IF EXISTS "+name).Exec(), "drop the keyspace %s", name)
	})
	url := cassandraServer.urlOf(t, name)
	return &Keyspace{URL: url, Name: name, Session: openCassandra(t, url), t: t}
}

// Exec runs one statement, and fails the test on an error.
func (k *Keyspace) Exec(query string, args ...any) {
	k.t.Helper()
	require.NoError(k.t, k.Session.Query(query, args...).Exec(), "Cassandra: %s", brief(query))
}

// Major returns the server's major version, such as 5.
func (k *Keyspace) Major() int {
	k.t.Helper()
	var version string
	require.NoError(k.t, k.Session.Query("SELECT release_version FROM system.local").Scan(&version))
	first, _, _ := strings.Cut(version, ".")
	major, err := strconv.Atoi(first)
	require.NoError(k.t, err, "Cassandra's version is %q", version)
	return major
}

func openCassandra(t testing.TB, url string) *gocql.Session {
	t.Helper()
	cluster, err := dial.Cassandra(url)
	cassandraServer.require(t, err)
	session, err := cluster.CreateSession()
	cassandraServer.require(t, err)
	t.Cleanup(session.Close)
	return session
}
