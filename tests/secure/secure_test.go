//go:build secure

// Package secure_test runs against servers that demand passwords and TLS. Run it with make test-secure.
package secure_test

import (
	"crypto/rand"
	"encoding/hex"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/internal/testenv/dial"
)

const (
	// marker starts every password, and every planted masked value.
	marker = "MARKER"
	// phone starts each of the example's phone numbers, which are masked.
	phone = "+1555"
)

var data = customers.Dataset{Count: 500, Seed: 1, Drift: 0.3}

// login is how the product reaches one server.
type login struct{ url, password, tls string }

// secured has a user on each server: one that may only SELECT on the two sides, and no superuser on the store.
type secured struct {
	*checktest.Rig
	user   string
	logins map[string]login
}

func newSecured(t *testing.T) *secured {
	t.Parallel()
	ca := os.Getenv(dial.CAVariable)
	require.NotEmpty(t, ca, "run this with make test-secure")
	s := &secured{Rig: checktest.New(t), user: "u" + strings.ToLower(rand.Text()[:10]), logins: map[string]login{}}
	require.NoError(t, data.Load(t.Context(), s.MySQL.URL, s.Cassandra.URL))
	password := marker + " p@ss:/#%&=" + rand.Text()
	for name, server := range map[string]string{"crm": s.MySQL.URL, "profiles": s.Cassandra.URL, "store": s.Postgres.URL} {
		u, err := url.Parse(server)
		require.NoError(t, err)
		u.User, u.RawQuery = nil, ""
		s.logins[name] = login{u.String(), password, fmt.Sprintf("{ca: %q}", ca)}
	}
	spell := strings.NewReplacer("$user", s.user, "$password", "'"+password+"'").Replace
	s.MySQL.Exec(spell("CREATE USER $user IDENTIFIED BY $password REQUIRE SSL; GRANT SELECT ON " + s.MySQL.Name + ".* TO $user"))
	s.Cassandra.Exec(spell("CREATE ROLE $user WITH PASSWORD = $password AND LOGIN = true"))
	s.Cassandra.Exec(spell("GRANT SELECT ON TABLE customer_json TO $user"))
	s.Postgres.Exec(spell("CREATE ROLE $user LOGIN PASSWORD $password; CREATE SCHEMA crosscheck AUTHORIZATION $user"))
	t.Cleanup(func() {
		s.MySQL.Exec(spell("DROP USER $user"))
		s.Cassandra.Exec(spell("DROP ROLE $user"))
		s.Postgres.Exec(spell("DROP OWNED BY $user CASCADE; DROP ROLE $user"))
	})
	s.configure("", nil)
	return s
}

// configure writes the config, with one login changed.
func (s *secured) configure(changed string, change func(*login)) {
	spell := func(name string) string {
		l := s.logins[name]
		if name == changed {
			change(&l)
		}
		return fmt.Sprintf("%s: {url: %q, user: %s, password: %q, tls: %s}\n", name, l.url, s.user, l.password, l.tls)
	}
	_, checks, _ := strings.Cut(s.CustomersConfig("settle: 10s", "settle: 100ms"), "\nchecks:")
	s.WriteConfig(spell("store") + "connections:\n  " + spell("crm") + "  " + spell("profiles") + "checks:" + checks)
}

func assertNoSecret(t *testing.T, where, text string) {
	t.Helper()
	for _, secret := range []string{marker, phone} {
		for _, spelling := range []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret))} {
			assert.False(t, strings.Contains(text, spelling), "%s holds %s", where, spelling)
		}
	}
}

func TestSelectOnlyUsersCheckOverTLSAndNoSecretShows(t *testing.T) {
	s := newSecured(t)
	s.RequirePlanted(data, s.CLI(1, "run", "customer", "--from", "2026-01-20", "--json").Run())
	s.RequirePlanted(data, s.CLI(1, "run", "customer", "--json").Run())

	// Masked values in an unpaired element, in a broken document, and where another type belongs.
	keys := []string{customers.ID(1), customers.ID(2), customers.ID(3)}
	for i, document := range []string{
		`{"phones": [{"phoneType": "NEW", "phoneNumber": "MARKER"}, {"phoneType": "HOME", "phoneNumber": "MARKER"}]}`,
		`{"phones": [{"phoneNumber": MARKER`,
		`{"phones": [{"phoneType": "HOME", "phoneNumber": {"MARKER": "MARKER"}}, "MARKER"]}`,
	} {
		s.Cassandra.Exec("UPDATE customer_json SET customer_json = ? WHERE customer_id = ?", document, keys[i])
	}
	for _, command := range []string{
		"run customer", "validate", "status", "status 1", "report", "report customer", "export customer", "export customer --format csv",
		"explain customer " + keys[0], "explain customer " + keys[1], "explain customer " + keys[2],
	} {
		for _, format := range []string{"", " --json"} {
			p := s.Spawn(strings.Fields(command + format)...)
			if code := p.Wait(); !strings.Contains(command+format, "csv --json") {
				assert.Less(t, code, 2, "%s: %s", command+format, &p.Stderr)
			}
			assertNoSecret(t, command+format, p.Stdout.String()+p.Stderr.String())
		}
	}
	s.browse(t)

	// A run that stops while it settles leaves its plan and its suspects in the store.
	waiting := s.Spawn("run", "customer", "--settle", "1h")
	s.AwaitSQL("SELECT FROM crosscheck.chunk WHERE kind = 'settle' AND done_at IS NULL")
	waiting.Kill()
	require.Positive(t, s.Count("crosscheck.discrepancy WHERE field = 'phones.number'"))
	for _, table := range checktest.Column[string](s.Rig, "SELECT table_name::text FROM information_schema.tables WHERE table_schema = 'crosscheck'") {
		assertNoSecret(t, table, strings.Join(checktest.Column[string](s.Rig, "SELECT t::text FROM crosscheck."+table+" t"), "\n"))
	}
}

