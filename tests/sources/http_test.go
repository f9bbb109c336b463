package sources_test

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

const itemTable = `CREATE TABLE item (id int PRIMARY KEY, name text); INSERT INTO item SELECT id, 'n' || id FROM generate_series(0, 4) id`

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// items spells two of the five items, from one on.
func items(from int) string {
	var list []string
	for id := from; id < min(from+2, 5); id++ {
		list = append(list, fmt.Sprintf(`{"id": %d, "name": "n%[1]d"}`, id))
	}
	return "[" + strings.Join(list, ",") + "]"
}

func (r rig) listing(url, source string, options ...string) {
	r.configure(`model: {key: {id: int}, fields: {name: text}}, source: {connection: api, `+source+`}, target: {connection: pg, table: item}`,
		fmt.Sprintf(`api: {url: "%s/v1?key=SECRET", headers: {X-Token: SECRET}, %s}`, url, strings.Join(options, ", ")))
}

func number(r *http.Request, parameter string) int {
	n, _ := strconv.Atoi(r.FormValue(parameter))
	return n
}

func TestEveryKindOfPaging(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, "SECRET", r.Header.Get("X-Token"))
		from, cursor, link := 2*max(number(r, "p")-1, 0)+2*number(r, "zero")+number(r, "skip"), "null", "null"
		if from+2 < 5 {
			cursor, link = strconv.Itoa(from+2), fmt.Sprintf(`"?skip=%d"`, from+2)
			w.Header().Set("Link", fmt.Sprintf(`</v1/x>; rel="first", <?skip=%d>; rel="next"`, from+2))
		}
		if r.URL.Path == "/v1/bare" {
			fmt.Fprint(w, items(from))
			return
		}
		fmt.Fprintf(w, `{"data": %s, "meta": {"cursor": %s, "next": %s, "count": 5, "pages": 3}}`, items(from), cursor, link)
	})
	r.listing(url, "path: bare")
	assert.Equal(t, store.Counts{Selected: 5, Match: 5}, r.Run(job.Request{Check: "c"}).Counts)
	for _, paging := range []string{
		"page: p", "page: zero, first: 0, pages: meta.pages", "offset: skip, total: meta.count", "cursor: skip, next: meta.cursor", "next: meta.next",
	} {
		r.listing(url, "path: items, records: data, paging: {"+paging+"}")
		assert.Equal(t, store.Counts{Selected: 5, Match: 5}, r.Run(job.Request{Check: "c"}).Counts, paging)
	}
	plans := r.strings(`SELECT encode(plan, 'escape') FROM crosscheck.plan`)
	assert.NotEmpty(t, plans)
	assert.NotContains(t, strings.Join(plans, ""), "SECRET")
}

func TestAListingThatGoesWrongIsAnError(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request reached another host") })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch path := strings.TrimPrefix(r.URL.Path, "/v1/"); {
		case path == "redirect":
			http.Redirect(w, r, elsewhere+"/?SECRET", http.StatusFound)
		case path == "away":
			fmt.Fprintf(w, `{"data": %s, "next": %q}`, items(0), elsewhere)
		case path == "endless":
			fmt.Fprintf(w, `{"data": [{"id": %d}]}`, number(r, "p"))
		case path == "circle":
			fmt.Fprint(w, `{"data": [], "next": "circle"}`)
		case path == "later":
			w.Header().Set("Retry-After", "86400")
			w.WriteHeader(http.StatusTooManyRequests)
		case path == "offsets":
			fmt.Fprintf(w, `{"data": %s, "total": 5, "limit": 2, "offset": 0}`, items(0))
		case path == "cursors":
			fmt.Fprintf(w, `{"data": %s, "meta": {"cursor": "abc"}}`, items(0))
		case path == "zero": // Its pages count from 0.
			fmt.Fprintf(w, `{"data": %s, "pages": 3}`, items(2*number(r, "p")))
		case path == "same" || number(r, "p") < 2:
			fmt.Fprintf(w, `{"data": %s, "count": 5, "next_page": 2}`, items(0))
		case path == "short":
			fmt.Fprint(w, `{"data": [], "count": 5}`)
		case path == "blank":
			fmt.Fprint(w, `{"data": [], "count": 0}`)
		case path == "more":
			fmt.Fprintf(w, `{"data": %s, "has_more": true, "next_page": null}`, items(2))
		case path == "cut":
			fmt.Fprint(w, `{"data": [{"name": "SECRET`)
		case path == "apology":
			fmt.Fprint(w, `{"error": "SECRET"}`)
		default:
			http.Error(w, "SECRET", http.StatusForbidden)
		}
	})
	for source, want := range map[string]string{
		"path: redirect":                                   "another host",
		"path: away, paging: {next: next}":                 "another host",
		"path: endless, paging: {page: p, max_pages: 9}":   "over 9 pages",
		"path: circle, paging: {next: next}":               "would never end",
		"path: same, paging: {page: p}":                    "page 2: the server repeats",
		"path: same":                                       "speaks of more pages",
		"path: offsets":                                    "speaks of more pages",
		"path: cursors, paging: {cursor: c, next: cursor}": "speaks of more pages",
		"path: more, paging: {cursor: p, next: next_page}": "page 2: the answer speaks of more pages",
		"path: zero, paging: {page: p, pages: pages}":      "first: 0",
		"path: blank, paging: {page: p, total: count}":     "after 2 of its 5 records",
		"path: later":                                      "asks for a wait",
		"path: short, paging: {page: p, total: count}":     "after 2 of its 5 records",
		"path: cut, paging: {page: p}":                     "page 2: the JSON is cut short",
		"path: apology, paging: {page: p}":                 "page 2: the answer has no list",
		`path: "denied?t=SECRET", paging: {page: p}`:       "denied: page 2: the server answered 403",
	} {
		r.listing(url, "records: data, "+source)
		_, err := r.Try(job.Request{Check: "c"})
		if assert.ErrorContains(t, err, want, source) {
			assert.NotContains(t, err.Error(), "SECRET")
		}
	}
	assert.Empty(t, r.staged())
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	var requests, refusedAt atomic.Int64
	r.listing(serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			refusedAt.Store(time.Now().UnixNano())
			w.Header().Set("Retry-After", "1")
			w.WriteHeader(http.StatusTooManyRequests)
		case 2:
			assert.GreaterOrEqual(t, time.Since(time.Unix(0, refusedAt.Load())), time.Second)
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			w.Header().Set("Content-Length", "1000")
			fmt.Fprint(w, "[]")
		default:
			fmt.Fprint(w, items(number(r, "skip")))
		}
	}), "path: items, paging: {offset: skip}")
	assert.Equal(t, store.Counts{Selected: 5, Match: 5}, r.Run(job.Request{Check: "c"}).Counts)
}

