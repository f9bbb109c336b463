package config

import (
	"cmp"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
)

const defaultRetention = 90 * 24 * time.Hour

var (
	storeKeys = []string{"url", "user", "password", "tls", "retention"}
	sslModes  = []string{"disable", "allow", "prefer", "require", "verify-ca", "verify-full"}
)

func (l *loader) store(n *node) Store {
	location := l.urlOf(n, storeKeys)
	s := Store{Retention: l.positiveDuration(n.get("retention"), defaultRetention)}
	if location == nil && !n.misspells("url") {
		l.refuse(n, "needs a url; the private Postgres takes none", "user", "password", "tls")
	}
	text, ok := l.optional(location)
	if !ok {
		return s
	}
	a, err := parseAddress(text)
	if a.driver != Postgres {
		l.fail(location.at, "the store must be Postgres: write its url as postgres://USER@HOST:PORT/DATABASE")
		return s
	}
	if l.check(location, err) && l.sound(func() { l.credentials(n, &a); l.storeTLS(n, location, a) }) {
		s.URL = a.postgresURL()
	}
	return s
}

// storeTLS puts the TLS settings into the URL's query. It always sets sslmode,
// since the driver's default would fall back to plain text.
func (l *loader) storeTLS(n, location *node, a address) {
	l.refuse(n.get("tls"), "is not supported for the store; put that name in the url", "server_name")
	mode := strings.ToLower(a.query.Get("sslmode"))
	if mode != "" && !slices.Contains(sslModes, mode) {
		l.fail(location.at, "the url's sslmode must be one of %s", strings.Join(sslModes, ", "))
	}
	byDefault := mode != "disable" && (mode != "" || a.query.Has("sslrootcert") || !allLocal(a.postgresHosts()))
	s := l.tls(n.get("tls"), byDefault)
	switch {
	case mode != "" && byDefault != (s.config != nil):
		l.fail(n.get("tls").keyAt, "tls contradicts the url's sslmode; keep one of them")
	case s.config == nil:
		mode = "disable"
	case mode == "" || n.get("tls").given() && mode != "verify-ca":
		mode = "verify-full"
	}
	for name, value := range map[string]string{"sslmode": mode, "sslrootcert": s.ca, "sslcert": s.cert, "sslkey": s.key} {
		if value != "" {
			a.query.Set(name, value)
		}
	}
}

// postgresHosts returns the hosts that the driver will use, wherever they are named.
func (a address) postgresHosts() []string {
	return strings.Split(cmp.Or(a.query.Get("host"), strings.Join(a.hosts, ","), os.Getenv("PGHOST"), "localhost"), ",")
}

func (a address) postgresURL() string {
	u := url.URL{Scheme: Postgres, Host: strings.Join(a.hosts, ","), Path: "/" + a.database}
	a.query.Del("user")
	a.query.Del("password")
	// Postgres URLs do not read + as a space.
	u.RawQuery = strings.ReplaceAll(a.query.Encode(), "+", "%20")
	if a.password != "" {
		u.User = url.UserPassword(a.user, a.password)
	} else if a.user != "" {
		u.User = url.User(a.user)
	}
	return u.String()
}
