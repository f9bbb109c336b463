//go:build chaos

// Package chaos_test checks live data while workers die and servers restart. Run it with make chaos.
package chaos_test

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

var seed = flag.Uint64("seed", 1, "decides the data, the writes and the faults")

// size is how much chaos there is.
type size struct {
	customers, kills     int
	settle, restartEvery time.Duration
}

// stuckAfter is how long a run may go without a commit. It allows for a slow restart.
const stuckAfter = 3 * time.Minute

func TestChaos(t *testing.T) {
	require.Equal(t, "chaos", os.Getenv("STACK"), "this test restarts its servers: run it with make chaos")
	s := size{customers: 200_000, kills: 100, settle: 10 * time.Second, restartEvery: 35 * time.Second}
	if testing.Short() {
		s = size{customers: 20_000, kills: 15, settle: 8 * time.Second, restartEvery: 6 * time.Second}
	}
	rig, data := checktest.New(t), customers.Dataset{Count: s.customers, Seed: *seed, Drift: 0.005}
	f := &faults{rig: rig}
	replacements := []string{"settle: 10s", "settle: " + s.settle.String()}
	if !testing.Short() { // At full speed, the workers would leave a small machine no time for the writers.
		replacements = append(replacements, checktest.Source("max_rows_per_second: 60000")...)
	}
	for _, url := range []string{rig.MySQL.URL, rig.Cassandra.URL, rig.Postgres.URL} {
		proxy := checktest.NewProxy(t, url)
		f.proxies, replacements = append(f.proxies, proxy), append(replacements, url, proxy.URL)
	}
	rig.Customers(data, replacements...)
	state, err := store.Open(t.Context(), rig.Postgres.URL)
	require.NoError(t, err)
	t.Cleanup(state.Close)
	for i := range f.workers {
		f.revive(&f.workers[i])
	}

	w := newWriters(rig, data, s.settle)
	j := &judge{rig: rig, store: state, data: data, writers: w}
	began, stopWriters := time.Now(), w.start(*seed)
	seeded := func(stream uint64, fault func(context.Context, *rand.Rand)) func(context.Context) {
		return func(ctx context.Context) { fault(ctx, rand.New(rand.NewPCG(^*seed, stream))) }
	}
	stopFaults := rig.Go(f.supervise, seeded(1, f.kill), seeded(2, f.freeze), seeded(3, f.disturb),
		func(ctx context.Context) { f.restart(ctx, w, s.restartEvery) })
	j.keepRunning(func() bool {
		return f.kills.Load() >= int64(s.kills) && f.freezes.Load() >= 2 && f.delays.Load() >= 3 && f.restarts.Load() == 3
	})
	stopFaults()
	stopWriters()
	took := time.Since(began)

	t.Logf("seed %d, %d customers, settle %v, %v", *seed, s.customers, s.settle, took.Round(time.Second))
	t.Logf("changes: %d, %.0f a second outside pauses; worst lag %v",
		w.changes.Load(), float64(w.changes.Load())/(took-w.paused).Seconds(), w.worstLag.Round(time.Millisecond))
	t.Logf("faults: %d SIGKILLs, %d SIGSTOPs, %d cuts, %d delays, %d restarts",
		f.kills.Load(), f.freezes.Load(), f.cuts.Load(), f.delays.Load(), f.restarts.Load())
	t.Logf("runs: %d completed, %d resumed after an outage; %d chunks, %d taken up more than once; %d ids in flight",
		j.completed, j.resumed, rig.Count("crosscheck.chunk"), rig.Count("crosscheck.chunk WHERE attempts > 1"), j.inFlight)
	w.requireTimely()
	t.Logf("discrepancies: %d planted, each found once, and no other", j.requireFindings())
}

// judge keeps runs going, and holds each to the right answer.
type judge struct {
	rig     *checktest.Rig
	store   *store.Store
	data    customers.Dataset
	writers *writers

	completed, resumed, inFlight int64
}