func TestLookupsAreBoundedCachedAndEscaped(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	ids := []string{"a/b", "c d?e#f", "é+%41", "../x", "gone"}
	var mu sync.Mutex
	var running, most int
	asked := map[string]int{}
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/items", func(w http.ResponseWriter, r *http.Request) {
		var list []string
		for id := number(r, "skip"); id < 20 && len(list) < 7; id++ {
			list = append(list, fmt.Sprintf(`{"id": %d, "ref": %q}`, id, ids[id%len(ids)]))
		}
		fmt.Fprintf(w, "[%s]", strings.Join(list, ","))
	})
	mux.HandleFunc("/v1/names/{id}", func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		running++
		most = max(most, running)
		asked[r.PathValue("id")]++
		mu.Unlock()
		time.Sleep(10 * time.Millisecond)
		mu.Lock()
		defer mu.Unlock()
		if running--; r.PathValue("id") == "gone" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprintf(w, `{"label": %q}`, r.PathValue("id"))
	})
	url := serve(t, mux.ServeHTTP)
	const source = `path: items, paging: {offset: skip}, lookups: {name: {path: "names/{}", id: ref, from: label}}`
	r.listing(url, source+", optional: name", "max_connections: 2")
	assert.Subset(t, r.entities(), []string{`{"id":1,"name":"c d?e#f"}`, `{"id":18,"name":"../x"}`, `{"id":19,"name":null}`})
	mu.Lock()
	assert.Equal(t, map[string]int{"a/b": 1, "c d?e#f": 1, "é+%41": 1, "../x": 1, "gone": 1}, asked)
	assert.LessOrEqual(t, most, 2)
	mu.Unlock()

	r.listing(url, source)
	_, err := r.prepare()
	assert.ErrorContains(t, err, "lookup name: the server answered 404")
}

func TestTLSIsVerified(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, items(0)) }))
	defer server.Close()
	r.listing(server.URL, "path: items")
	_, err := r.prepare()
	require.ErrorContains(t, err, "certificate")
	assert.NotContains(t, err.Error(), "SECRET")

	r.write("ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	r.listing(server.URL, "path: items", "tls: {ca: ca.pem}")
	assert.Len(t, r.entities(), 2)
}

func TestAnOptionalLookupThatNeverAnswersIsASlip(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.Postgres.Exec(itemTable)
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/v1/items":
			var list []string
			for id := range 25 {
				list = append(list, fmt.Sprintf(`{"id": %d}`, id))
			}
			fmt.Fprint(w, "["+strings.Join(list, ",")+"]")
		case "/v1/names/0":
			fmt.Fprint(w, `"n0"`)
		default:
			http.NotFound(w, r)
		}
	})
	r.listing(url, `path: items, optional: [name], lookups: {name: {path: "name/{}", id: id}}`)
	_, err := r.Try(job.Request{Check: "c"})
	assert.ErrorContains(t, err, "404 Not Found to all of its 25 requests")
	r.listing(url, `path: items, optional: [name], lookups: {name: {path: "names/{}", id: idd}}`)
	_, err = r.Try(job.Request{Check: "c"})
	assert.ErrorContains(t, err, `lookup name: no record has its id "idd"`)
	r.listing(url, `path: items, optional: [name], lookups: {name: {path: "names/{}", id: id}}`)
	assert.Equal(t, store.Counts{Selected: 25, Match: 1, Different: 4, Missing: 20}, r.Run(job.Request{Check: "c"}).Counts)
}
