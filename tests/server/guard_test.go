package server_test

import (
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/server"
)

const token = "correct-horse-battery-staple"

// guarded yields every operation that the document does not declare open.
func guarded(t *testing.T, each func(method, path string)) {
	operations(t, func(method, _, path string, operation *openapi3.Operation) {
		if operation.Security == nil {
			each(method, path)
		}
	})
}

func TestEveryRouteButTheProbesNeedsTheToken(t *testing.T) {
	t.Parallel()
	c, process := spawn(t, customersRig(t, customers.Dataset{Count: 1}), token)
	stranger := &client{t: t, url: c.url}
	guarded(t, func(method, path string) {
		for _, authorization := range []string{"", "Bearer", "Bearer " + token[1:], "Bearer " + token + "x", "Basic " + token, token} {
			r := stranger.do(method, path, "", "Authorization", authorization)
			requireProblem(t, r, 401, "Authorization: Bearer")
			assert.Contains(t, r.header.Get("WWW-Authenticate"), "Bearer")
		}
		assert.Equal(t, 401, stranger.do(method, path+"?access_token="+token, "").status)
	})
	for _, open := range []string{"/healthz", "/readyz", "/", "/assets/app.js"} {
		assert.Equal(t, 200, stranger.do(http.MethodGet, open, "").status, open)
	}
	assert.Empty(t, get[runPage](c, "/api/runs").Runs)
	assert.Equal(t, 200, stranger.do(http.MethodGet, "/api/checks", "", "Authorization", "bearer "+token, "Host", "crosscheck.example").status)

	process.Signal(syscall.SIGTERM)
	require.Equal(t, 0, process.Wait())
	assert.NotContains(t, process.Stderr.String()+process.Stdout.String(), token[1:])
}

func TestOtherSitesAreRefused(t *testing.T) {
	t.Parallel()
	c := inProcess(t, customersRig(t, customers.Dataset{Count: 1}))
	guarded(t, func(method, path string) {
		for _, headers := range [][]string{
			{"Sec-Fetch-Site", "cross-site"},
			{"Sec-Fetch-Site", "same-site"},
			{"Origin", "https://other.example"},
			{"Origin", "http://127.0.0.1"},
			{"Origin", "null"},
			{"Host", "rebound.example", "Sec-Fetch-Site", "same-origin"},
			{"Host", "127.0.0.1.rebound.example"},
			{"Host", "localhost.rebound.example:8080"},
		} {
			assert.Equal(t, 403, c.do(method, path, "", headers...).status, "%s %s %v", method, path, headers)
		}
	})
	assert.Empty(t, get[runPage](c, "/api/runs").Runs)
	for _, headers := range [][]string{
		{"Origin", c.url}, {"Sec-Fetch-Site", "same-origin"}, {"Sec-Fetch-Site", "none"}, {"Host", "LOCALHOST:9000"}, {"Host", "[::1]:8080"},
	} {
		assert.Equal(t, 200, c.do(http.MethodGet, "/api/checks", "", headers...).status, headers)
	}

	page := c.do(http.MethodGet, "/", "", "Sec-Fetch-Site", "cross-site")
	assert.Equal(t, 200, page.status, "a link in a chat must open the page")
	for _, r := range []reply{page, c.do(http.MethodGet, "/api/checks", ""), c.do(http.MethodGet, "/nowhere", "")} {
		assert.Contains(t, r.header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.NotContains(t, r.header.Get("Content-Security-Policy"), "unsafe")
		assert.Equal(t, "nosniff", r.header.Get("X-Content-Type-Options"))
		assert.Empty(t, r.header.Get("Access-Control-Allow-Origin"))
	}
}

func TestOnlyLoopbackNeedsNoToken(t *testing.T) {
	t.Parallel()
	for _, address := range []string{":0", "0.0.0.0:0", "[::]:0"} {
		_, err := server.Listen(t.Context(), address, "")
		assert.ErrorContains(t, err, server.TokenVariable, address)
	}
	for _, address := range []string{"", "127.0.0.1", "127.0.0.1:99999", "http://127.0.0.1:0"} {
		_, err := server.Listen(t.Context(), address, token)
		assert.ErrorContains(t, err, "HOST:PORT", address)
	}
	for _, address := range []string{"0", "127.0.0.1:0", "localhost:0"} {
		listener, err := server.Listen(t.Context(), address, "")
		require.NoError(t, err)
		assert.True(t, listener.Addr().(*net.TCPAddr).IP.IsLoopback())
		require.NoError(t, listener.Close())
	}
}

// hangUp returns the address of a server of the test's own, which closes every connection.
func hangUp(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close()
		}
	}()
	return listener.Addr().String()
}

// withMySQLDown returns the customers config, with a source that hangs up.
func withMySQLDown(t *testing.T, rig *checktest.Rig, oldNew ...string) string {
	down := url.URL{Scheme: "mysql", User: url.UserPassword("checker", "hunter2"), Host: hangUp(t), Path: "crm"}
	return rig.CustomersConfig(append(oldNew, rig.MySQL.URL, down.String())...)
}

func TestServeOutlivesItsDatabases(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few)
	rig.CLI(1, "run", "customer")
	rig.WriteConfig(withMySQLDown(t, rig))
	c, process := spawn(t, rig, "")

	assert.Equal(t, 200, c.do(http.MethodGet, "/readyz", "").status)
	c.requirePlanted(few, c.await(1))
	for _, r := range []reply{c.do(http.MethodPost, customer+"/runs", ""), c.do(http.MethodGet, customer+"/entity?key=k", "")} {
		requireProblem(t, r, 503, "connection crm")
		assert.NotContains(t, r.body+process.Stderr.String(), "hunter2")
	}

	rig.WriteConfig(strings.Replace(rig.CustomersConfig(), "number: phone_number", "number: phone_no", 1))
	c = inProcess(t, rig)
	requireProblem(t, c.do(http.MethodPost, customer+"/runs", ""), 422, "phone_no")

	rig.Engine().Store.Close()
	requireProblem(t, c.do(http.MethodGet, "/readyz", ""), 503, "store")
	assert.Equal(t, 200, c.do(http.MethodGet, "/healthz", "").status)
	assert.GreaterOrEqual(t, c.do(http.MethodGet, "/metrics", "").status, 500, "a scrape without the store must fail")
}
