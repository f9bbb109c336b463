package config

import (
	"math"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/http/httpguts"
)

const (
	defaultConnections = 8
	defaultMaxPages    = 100_000
)

var (
	webURL      = regexp.MustCompile(`^(?i)https?://`)
	listingKeys = []string{"path", "paging", "lookups"}
	pagingKeys  = []string{"page", "first", "offset", "cursor", "next", "total", "pages", "max_pages"}
	lookupKeys  = []string{"path", "id", "from"}
)

// API says how to reach an HTTP server. Neither field is ever printed or stored.
type API struct {
	URL     *url.URL
	Headers http.Header
}

// Paging says how a listing goes on. At most one of Page, Offset and Cursor is set.
// With none of them and no Next, the Link header leads to the next page.
type Paging struct {
	// Page, Offset and Cursor name a query parameter.
	Page, Offset, Cursor string
	// First is the first page's number.
	First int
	// Next, Total and Pages are paths in an answer: to the next cursor or link, to
	// the count of all records, and to the count of all pages.
	Next, Total, Pages string
	MaxPages           int
}

// Lookup adds a member to each record of a listing, by a request for each id.
type Lookup struct {
	Name string
	Path string // Holds {} where the id goes.
	ID   string // The path in a record of the id, or of a list of ids.
	From string // The path in the answer of what to keep; empty for all.
}

func (l *loader) api(n, location *node, text string) *Connection {
	c := &Connection{At: n.keyAt, Name: n.name, Driver: HTTP}
	l.refuse(n, "is not for HTTP", "hosts", "local_dc", "consistency", "max_rows_per_second")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" {
		l.fail(location.at, "write the url as https://HOST/PATH") // The cause may quote a secret.
		return c
	}
	c.API = &API{URL: u, Headers: l.headers(n.get("headers"))}
	a := address{user: u.User.Username()}
	a.password, _ = u.User.Password()
	if l.credentials(n, &a); a.user != "" || a.password != "" {
		(&http.Request{Header: c.API.Headers}).SetBasicAuth(a.user, a.password)
	}
	u.User = nil
	c.MaxConnections = l.number(n.get("max_connections"), defaultConnections, 1, 1000)
	secure := u.Scheme == "https"
	switch c.TLS = l.tls(n.get("tls"), secure || !local(u.Hostname())).config; {
	case secure && c.TLS == nil:
		l.fail(n.get("tls").at, "an https:// server is always verified; for a private authority, write `tls: {ca: FILE}`")
	case !secure && c.TLS != nil:
		l.fail(location.at, "http:// sends everything in the clear; use https://, or write `tls: off` beside the url")
	}
	return c
}

func (l *loader) headers(n *node) http.Header {
	headers := http.Header{}
	for _, item := range l.entries(n, `{Authorization: "Bearer ${TOKEN}"}`) {
		value, given := l.optional(item)
		if !httpguts.ValidHeaderFieldName(item.name) || !httpguts.ValidHeaderFieldValue(value) {
			l.fail(item.keyAt, "this header's name or value holds a character that HTTP forbids")
		} else if given {
			headers.Set(item.name, value)
		}
	}
	return headers
}

func (l *loader) listing(n *node) *Feed {
	l.refuse(n, "is only for a file", fileKeys...)
	l.refuse(n, "is not for HTTP; write path", "table")
	f := l.feed(n)
	f.Path, f.Records, f.Paging = l.urlPath(n.get("path")), l.path(n.get("records")), l.paging(n.get("paging"))
	for _, item := range l.entries(n.get("lookups"), `{genres: {path: "genres/{}", id: genre_ids}}`) {
		if !item.given() {
			l.fail(item.keyAt, "%s needs a path and an id", item.name)
		}
		if !l.section(item, lookupKeys) {
			continue
		}
		lookup := Lookup{Name: item.name, Path: l.urlPath(l.require(item, "path")), ID: l.path(l.require(item, "id")), From: l.path(item.get("from"))}
		if lookup.Path != "" && !strings.Contains(lookup.Path, "{}") {
			l.fail(item.get("path").at, "a lookup's path needs {} where the id goes")
		}
		f.Lookups = append(f.Lookups, lookup)
	}
	return f
}

func (l *loader) urlPath(n *node) string {
	text, _ := l.optional(n)
	if u, err := url.Parse(text); err != nil || u.Host != "" || u.Scheme != "" {
		l.fail(n.at, "path must be what follows the connection's url, such as films?limit=100")
	}
	return text
}

func (l *loader) paging(n *node) Paging {
	p := Paging{MaxPages: defaultMaxPages}
	if !l.section(n, pagingKeys) {
		return p
	}
	p.Page, _ = l.text(n.get("page"))
	p.Offset, _ = l.text(n.get("offset"))
	p.Cursor, _ = l.text(n.get("cursor"))
	p.Next, p.Total, p.Pages = l.path(n.get("next")), l.path(n.get("total")), l.path(n.get("pages"))
	p.First = l.number(n.get("first"), 1, 0, math.MaxInt32)
	p.MaxPages = l.number(n.get("max_pages"), defaultMaxPages, 1, 10*defaultMaxPages)
	switch {
	case p.Page != "":
		l.refuse(n, "cannot go with page", "offset", "cursor", "next")
	case p.Offset != "":
		l.refuse(n, "cannot go with offset", "cursor", "next", "first")
	case p.Cursor != "":
		l.require(n, "next")
		fallthrough
	default:
		l.refuse(n, "needs page", "first")
	}
	return p
}
