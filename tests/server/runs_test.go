package server_test

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/server"
	"crosscheck/internal/store"
)

func TestRESTFindsExactlyThePlantedDrift(t *testing.T) {
	t.Parallel()
	data := customers.Dataset{Count: 2000, Seed: 1, Drift: 0.05}
	c, _ := spawn(t, customersRig(t, data), "")

	window := c.post(200, customer+"/runs?from=2026-01-10&to=2026-02-20T12:00:00+02:00&wait=true", "")
	assert.Equal(t, "2026-02-20T10:00:00Z", window.To.Format(time.RFC3339), "an unescaped + is still an offset")
	c.requirePlanted(data, window)

	accepted := c.do(http.MethodPost, customer+"/runs", `{"from": null, "settle": "100ms"}`)
	sweep := decode[*store.Run](t, accepted, 202)
	assert.Equal(t, runPath(sweep.ID), accepted.header.Get("Location"))
	assert.Equal(t, store.Sweep, sweep.Mode)
	c.requirePlanted(data, c.await(sweep.ID))
}

func TestATickFindsExactlyThePlantedDrift(t *testing.T) {
	t.Parallel()
	for _, schedule := range []string{"schedule", "sweep_schedule"} {
		t.Run(schedule, func(t *testing.T) {
			t.Parallel()
			rig := customersRig(t, few, "settle: 10s", "settle: 0s\n    "+schedule+`: "* * * * * *"`)
			// The schedule last completed in February, so its next window has the rest of the data.
			_, err := rig.Engine().Store.Pool.Exec(t.Context(), `INSERT INTO check_state (check_name, checked_through) VALUES ('customer', '2026-02-01Z')`)
			require.NoError(t, err)
			c, _ := spawn(t, rig, "")

			until(t, "a tick comes", func() bool { return len(get[runPage](c, "/api/runs").Runs) > 0 })
			first := c.await(1)
			assert.Equal(t, store.BySchedule, first.StartedBy)
			c.requirePlanted(few, first)
			if schedule == "schedule" {
				assert.GreaterOrEqual(t, c.metrics()[`crosscheck_checked_through_seconds{check="customer"}`], float64(first.To.Unix()))
			}
		})
	}
}

func TestEveryWayToAskForARun(t *testing.T) {
	t.Parallel()
	c := inProcess(t, customersRig(t, few))
	one, two := customers.ID(1), customers.ID(2)
	for _, ask := range []struct {
		query, body string
		mode        store.Mode
		selected    int64
	}{
		{"?wait&key=" + one + "&key=" + two, "", store.Keys, 2},
		{"?wait=true&keys=" + one, "", store.Keys, 1},
		{"", fmt.Sprintf(`{"keys": [%q, %q, 7], "wait": true}`, one, two), store.Keys, 3},
		{"?wait=1", `{"keys": []}`, store.Keys, 0},
		{"?wait=true", `{"sample": 25}`, store.Sample, 25},
		{"?wait=true", "from=2020-01-01&to=2020-01-02", store.Window, 0},
		{"?wait=true&to=2020-01-02", "\ufeff {\"from\": \"2020-01-01 10:00\"}\n", store.Window, 0},
	} {
		// As curl -d labels any body.
		run := decode[*store.Run](t, c.do(http.MethodPost, customer+"/runs"+ask.query, ask.body, "Content-Type", "application/x-www-form-urlencoded"), 200)
		assert.Equal(t, []any{store.Completed, ask.mode, ask.selected}, []any{run.Status, run.Mode, run.Counts.Selected}, "%+v", ask)
	}

	var ids []int64
	for cursor := ""; ; {
		page := get[runPage](c, "/api/runs?check=customer&status=completed&limit=3"+cursor)
		for _, run := range page.Runs {
			ids = append(ids, run.ID)
		}
		if cursor = "&cursor=" + page.Next; page.Next == "" {
			break
		}
	}
	assert.Equal(t, []int64{7, 6, 5, 4, 3, 2, 1}, ids)
	assert.Empty(t, get[runPage](c, "/api/runs?limit=7").Next)
	assert.Empty(t, get[runPage](c, "/api/runs?status=failed").Runs)
}

// hurry ends the settle time of every suspect so far.
const hurry = `UPDATE crosscheck.chunk SET due_at = now() WHERE due_at > now()`

func TestJoinCancelAndResume(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few)
	c := inProcess(t, rig)
	run := c.post(202, customer+"/runs?settle=1h", "")
	joined := c.post(202, customer+"/runs", "")
	assert.Equal(t, []any{run.ID, false, true}, []any{joined.ID, run.Resumed, joined.Resumed})
	assert.NotNil(t, joined.Progress)

	for range 2 {
		assert.Equal(t, store.Cancelled, c.post(200, runPath(run.ID)+"/cancel", "").Status)
	}
	assert.Equal(t, store.Running, c.post(202, runPath(run.ID)+"/resume", "").Status)
	until(t, "the run ends", func() bool {
		_, err := rig.Postgres.Pool.Exec(t.Context(), hurry)
		require.NoError(t, err)
		return get[*store.Run](c, runPath(run.ID)).Status != store.Running
	})
	c.requirePlanted(few, c.await(run.ID))
	for _, verb := range []string{"/cancel", "/resume"} {
		requireProblem(t, c.do(http.MethodPost, runPath(run.ID)+verb, ""), 409, "already completed")
	}
}

