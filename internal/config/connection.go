package config

import (
	"cmp"
	"math"
	"net"
	"slices"
	"strings"
)

var (
	connectionKeys = []string{"url", "user", "password", "tls", "max_connections", "max_rows_per_second", "hosts", "local_dc", "consistency", "headers"}
	consistencies  = []string{"LOCAL_QUORUM", "QUORUM", "EACH_QUORUM", "ALL", "LOCAL_ONE", "ONE", "TWO", "THREE"}

	// The URL parameters by which other clients switch TLS, folded, and their values
	// that have a counterpart here. Modes that encrypt without verifying have none.
	tlsParameters = []string{"sslmode", "ssl", "tls", "usessl"}
	tlsModes      = map[string]bool{"disable": false, "disabled": false, "false": false, "off": false,
		"verifyfull": true, "verifyidentity": true, "true": true, "on": true}
)

// Identity tells one database from another, whoever connects to it. It holds no
// user or secret, so that it can be stored with a run.
func (c *Connection) Identity() string {
	if c.Staged() {
		return StagedIdentity
	}
	host, port, _ := net.SplitHostPort(c.Hosts[0])
	if host == "127.0.0.1" || host == "::1" {
		host = "localhost"
	}
	return c.Driver + "://" + net.JoinHostPort(strings.ToLower(host), port) + "/" + c.Database
}

func (l *loader) connection(n *node) *Connection {
	c := &Connection{At: n.keyAt, Name: n.name}
	location := l.urlOf(n, connectionKeys)
	if n.is(mappingKind) {
		location = l.require(n, "url")
	} else if !n.given() {
		l.fail(n.keyAt, "%s needs %q", n.name, "url")
	}
	text, ok := l.text(location)
	if webURL.MatchString(text) {
		return l.api(n, location, text)
	}
	l.refuse(n, "is only for HTTP", "headers")
	a, err := parseAddress(text)
	ok = ok && l.check(location, err)
	l.credentials(n, &a)
	c.Driver, c.Hosts, c.Database, c.User, c.Password = a.driver, a.hosts, a.database, a.user, a.password

	maxConnections := defaultConnections
	if c.Driver == Cassandra || c.Driver == "" {
		maxConnections = 2
		l.cassandraOptions(n, c)
	} else {
		l.refuse(n, "is only for Cassandra", "hosts", "local_dc", "consistency")
	}
	c.MaxConnections = l.number(n.get("max_connections"), maxConnections, 1, 1000)
	c.MaxRowsPerSecond = l.number(n.get("max_rows_per_second"), 0, 0, math.MaxInt32)

	useTLS := !allLocal(c.Hosts)
	if ok {
		l.checkAddress(location, c)
		useTLS = l.urlParameters(location, a, useTLS)
	}
	c.TLS = l.tls(n.get("tls"), useTLS).config
	return c
}

func (l *loader) checkAddress(n *node, c *Connection) {
	switch {
	case len(c.Hosts) == 0:
		l.fail(n.at, "the url needs a host, as in %s://localhost/crm", c.Driver)
	case len(c.Hosts) > 1 && c.Driver != Cassandra:
		l.fail(n.at, "only Cassandra takes several hosts")
	case c.Database == "":
		l.fail(n.at, "the url needs a database or keyspace, as in %s://localhost/crm", c.Driver)
	}
}

// urlParameters returns whether TLS is on. It refuses any other parameter:
// ignoring one would leave the user believing that it applies.
func (l *loader) urlParameters(n *node, a address, useTLS bool) bool {
	for _, name := range sortedKeys(a.query) {
		on, known := tlsModes[fold(a.query.Get(name))]
		switch isTLS := slices.Contains(tlsParameters, fold(name)); {
		case name == "user" || name == "password":
		case isTLS && known:
			useTLS = on
		case isTLS:
			l.fail(n.at, "the url's %s is not supported; write `tls: on`, `tls: off` or `tls: {ca: FILE}` beside the url", name)
		case a.query.Has("password"): // The name may be the rest of a password.
			l.fail(n.at, "the url has a parameter that is not supported; remove it, and give the password beside the url")
		default:
			l.fail(n.at, "the url's parameter %q is not supported; remove it", name)
		}
	}
	return useTLS
}

func (l *loader) cassandraOptions(n *node, c *Connection) {
	port := defaultPorts[Cassandra]
	if len(c.Hosts) > 0 {
		_, port, _ = net.SplitHostPort(c.Hosts[0])
	}
	for _, item := range l.list(n.get("hosts")) {
		if text, ok := l.optional(item); ok {
			hosts, err := parseHosts(text, port)
			l.check(item, err)
			for _, host := range hosts {
				if !slices.Contains(c.Hosts, host) {
					c.Hosts = append(c.Hosts, host)
				}
			}
		}
	}
	c.LocalDC, _ = l.optional(n.get("local_dc"))
	level, ok := l.optional(n.get("consistency"))
	c.Consistency = choose(cmp.Or(level, consistencies[0]), consistencies, nil)
	if ok && c.Consistency == "" {
		l.fail(n.get("consistency").at, "%s", unknown("consistency", level, consistencies))
	}
}
