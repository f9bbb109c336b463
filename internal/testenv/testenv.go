// Package testenv gives each test databases of its own on real servers, and drops them when it ends.
//
// The servers are those of scripts/stack, unless CROSSCHECK_TEST_MYSQL, CROSSCHECK_TEST_CASSANDRA
// or CROSSCHECK_TEST_POSTGRES holds another URL. A missing server fails the test.
// Everything here is safe in parallel tests, and in several test processes at once.
package testenv

import (
	"cmp"
	"crypto/rand"
	"net/url"
	"os"
	"strings"
	"testing"
)

// server is one kind of database server, and where to find it.
type server struct {
	name, variable, defaultURL string
}

var (
	mysqlServer     = server{"MySQL", "CROSSCHECK_TEST_MYSQL", "mysql://root@127.0.0.1:13306"}
	cassandraServer = server{"Cassandra", "CROSSCHECK_TEST_CASSANDRA", "cassandra://127.0.0.1:19042"}
	postgresServer  = server{"Postgres", "CROSSCHECK_TEST_POSTGRES", "postgres://postgres@127.0.0.1:15432/postgres?sslmode=disable"}
)

func (s server) url() string {
	return cmp.Or(os.Getenv(s.variable), s.defaultURL)
}

// urlOf returns the server's URL with its database replaced.
func (s server) urlOf(t testing.TB, database string) string {
	t.Helper()
	u, err := url.Parse(s.url())
	if err != nil {
		t.Fatalf("%s does not hold a URL like %s", s.variable, s.defaultURL)
	}
	u.Path = "/" + database
	return u.String()
}

// require ends the test if connecting failed, and says how to get a server.
func (s server) require(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("no %s to test against: start one with `scripts/stack up`, or point %s at one (%v)", s.name, s.variable, err)
	}
}

// freshName returns a database name that no other test has, and that needs no quoting.
func freshName() string {
	return "test_" + strings.ToLower(rand.Text()[:12])
}

// brief shortens a statement for a failure message.
func brief(statement string) string {
	const limit = 500
	if len(statement) > limit {
		return strings.ToValidUTF8(statement[:limit], "") + "..."
	}
	return statement
}
