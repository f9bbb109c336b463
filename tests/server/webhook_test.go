package server_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/internal/webhook"
	"crosscheck/job"
)

const hookSecret = "/services/T000/s3cr3t"

// hook is a webhook's receiver.
type hook struct {
	url string

	mu       sync.Mutex
	refusals []int // The statuses of the next answers.
	calls    int
	taken    []webhook.Message
	bodies   string
}

func newHook(t *testing.T, refusals ...int) *hook {
	h := &hook{refusals: refusals}
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		defer h.mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		var m webhook.Message
		assert.NoError(t, json.Unmarshal(body, &m))
		assert.Equal(t, []string{"POST", hookSecret, "application/json"}, []string{r.Method, r.URL.Path, r.Header.Get("Content-Type")})
		if h.calls++; h.calls <= len(h.refusals) {
			w.Header().Set("Location", "/moved")
			w.WriteHeader(h.refusals[h.calls-1])
			return
		}
		h.taken, h.bodies = append(h.taken, m), h.bodies+string(body)
	}))
	t.Cleanup(s.Close)
	h.url = s.URL + hookSecret
	return h
}

func (h *hook) messages() []webhook.Message {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.taken)
}

func (h *hook) await(t *testing.T, n int) []webhook.Message {
	until(t, "the webhook is called", func() bool { return len(h.messages()) >= n })
	return h.messages()
}

func withHook(url string) []string {
	return []string{"connections:", "webhook: " + url + "\nconnections:", "settle: 10s", "settle: 0s"}
}

// fail ends a new run as a failure would.
func fail(t *testing.T, rig *checktest.Rig, reason string) int64 {
	_, planted := few.Expected(nil, nil)
	run, err := rig.Engine().Start(t.Context(), job.Request{Check: "customer", Keys: []string{planted[0].Key, reason}, Settle: "1h"})
	require.NoError(t, err)
	stopped, err := rig.Engine().Store.Stop(t.Context(), run.ID, store.Failed, reason)
	require.NoError(t, err)
	require.True(t, stopped)
	return run.ID
}

func TestOneOfManyProcessesSendsEachMessage(t *testing.T) {
	t.Parallel()
	rig, h := customersRig(t, few), newHook(t, 500, 302)
	rig.Run(job.Request{Check: "customer", To: "2026-02-01"})
	fail(t, rig, "history from before the webhook")

	rig.WriteConfig(rig.CustomersConfig(withHook(h.url)...))
	c, first := spawn(t, rig, "")
	_, second := spawn(t, rig, "")
	processes := []*checktest.Process{first, second, rig.Spawn("worker")}

	sweep := c.post(200, customer+"/runs?wait=true", "")
	m := h.await(t, 1)[0]
	assert.Equal(t, []any{"discrepancies_opened", "customer", sweep.ID, sweep.Opened, sweep.Counts}, []any{m.Event, m.Check, m.Run, m.Opened, m.Counts})
	assert.Contains(t, m.Text, fmt.Sprintf("run %d of customer (sweep) opened %d discrepancies", sweep.ID, sweep.Opened))

	// Neither of these is news. Were one sent, it would come before the failures.
	c.post(200, customer+"/runs?wait=true", "")
	fail(t, rig, job.Interrupted)
	want := []int64{sweep.ID}
	for i := range 10 {
		want = append(want, fail(t, rig, fmt.Sprintf("<!channel> & co %d", i)))
	}
	h.await(t, len(want))
	logs := ""
	for _, p := range processes {
		p.Signal(syscall.SIGTERM)
		p.Wait()
		logs += p.Stderr.String()
	}

	var got []int64
	for _, m := range h.messages() {
		got = append(got, m.Run)
	}
	assert.ElementsMatch(t, want, got)
	m = h.messages()[1]
	assert.Equal(t, "run_failed", m.Event)
	assert.Contains(t, m.Text, "failed: &lt;!channel&gt; &amp; co")
	assert.Contains(t, logs, "it answered 302")
	assert.NotContains(t, logs, "s3cr3t")
	for _, d := range rig.Open("customer") {
		assert.NotContains(t, h.bodies, d.Key)
	}
}

func TestRunSendsItsOwnMessage(t *testing.T) {
	t.Parallel()
	h := newHook(t, 503)
	rig := customersRig(t, few, withHook(h.url)...)
	run := rig.CLI(1, "run", "customer", "--json").Run()
	require.Len(t, h.messages(), 1)
	assert.Equal(t, run.Counts, h.messages()[0].Counts)
}

func TestAMessageOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	down := hangUp(t)
	rig := checktest.New(t)
	rig.WriteConfig(withMySQLDown(t, rig, append([]string{"settle: 10s", "sweep_schedule: '@every 1s'"}, withHook("http://"+down+hookSecret)...)...))
	_, process := spawn(t, rig, "")
	until(t, "an attempt fails", func() bool { return strings.Contains(process.Stderr.String(), "the webhook did not take") })
	process.Signal(syscall.SIGTERM)
	require.Equal(t, 0, process.Wait())
	assert.NotContains(t, process.Stderr.String(), down)
	assert.NotContains(t, process.Stderr.String(), "s3cr3t")

	h := newHook(t)
	rig.WriteConfig(withMySQLDown(t, rig, withHook(h.url)...))
	rig.Spawn("worker")
	until(t, "the first tick's failure arrives", func() bool {
		return slices.ContainsFunc(h.messages(), func(m webhook.Message) bool { return m.Run == 1 })
	})
	m := h.messages()[0]
	assert.Equal(t, "run_failed", m.Event)
	assert.Contains(t, m.Error, "connection crm")
	assert.NotContains(t, m.Text, "hunter2")
}
