package live_test

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

var (
	drifted    = customers.Dataset{Count: 2000, Seed: 5, Drift: 0.05}
	everything = job.Request{Check: "customer", From: "2020-01-01", Settle: "100ms"}
)

func customersRig(t *testing.T, oldNew ...string) *checktest.Rig {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(drifted, oldNew...)
	return rig
}

// plan starts a run that nobody works on, and that cannot get past reading by key until release.
func plan(rig *checktest.Rig) (id int64, release func()) {
	release = rig.HoldChunks("check", 0)
	engine := rig.NewEngine()
	run, err := engine.Start(rig.T.Context(), everything)
	require.NoError(rig.T, err)
	rig.AwaitSQL("SELECT FROM crosscheck.chunk WHERE kind = 'check'")
	engine.Close()
	return run.ID, release
}

func TestTheChunksOfADeadOrFrozenWorkerMove(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run(signal.String(), func(t *testing.T) {
			rig := customersRig(t)
			id, release := plan(rig)
			worker := rig.Spawn("worker")
			rig.Await("the worker", func() bool { return strings.Contains(worker.Stderr.String(), "held by the test") })
			unlock := rig.LockCustomers()
			rig.Await("a read in hand", func() bool { return rig.Blocked() > 0 })
			worker.Signal(signal)
			lost := time.Now()
			unlock()
			release()

			// The run stays open, so that only the fence can stop the commits of a worker that wakes.
			release = rig.HoldChunks("settle", 0)
			rig.Go(rig.Engine().Work)
			rig.AwaitSQL("SELECT FROM crosscheck.chunk WHERE strikes > 0 AND done_at IS NOT NULL")
			t.Log("a lost chunk was done after", time.Since(lost).Round(time.Millisecond))
			if signal == syscall.SIGSTOP {
				rig.AwaitSQL("SELECT FROM crosscheck.chunk WHERE kind = 'check' HAVING bool_and(done_at IS NOT NULL)")
				worker.Signal(syscall.SIGCONT)
				rig.AwaitSQL(`SELECT FROM crosscheck.worker WHERE name LIKE '% ' || $1::integer || ' %' AND jobs = '{}'
					AND seen_at > (SELECT max(done_at) FROM crosscheck.chunk)`, worker.PID())
				worker.Signal(syscall.SIGTERM)
				require.Equal(t, 0, worker.Wait())
			}
			release()
			rig.RequirePlanted(drifted, rig.Finish(id, store.Completed))
		})
	}
}

func TestAWorkerFollowsTheRunsPlanNotItsOwnConfig(t *testing.T) {
	rig := customersRig(t)
	id, release := plan(rig)
	release()
	rig.WriteConfig(rig.CustomersConfig("customer_json.firstName", "customer_json.lastName", "crm", "renamed"))
	rig.Go(rig.Engine().Work)
	rig.RequirePlanted(drifted, rig.Finish(id, store.Completed))
}

func TestAnIDThatKillsEveryWorkerIsUnreadAlone(t *testing.T) {
	r := newItems(t)
	for id := range 40 {
		r.source(id, "", "")
	}
	r.Engine()
	// Every chunk with id 17 has been lost with many workers.
	r.Postgres.Exec(`
		CREATE FUNCTION strike() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.strikes = 100; RETURN NEW; END $$;
		CREATE TRIGGER strike BEFORE INSERT ON crosscheck.chunk FOR EACH ROW
			WHEN (position('"k":"17"' IN NEW.task) > 0) EXECUTE FUNCTION strike()`)
	p := r.CLI(2, "run", "item", "--settle", "10ms", "--json")
	require.Equal(t, store.Completed, p.Run().Status)
	require.Equal(t, store.Counts{Selected: 40, Missing: 39, Unread: 1}, p.Run().Counts)
	require.Equal(t, []string{"17"}, checktest.Column[string](r.Rig, "SELECT entity_key FROM crosscheck.unsettled"))
}

func TestARunWaitsOutShortOutagesAndFailsResumablyOnALongOne(t *testing.T) {
	t.Parallel()
	for _, server := range []string{"mysql", "cassandra", "postgres"} {
		t.Run(server, func(t *testing.T) {
			rig := customersRig(t)
			url := map[string]string{"mysql": rig.MySQL.URL, "cassandra": rig.Cassandra.URL, "postgres": rig.Postgres.URL}[server]
			proxy := checktest.NewProxy(t, url)
			rig.WriteConfig(rig.CustomersConfig(url, proxy.URL))
			id, release := plan(rig)

			impatient := rig.NewEngine()
			impatient.Databases.Patience = time.Second
			_, err := impatient.Resume(t.Context(), "", id)
			require.NoError(t, err)
			proxy.Cut()
			if run, err := impatient.Wait(t.Context(), id, nil); server == "postgres" {
				require.ErrorContains(t, err, "store: ")
				require.NotContains(t, err.Error(), "\n")
			} else {
				require.NoError(t, err)
				require.Equal(t, store.Failed, run.Status)
				require.Contains(t, run.Error, "unavailable")
				require.Zero(t, run.Counts.Ended(), "a failed read is no verdict")
			}
			proxy.Mend()

			rig.Await("the store", func() bool { return rig.Engine().Store.Pool.Ping(t.Context()) == nil })
			require.Equal(t, id, rig.Start(everything))
			proxy.Cut()
			release()
			time.Sleep(1500 * time.Millisecond) // The length of the outage.
			proxy.Mend()
			rig.RequirePlanted(drifted, rig.Finish(id, store.Completed))
		})
	}
}

func TestTooManyUnreadFailARunResumably(t *testing.T) {
	r := newItems(t, "\t\t\tmap:\n", "\t\t\tmap:\n\t\t\t\tb: {sql: \"(SELECT b UNION ALL SELECT b FROM DUAL WHERE a = 'bad')\"}\n")
	r.both(1, "good")
	r.both(2, "bad")
	request := job.Request{Check: "item", From: "2019-01-01"}
	after := func(unread int) int64 { // Stands for that many earlier ids, each of which would take several tries.
		defer r.HoldChunks("pair", 0)()
		id := r.Start(request)
		r.Postgres.Exec("UPDATE crosscheck.run SET selected = $2, unread = $2 WHERE id = $1", id, unread)
		return id
	}
	require.Equal(t, store.Counts{Selected: 1001, Match: 1, Unread: 1000}, r.Finish(after(999), store.Completed).Counts)
	failed := r.Finish(after(1000), store.Failed)
	require.Contains(t, failed.Error, "over 1000 ids")

	r.both(2, "mended")
	run := r.Run(request)
	require.Equal(t, failed.ID, run.ID)
	require.EqualValues(t, 2, run.Counts.Match)
	require.Empty(t, r.history())
	require.Zero(t, r.Count("crosscheck.unsettled"))
}
