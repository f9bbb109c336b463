package config

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withConnection adds the connection "x", whose keys are separated by " | ".
func withConnection(t *testing.T, keys string) string {
	t.Helper()
	return edit(t, "checks:", "  x:\n    "+strings.ReplaceAll(keys, " | ", "\n    ")+"\nchecks:")
}

func TestConnections(t *testing.T) {
	for _, tc := range []struct {
		reason, keys, identity, user, password string
		tls                                    bool
	}{
		{"loopback is plain", "url: mysql://127.0.0.1/crm", "mysql://localhost:3306/crm", "", "", false},
		{"so is IPv6 loopback, in a bare URL", "postgresql://[::1]:6432/crm/", "postgres://localhost:6432/crm", "", "", false},
		{"elsewhere is TLS", "url: MySQL://u:p%2F@ss@DB.example/crm", "mysql://db.example:3306/crm", "u", "p/@ss", true},
		{"a name that only starts like loopback", "url: mysql://localhost.example/crm", "mysql://localhost.example:3306/crm", "", "", true},
		{"unless it is off", "url: mysql://db.example/crm | tls: OFF", "mysql://db.example:3306/crm", "", "", false},
		{"or off in the URL", "url: jdbc:mysql://db.example/crm?useSSL=false&user=u", "mysql://db.example:3306/crm", "u", "", false},
		{"on for loopback", "url: mysql://localhost/crm | tls: on", "mysql://localhost:3306/crm", "", "", true},
		{"one far host is enough", "url: cassandra://localhost,b.example:9142/crm", "cassandra://localhost:9142/crm", "", "", true},
		{"hosts alone", "url: cassandra:///crm | hosts: a.example, b.example", "cassandra://a.example:9042/crm", "", "", true},
		{"the keys beside the URL win", "url: mysql://a:b@localhost/crm | user: c | password: ' d'", "mysql://localhost:3306/crm", "c", " d", false},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			c := parse(t, withConnection(t, tc.keys)).Connections["x"]
			assert.Equal(t, []any{tc.identity, tc.user, tc.password, tc.tls}, []any{c.Identity(), c.User, c.Password, c.TLS != nil})
		})
	}
}

func TestRefusalsHoldNoPassword(t *testing.T) {
	for _, tc := range []struct{ reason, keys, want string }{
		{"a Go DSN", "url: u:hunter2@tcp(localhost)/crm", "write it as SCHEME://"},
		{"an unknown scheme", "url: mysq://u:hunter2@localhost/crm", `did you mean "mysql"?`},
		{"a slash in the password", "url: mysql://u:12/hunter2@localhost/crm", "percent-encoded"},
		{"a question mark", "url: mysql://u:12?hunter2@localhost/crm", "percent-encoded"},
		{"a hash", "url: mysql://u:12#hunter2@localhost/crm", "percent-encoded"},
		{"a percent sign", "url: mysql://u:%hunter2@localhost/crm", "percent-encoded"},
		{"a forgotten host", "url: mysql://u:hunter2/crm", "a host must be"},
		{"no database", "url: mysql://u:hunter2@localhost", "needs a database"},
		{"two MySQL hosts", "url: mysql://u:hunter2@a,b/crm", "only Cassandra"},
		{"a parameter", "url: mysql://u:hunter2@localhost/crm?charset=latin1", `"charset" is not supported`},
		{"TLS that verifies nothing", "url: postgres://u:hunter2@localhost/crm?sslmode=require", "sslmode is not supported"},
		{"an ampersand in a parameter", "url: mysql://localhost/crm?password=a&hunter2", "not supported"},
		{"the same, from a variable", "url: ${URL_WITH_PASSWORD}", "not supported"},
		{"read as an alias", "url: mysql://localhost/crm | password: *hunter2", "in quotes"},
		{"read as an anchor", "url: mysql://localhost/crm | password: &hunter2", "in quotes"},
		{"read as a tag", "url: mysql://localhost/crm | password: !hunter2", "in quotes"},
		{"read as a mapping", "url: mysql://localhost/crm | password: {hunter2}", "in quotes"},
		{"read as a variable", "url: mysql://localhost/crm | password: a${hunter2", "write a variable as"},
		{"no space after the colon", "{url: 'mysql://localhost/crm', password:hunter2}", `did you mean "password"?`},
		{"cut at a comma", "{url: 'mysql://localhost/crm', password: a,hunter2}", "holds a comma"},
		{"a key in place of its file", "url: mysql://localhost/crm | tls: {key: '-----BEGIN hunter2'}", "must name a PEM file"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			t.Setenv("URL_WITH_PASSWORD", "mysql://localhost/crm?password=a&hunter2")
			message := problemsOf(t, withConnection(t, tc.keys)).Error()
			assert.Contains(t, message, tc.want)
			assert.NotContains(t, message, "hunter2")
		})
	}
}

