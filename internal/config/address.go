package config

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

var (
	drivers        = []string{MySQL, Cassandra, Postgres}
	driverSynonyms = map[string]string{"mariadb": MySQL, "scylla": Cassandra, "scylladb": Cassandra, "cql": Cassandra, "postgresql": Postgres}
	defaultPorts   = map[string]string{MySQL: "3306", Cassandra: "9042", Postgres: "5432"}

	// url.Parse takes neither a list of hosts nor jdbc:, and its errors quote the password.
	urlParts = regexp.MustCompile(`(?s)^(?i:jdbc:)?([A-Za-z][A-Za-z0-9+]*)://(?:([^/?#]*)@)?([^/?#]*)(?:/([^?#]*))?(?:\?(.*))?$`)
	hostName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

	errURLForm   = errors.New("write it as SCHEME://HOST:PORT/DATABASE, with the scheme mysql, cassandra, postgres or https")
	errURLEscape = errors.New("a special character must be percent-encoded, or the user and password be given beside the url")
	errHost      = errors.New("a host must be NAME or NAME:PORT, with a port from 1 to 65535, and an IPv6 address in brackets")
)

// address is a database URL, taken apart.
type address struct {
	driver         string
	user, password string
	hosts          []string // Each with its port.
	database       string
	query          url.Values
}

// parseAddress quotes nothing but the scheme in its errors, since any other part
// of a broken URL may be a password. It returns the driver even with an error.
func parseAddress(text string) (a address, err error) {
	m := urlParts.FindStringSubmatch(text)
	switch {
	case m == nil && strings.Contains(text, "#"):
		return a, errURLEscape
	case m == nil:
		return a, errURLForm
	}
	if a.driver = choose(m[1], drivers, driverSynonyms); a.driver == "" {
		return a, errors.New(unknown("scheme", m[1], drivers))
	}
	user, password, _ := strings.Cut(m[2], ":")
	var errs [4]error
	a.user, errs[0] = url.PathUnescape(user)
	a.password, errs[1] = url.PathUnescape(password)
	a.database, errs[2] = url.PathUnescape(strings.TrimSuffix(m[4], "/"))
	a.query, errs[3] = url.ParseQuery(m[5])
	// A late @ means that a / or ? in the password ended the host early.
	if errors.Join(errs[:]...) != nil || strings.Contains(m[4]+m[5], "@") {
		return a, errURLEscape
	}
	a.user, a.password = cmp.Or(a.query.Get("user"), a.user), cmp.Or(a.query.Get("password"), a.password)
	if m[3] != "" {
		a.hosts, err = parseHosts(m[3], defaultPorts[a.driver])
	}
	return a, err
}

// parseHosts reads hosts separated by commas. One without a port takes that of
// the last host, as in a,b,c:9142, or else the default.
func parseHosts(list, port string) ([]string, error) {
	hosts := strings.Split(list, ",")
	for i := range hosts {
		if _, last, err := net.SplitHostPort(strings.TrimSpace(hosts[len(hosts)-1])); err == nil {
			port = last
		}
		var err error
		if hosts[i], err = withPort(strings.TrimSpace(hosts[i]), port); err != nil {
			return nil, err
		}
	}
	return hosts, nil
}

func withPort(text, fallback string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]"), fallback
	}
	number, err := strconv.ParseUint(port, 10, 16)
	if _, notIP := netip.ParseAddr(host); err != nil || number == 0 || notIP != nil && !hostName.MatchString(host) {
		return "", errHost
	}
	return net.JoinHostPort(host, fmt.Sprint(number)), nil
}

// local reports whether traffic to a host, with or without a port, stays on this machine.
func local(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost") || strings.HasPrefix(host, "/")
}

func allLocal(hosts []string) bool {
	for _, host := range hosts {
		if !local(host) {
			return false
		}
	}
	return true
}

// credentials lets the user and password beside a URL replace those in it.
func (l *loader) credentials(n *node, a *address) {
	if user, ok := l.optional(n.get("user")); ok {
		a.user = user
	}
	if password, _ := l.exact(n.get("password")); password != "" {
		a.password = password
	}
}