func TestTooManyRunsAreRefused(t *testing.T) {
	t.Parallel()
	c := inProcess(t, customersRig(t, few))
	_, findings := few.Expected(nil, nil)
	held := func(i int) string {
		return fmt.Sprintf(`{"keys": [%q, "other%d"], "settle": "1h"}`, findings[0].Key, i)
	}
	for i := range server.MaxRunning {
		c.post(202, customer+"/runs", held(i))
	}
	refused := c.do(http.MethodPost, customer+"/runs", held(-1))
	requireProblem(t, refused, 429, "16 runs")
	assert.NotEmpty(t, refused.header.Get("Retry-After"))
	assert.EqualValues(t, server.MaxRunning, c.metrics()[`crosscheck_running_runs{check="customer"}`])

	c.post(200, runPath(1)+"/cancel", "")
	c.post(202, customer+"/runs", held(-1))
}

func TestSIGTERMLosesNoRun(t *testing.T) {
	t.Parallel()
	rig := customersRig(t, few)
	c, process := spawn(t, rig, "")
	answered := make(chan string, 1)
	go func() {
		response, err := http.Post(c.url+customer+"/runs?settle=1h&wait=true", "", nil)
		if err != nil {
			answered <- err.Error()
			return
		}
		defer response.Body.Close()
		answered <- fmt.Sprint(response.StatusCode, " ", response.Header.Get("Location"))
	}()
	until(t, "the run compares", func() bool {
		runs := get[runPage](c, "/api/runs").Runs
		return len(runs) > 0 && runs[0].Counts.Match > 0
	})
	process.Signal(syscall.SIGTERM)
	require.Equal(t, 0, process.Wait(), process.Stderr.String())
	assert.Equal(t, "503 /api/runs/1", <-answered)

	c, _ = spawn(t, rig, "")
	until(t, "the next server ends the run", func() bool {
		_, err := rig.Postgres.Pool.Exec(t.Context(), hurry)
		require.NoError(t, err)
		return get[*store.Run](c, runPath(1)).Status != store.Running
	})
	c.requirePlanted(few, c.await(1))
}

func TestBadInputStartsNothing(t *testing.T) {
	t.Parallel()
	c := inProcess(t, customersRig(t, customers.Dataset{Count: 1}))
	const runs = "POST " + customer + "/runs"
	for _, bad := range []struct {
		request, body string
		status        int
		detail        string
	}{
		{runs + "?form=-2h", "", 400, `unknown parameter "form"`},
		{runs, `{"form": "-2h"}`, 400, `unknown parameter "form"`},
		{runs, `{"repair": true}`, 400, `unknown parameter "repair"`},
		{runs + "?from=", "", 400, "from is empty"},
		{runs, `{"to": " "}`, 400, "to is empty"},
		{runs + "?from=-1h&from=-2h", "", 400, "more than once"},
		{runs + "?from=-1h", `{"from": "-2h"}`, 400, "both the query and the body"},
		{runs + "?from=-1h;to=now", "", 400, "the query cannot be read"},
		{runs + "?from=soon", "", 400, `"soon" is not a time`},
		{runs + "?from=2026-02-01&to=2026-01-01", "", 400, "is after"},
		{runs + "?sample=0", "", 400, "sample must be"},
		{runs + "?settle=long", "", 400, "settle"},
		{runs + "?wait=perhaps", "", 400, "true or false"},
		{runs + "?key=a&from=-1h", "", 400, "cannot be combined"},
		{runs, `{"from": "-1h"`, 400, "not valid JSON"},
		{runs, `{"from": "-1h"} {}`, 400, "not valid JSON"},
		{runs, `{"from": "-1h", "from": "-2h"}`, 400, "not valid JSON"},
		{runs, `["a"]`, 400, "must be a JSON object"},
		{runs, `{"from": ["-1h"]}`, 400, "cannot be an array"},
		{runs, `{"keys": "a"}`, 400, "must be an array"},
		{runs, `{"keys": null}`, 400, "must be an array"},
		{runs, `{"key": null}`, 400, "cannot be null"},
		{runs, `{"keys": ["` + strings.Repeat("k", 4<<20) + `"]}`, 413, "4 MiB"},
		{"POST /api/checks/costumer/runs", "", 404, "customer"},
		{"GET /api/checks/costumer/discrepancies", "", 404, "customer"},
		{"GET /api/runs?check=costumer", "", 404, "customer"},
		{"GET /api/runs?status=done", "", 400, "running, completed"},
		{"GET /api/runs?limit=1001", "", 400, "1 to 1000"},
		{"GET /api/runs/seven", "", 400, "whole number"},
		{"GET /api/runs/7", "", 404, "no such run"},
		{"POST /api/runs/7/cancel", "", 404, "no such run"},
		{"POST /api/runs/7/resume", "", 404, "no such run"},
		{"GET " + customer + "/discrepancies?kind=wrong", "", 400, "different, missing"},
		{"GET " + customer + "/discrepancies?field=frist_name", "", 400, "first_name"},
		{"GET " + customer + "/discrepancies?cursor=x", "", 400, "cursor"},
		{"GET " + customer + "/discrepancies?key=%00", "", 400, "NUL"},
		{"GET " + customer + "/drift?resolution=second", "", 400, "minute, hour"},
		{"GET " + customer + "/drift?from=now&to=-1h", "", 400, "is after"},
		{"GET " + customer + "/drift?resolution=minute&from=2000-01-01", "", 400, "coarser"},
		{"GET " + customer + "/entity", "", 400, "key"},
		{"GET " + customer + "/runs", "", 405, "openapi.yaml"},
		{"GET /nowhere", "", 404, "openapi.yaml"},
		{"GET /assets/..%2fopenapi.yaml", "", 404, "openapi.yaml"},
	} {
		t.Log(bad.request)
		method, path, _ := strings.Cut(bad.request, " ")
		requireProblem(t, c.do(method, path, bad.body), bad.status, bad.detail)
	}
	assert.Empty(t, get[runPage](c, "/api/runs").Runs)
}
