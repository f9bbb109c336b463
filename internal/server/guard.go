package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/labstack/echo/v4"
)

// TokenVariable names the environment variable that holds the token. There is no flag,
// since other users of a machine can read a command line.
const TokenVariable = "CROSSCHECK_TOKEN"

// Listen opens HOST:PORT, or a bare port on loopback. Any other address needs a token.
func Listen(ctx context.Context, address, token string) (net.Listener, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil || address == "" {
		return nil, fmt.Errorf("cannot listen on %q: write a HOST:PORT of this machine, such as 127.0.0.1:8080", address)
	}
	if token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("other machines can reach %s, so it needs a token: set %s to a long random text, or listen on 127.0.0.1",
			address, TokenVariable)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", resolved.String())
}

var headers = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Opener-Policy":   "same-origin",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin",
	"X-Content-Type-Options":       "nosniff",
	"X-Frame-Options":              "DENY",
}

func safeHeaders(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		for name, value := range headers {
			c.Response().Header().Set(name, value)
		}
		return next(c)
	}
}

func sameOrigin(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		if fromAnotherSite(c.Request()) {
			return refuse(http.StatusForbidden, "requests from other sites' pages are refused")
		}
		return next(c)
	}
}

// fromAnotherSite covers reads too, which http.CrossOriginProtection lets pass: one of
// ours queries the checked databases. Clients other than browsers send neither header.
func fromAnotherSite(r *http.Request) bool {
	if site := r.Header.Get("Sec-Fetch-Site"); site != "" {
		return site != "same-origin" && site != "none"
	}
	origin := r.Header.Get("Origin")
	u, err := url.Parse(origin)
	return origin != "" && (err != nil || !strings.EqualFold(u.Host, r.Host))
}

// admit asks for the token or, where there is none, for a loopback Host: a site that
// points its own name at 127.0.0.1 would otherwise count as the same origin.
func admit(token string) echo.MiddlewareFunc {
	return func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			switch r := c.Request(); {
			case token == "" && !loopbackName(r.Host):
				return refuse(http.StatusForbidden, "without %s, this server answers only to localhost and loopback addresses", TokenVariable)
			case token != "" && !bears(r, token):
				c.Response().Header().Set(echo.HeaderWWWAuthenticate, `Bearer realm="crosscheck"`)
				return refuse(http.StatusUnauthorized, "send the server's %s in the header Authorization: Bearer TOKEN", TokenVariable)
			}
			return next(c)
		}
	}
}

func loopbackName(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
}

// bears compares digests, so that its time does not give away the token's length either.
func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get(echo.HeaderAuthorization), " ")
	got, want := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}