// browse looks for secrets in the replies and the log of a server.
func (s *secured) browse(t *testing.T) {
	server, address := s.Spawn("serve", "--listen", "127.0.0.1:0"), regexp.MustCompile(`http://127\.0\.0\.1:\d+`)
	s.Await("the server", func() bool { return server.Ended() || address.MatchString(server.Stderr.String()) })
	base := address.FindString(server.Stderr.String())
	require.NotEmpty(t, base, server.Stderr.String())
	for _, route := range []string{
		"POST /api/checks/customer/runs?wait=true", "GET /api/runs", "GET /api/runs/1", "GET /api/checks",
		"GET /api/checks/customer/discrepancies?limit=1000", "GET /metrics", "GET /healthz", "GET /readyz", "GET /",
	} {
		method, path, _ := strings.Cut(route, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, base+path, nil)
		require.NoError(t, err)
		reply, err := http.DefaultClient.Do(request)
		require.NoError(t, err)
		body, err := io.ReadAll(reply.Body)
		require.NoError(t, err)
		require.NoError(t, reply.Body.Close())
		assert.Equal(t, http.StatusOK, reply.StatusCode, "%s: %s", route, body)
		assertNoSecret(t, route, fmt.Sprint(reply.Header, string(body)))
	}
	server.Signal(syscall.SIGTERM)
	require.Equal(t, 0, server.Wait())
	assertNoSecret(t, "the server's log", server.Stdout.String()+server.Stderr.String())
}

func TestAWrongPasswordOrAuthorityIsRefusedInOneLine(t *testing.T) {
	s := newSecured(t)
	stranger := httptest.NewTLSServer(nil) // Only for its certificate.
	stranger.Close()
	wrongCA := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(wrongCA, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw}), 0o600))

	for name := range s.logins {
		for _, c := range []struct {
			change func(*login)
			want   string
		}{
			{func(l *login) { l.password = marker + "wrong" }, `password`},
			{func(l *login) { l.tls = fmt.Sprintf("{ca: %q}", wrongCA) }, `certificate signed by unknown authority`},
			{func(l *login) { l.tls = "on" }, `certificate`},
			{func(l *login) { l.tls = "off" }, `(?i)TLS|encryption|insecure|denied`},
		} {
			s.configure(name, c.change)
			p := s.CLI(2, "run", "customer")
			t.Log(strings.TrimSpace(p.Stderr.String()))
			assert.Regexp(t, `^crosscheck: .*`+name+`.*\n$`, p.Stderr.String())
			assert.Regexp(t, c.want, p.Stderr.String())
			assertNoSecret(t, name, p.Stdout.String()+p.Stderr.String())
		}
	}
	s.configure("", nil)
	require.Equal(t, store.Completed, s.CLI(1, "run", "customer", "--json").Run().Status)
	require.Equal(t, 1, s.Count("crosscheck.run"))
}

// The config is only loaded: nothing connects to these hosts.
func TestTLSIsTheDefaultBeyondLoopback(t *testing.T) {
	file := filepath.Join(t.TempDir(), "crosscheck.yaml")
	t.Setenv("CUSTOMERS_MYSQL", "mysql://db.invalid/crm")
	t.Setenv("CUSTOMERS_CASSANDRA", "cassandra://db.invalid/crm")
	t.Setenv("CROSSCHECK_STORE", "postgres://db.invalid/store")
	require.NoError(t, os.WriteFile(file, []byte(customers.Config), 0o600))
	cfg, err := config.Load(file)
	require.NoError(t, err)
	require.Contains(t, cfg.Store.URL, "sslmode=verify-full")
	for _, name := range []string{"crm", "profiles"} {
		require.NotNil(t, cfg.Connections[name].TLS, name)
		require.False(t, cfg.Connections[name].TLS.InsecureSkipVerify, name)
	}
}

func TestReportUsersCannotReadTheMaskingSecret(t *testing.T) {
	s := newSecured(t)
	s.CLI(0, "status")
	tx, err := s.Postgres.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // It takes the role away again.
	_, err = tx.Exec(t.Context(), strings.ReplaceAll(`CREATE ROLE $r; GRANT USAGE ON SCHEMA crosscheck TO $r;
		GRANT SELECT ON ALL TABLES IN SCHEMA crosscheck TO $r; SET LOCAL ROLE $r`, "$r", s.user+"_reports"))
	require.NoError(t, err)
	var visible int
	require.NoError(t, tx.QueryRow(t.Context(), "SELECT count(*) FROM crosscheck.secret").Scan(&visible))
	require.Zero(t, visible)
	require.Equal(t, 1, s.Count("crosscheck.secret"))
}
