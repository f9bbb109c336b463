// Package server_test tests serve as its users meet it: over HTTP, on real servers.
package server_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/report"
	"crosscheck/internal/server"
	"crosscheck/internal/store"
)

const customer = "/api/checks/customer"

var (
	few       = customers.Dataset{Count: 300, Seed: 3, Drift: 0.1}
	listening = regexp.MustCompile(`url=(http://\S+)`)
)

// client calls a server, and holds every reply against the OpenAPI document.
type client struct {
	t     *testing.T
	url   string
	token string
}

// customersRig has the customers example, which settles at once.
func customersRig(t *testing.T, data customers.Dataset, oldNew ...string) *checktest.Rig {
	rig := checktest.New(t)
	rig.Customers(data, append(oldNew, "settle: 10s", "settle: 0s")...)
	return rig
}

// inProcess serves the rig's engine, without schedules.
func inProcess(t *testing.T, rig *checktest.Rig) *client {
	s := httptest.NewServer(server.New(rig.Engine(), "", slog.New(slog.NewTextHandler(t.Output(), nil))))
	t.Cleanup(s.Close)
	return &client{t: t, url: s.URL}
}

// spawn starts the binary's serve on a free port.
func spawn(t *testing.T, rig *checktest.Rig, token string) (*client, *checktest.Process) {
	p := rig.SpawnWith([]string{server.TokenVariable + "=" + token}, "serve", "--listen", "127.0.0.1:0")
	until(t, "serve listens", func() bool {
		require.NotContains(t, p.Stderr.String(), "crosscheck: ")
		return listening.MatchString(p.Stderr.String())
	})
	return &client{t: t, url: listening.FindStringSubmatch(p.Stderr.String())[1], token: token}, p
}

// until polls in the test's own goroutine, so that the condition may use require.
func until(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(checktest.Timeout); !condition(); time.Sleep(25 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "still waiting until %s", what)
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// do sends a request. headers are pairs of a name and a value.
func (c *client) do(method, path, body string, headers ...string) reply {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	requireDocumented(c.t, request, response, io.NopCloser(bytes.NewReader(text)))
	return reply{response.StatusCode, response.Header, string(text)}
}

func decode[T any](t *testing.T, r reply, status int) (value T) {
	t.Helper()
	require.Equal(t, status, r.status, r.body)
	require.NoError(t, json.Unmarshal([]byte(r.body), &value))
	return value
}

func get[T any](c *client, path string) T {
	c.t.Helper()
	return decode[T](c.t, c.do(http.MethodGet, path, ""), http.StatusOK)
}

func (c *client) post(status int, path, body string) *store.Run {
	c.t.Helper()
	return decode[*store.Run](c.t, c.do(http.MethodPost, path, body), status)
}

func runPath(id int64) string { return "/api/runs/" + strconv.FormatInt(id, 10) }

// await returns a run once it has ended.
func (c *client) await(id int64) (run *store.Run) {
	until(c.t, "the run ends", func() bool {
		run = get[*store.Run](c, runPath(id))
		return run.Status != store.Running
	})
	return run
}

type runPage struct {
	Runs []*store.Run
	Next string `json:"next_cursor"`
}

// discrepancies follows the cursor to the last page.
func (c *client) discrepancies(check, filter string) (all []report.Discrepancy) {
	for cursor := ""; ; {
		page := get[report.Page](c, "/api/checks/"+check+"/discrepancies?limit=17&"+filter+cursor)
		if all = append(all, page.Discrepancies...); page.NextCursor == "" {
			return all
		}
		cursor = "&cursor=" + url.QueryEscape(page.NextCursor)
	}
}

// requirePlanted requires that a run counted what was planted in its window, and that REST lists exactly that.
func (c *client) requirePlanted(data customers.Dataset, run *store.Run) {
	c.t.Helper()
	require.Equal(c.t, store.Completed, run.Status, run.Error)
	counts, want := data.Expected(run.From, run.To)
	require.NotEmpty(c.t, want)
	require.Equal(c.t, fmt.Sprintf("%+v", counts), fmt.Sprintf("%+v", run.Counts))
	var got []customers.Finding
	for _, d := range c.discrepancies("customer", "") {
		got = append(got, customers.Finding{Key: d.Key, Kind: d.Kind, Field: d.Field})
	}
	require.ElementsMatch(c.t, want, got)
}

func requireProblem(t *testing.T, r reply, status int, detail string) {
	t.Helper()
	problem := decode[struct {
		Status int
		Detail string
	}](t, r, status)
	require.Equal(t, "application/problem+json", r.header.Get("Content-Type"))
	require.Equal(t, status, problem.Status)
	require.Contains(t, problem.Detail, detail)
}