// keepRunning has a sweep and a window under way at all times, until enough, and lets the last ones end.
func (j *judge) keepRunning(enough func() bool) {
	requests := [][]string{{"run", "customer"}, {"run", "customer", "--from", "2026-01-10", "--to", "2026-01-30"}}
	ids := []int64{j.start(requests[0]), j.start(requests[1])}
	for ; slices.Max(ids) > 0; time.Sleep(250 * time.Millisecond) {
		for i, id := range ids {
			switch run, err := j.store.Run(j.rig.T.Context(), id); {
			case err != nil: // It has ended, or the store is restarting.
			case run.Status == store.Running:
				j.requireProgress(id)
			case run.Status == store.Failed:
				require.Contains(j.rig.T, run.Error, "unavailable", "only a long outage may fail a run")
				require.Equal(j.rig.T, id, j.start(requests[i]))
				j.resumed++
			default:
				j.requireRight(run)
				if ids[i] = 0; !enough() {
					ids[i] = j.start(requests[i])
				}
			}
		}
	}
}

var announced = regexp.MustCompile(`(?:Starting|Resuming) run (\d+),`)

// start starts a run from the command line, and kills that process, to leave the run to the three workers.
func (j *judge) start(args []string) (id int64) {
	j.rig.Await("a run to start", func() bool {
		p := j.rig.Spawn(args...)
		j.rig.Await("its first line", func() bool { return p.Ended() || announced.MatchString(p.Stderr.String()) })
		p.Kill()
		if match := announced.FindStringSubmatch(p.Stderr.String()); match != nil {
			id, _ = strconv.ParseInt(match[1], 10, 64)
		} else {
			time.Sleep(time.Second) // A server is out of reach.
		}
		return id != 0
	})
	return id
}

func (j *judge) requireProgress(id int64) {
	var idle time.Duration
	if j.store.Pool.QueryRow(j.rig.T.Context(), `SELECT now() - active_at FROM run WHERE id = $1`, id).Scan(&idle) == nil {
		require.Less(j.rig.T, idle, stuckAfter, "run %d is stuck", id)
	}
}

func (j *judge) requireRight(run *store.Run) {
	t, got := j.rig.T, run.Counts
	about := fmt.Sprintf("run %d, %s: %+v", run.ID, run.Mode, got)
	t.Log(about)
	j.writers.requireTimely()
	var selection, chunks, done, counted, hot int64
	var hotKeys []string
	for _, f := range j.writers.planted() {
		hotKeys = append(hotKeys, f.Key)
	}
	j.rig.Await("the store", func() bool {
		return j.store.Pool.QueryRow(t.Context(), `
			SELECT *, (SELECT sum(chunks_done) FROM step WHERE run_id = $1)
			FROM (SELECT count(*), count(*) FILTER (WHERE entity_key = ANY ($2)) FROM selection WHERE run_id = $1) s,
			     (SELECT count(*), count(done_at) FROM chunk WHERE run_id = $1) c`, run.ID, hotKeys,
		).Scan(&selection, &hot, &chunks, &done, &counted) == nil
	})
	require.Equal(t, []int64{chunks, chunks}, []int64{done, counted}, "wrong result: each chunk must commit once; %s", about)
	require.Equal(t, []int64{selection, selection}, []int64{got.Selected, got.Ended()}, "wrong result: the counts must add up; %s", about)
	want := j.data.ExpectedCounts(run.From, run.To)
	require.Equal(t,
		[]int64{int64(want.Different) + hot, int64(want.Missing), int64(want.Extra), int64(want.Invalid), 0, 0},
		[]int64{got.Different, got.Missing, got.Extra, got.Invalid, got.Unread, run.UnreadRanges}, "wrong result: %s", about)
	created := got.Selected - int64(want.Selected)
	require.True(t, created == 0 || run.Mode == store.Sweep && created > 0 && created <= lanes, "wrong result: the selection; %s", about)
	j.completed++
	j.inFlight += got.InFlight
}

// requireFindings counts resolved rows too, so that no false alarm can come and go unseen.
func (j *judge) requireFindings() int {
	_, want := j.data.Expected(nil, nil)
	want = append(want, j.writers.planted()...)
	slices.SortFunc(want, func(a, b customers.Finding) int { return cmp.Compare(a.Key, b.Key) })
	var got []customers.Finding
	for _, d := range j.rig.Open("customer") {
		got = append(got, customers.Finding{Key: d.Key, Kind: d.Kind, Field: d.Field})
	}
	require.Equal(j.rig.T, want, got, "wrong result: the open discrepancies")
	require.Equal(j.rig.T, len(want), j.rig.Count("crosscheck.discrepancy"), "wrong result: some came and went")
	return len(want)
}