func TestStoreURL(t *testing.T) {
	t.Setenv("PGHOST", "")
	for _, tc := range []struct{ reason, store, want, problem string }{
		{reason: "empty is private", store: "{url: '${NO_SUCH_VARIABLE:-}', user: u}"},
		{reason: "loopback tries no TLS", store: "postgres://localhost/s", want: "postgres://localhost:5432/s?sslmode=disable"},
		{reason: "nor does a socket", store: "postgres:///s?host=/run/pg", want: "postgres:///s?host=%2Frun%2Fpg&sslmode=disable"},
		{reason: "elsewhere is verified", store: "postgres://db.example/s", want: "postgres://db.example:5432/s?sslmode=verify-full"},
		{reason: "wherever the host is named", store: "postgres:///s?host=db.example", want: "postgres:///s?host=db.example&sslmode=verify-full"},
		{reason: "the URL's mode holds", store: "postgres://db.example/s?sslmode=require", want: "postgres://db.example:5432/s?sslmode=require"},
		{reason: "off", store: "{url: 'postgres://db.example/s', tls: off}", want: "postgres://db.example:5432/s?sslmode=disable"},
		{reason: "on verifies", store: "{url: 'postgres://localhost/s?sslmode=prefer', tls: on}", want: "postgres://localhost:5432/s?sslmode=verify-full"},
		{reason: "on and off", store: "{url: 'postgres://localhost/s?sslmode=disable', tls: on}", problem: "contradicts"},
		{reason: "no such mode", store: "postgres://localhost/s?sslmode=yes", problem: "sslmode must be one of"},
		{reason: "another database", store: "mysql://localhost/s", problem: "must be Postgres"},
		{reason: "a name that the URL cannot carry", store: "{url: 'postgres://localhost/s', tls: {server_name: x}}", problem: "not supported for the store"},
	} {
		t.Run(tc.reason, func(t *testing.T) {
			text := small + "store: " + tc.store
			if tc.problem != "" {
				assert.ErrorContains(t, problemsOf(t, text), tc.problem)
				return
			}
			assert.Equal(t, tc.want, parse(t, text).Store.URL)
		})
	}
}

func TestTLSFilesAreBesideTheConfig(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my configs")
	require.NoError(t, os.Mkdir(dir, 0o700))
	writeCertificate(t, dir)
	const files = "tls: {ca: cert.pem, cert: cert.pem, key: key.pem}"
	text := withConnection(t, "url: mysql://localhost/crm | "+files) + "store: {url: 'postgres://u@localhost/s', password: 'a b+/@%', " + files + "}"

	c, err := Parse(filepath.Join(dir, "c.yaml"), []byte(text))
	require.NoError(t, err)
	store, err := pgconn.ParseConfig(c.Store.URL)
	require.NoError(t, err)
	assert.Equal(t, "a b+/@%", store.Password)
	assert.Empty(t, store.Fallbacks, "no plain text to fall back on")
	for _, config := range []*tls.Config{c.Connections["x"].TLS, store.TLSConfig} {
		assert.False(t, config.InsecureSkipVerify)
		assert.NotNil(t, config.RootCAs)
	}
	assert.Len(t, c.Connections["x"].TLS.Certificates, 1)
	assert.Regexp(t, `sslcert=[^&]*my%20configs%2Fcert.pem&sslkey=[^&]*key.pem`, c.Store.URL)

	for files, want := range map[string]string{
		"{ca: none.pem}":                 "no such file",
		"{ca: key.pem}":                  "holds no PEM certificate",
		"{cert: cert.pem}":               "needs both cert and key",
		"{cert: key.pem, key: cert.pem}": "may have been switched",
	} {
		_, err := Parse(filepath.Join(dir, "c.yaml"), []byte(withConnection(t, "url: mysql://localhost/crm | tls: "+files)))
		assert.ErrorContains(t, err, want)
	}
}

func writeCertificate(t *testing.T, dir string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	for name, block := range map[string]*pem.Block{"cert.pem": {Type: "CERTIFICATE", Bytes: cert}, "key.pem": {Type: "PRIVATE KEY", Bytes: key}} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), pem.EncodeToMemory(block), 0o600))
	}
}
