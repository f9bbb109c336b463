package live_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

// serve does what the command does, without REST.
func serve(rig *checktest.Rig) (stop func()) {
	engine := rig.NewEngine()
	stopLoops := rig.Go(engine.Schedule, engine.Work)
	return func() {
		stopLoops()
		engine.Close()
	}
}

func scheduled(settings string) []string {
	return []string{"settle: 0s", "settle: 0s\n\t\tschedule: '@every 1s'\n\t\t" + settings}
}

// awaitRuns waits for so many more completed runs.
func awaitRuns(rig *checktest.Rig, more int) {
	const completed = "crosscheck.run WHERE status = 'completed'"
	want := rig.Count(completed) + more
	rig.Await("scheduled runs", func() bool { return rig.Count(completed) >= want })
}

func TestScheduledWindowsLeaveNoGap(t *testing.T) {
	r := newItems(t, scheduled("lag: 1h\n\t\toverlap: 3s")...)
	stop := serve(r.Rig)
	awaitRuns(r.Rig, 2)
	r.MySQL.Exec("RENAME TABLE item TO away")
	r.AwaitSQL("SELECT FROM crosscheck.run WHERE status = 'failed' HAVING count(*) >= 2")
	stop()
	r.MySQL.Exec("RENAME TABLE away TO item; INSERT INTO item (id, changed) VALUES (1, UTC_TIMESTAMP() - INTERVAL 3601 SECOND)")
	serve(r.Rig)
	awaitRuns(r.Rig, 3)
	require.Equal(t, []string{"1 missing : open"}, r.history(), "a change during the failures is found")

	runs, err := r.Engine().Store.Runs(t.Context(), store.RunFilter{Status: store.Completed})
	require.NoError(t, err)
	slices.Reverse(runs)
	require.Equal(t, time.Second, runs[0].To.Sub(*runs[0].From), "the first covers one interval")
	for i, run := range runs {
		require.WithinRange(t, *run.To, run.StartedAt.Add(-time.Hour-checktest.Timeout), run.StartedAt.Add(-time.Hour))
		if i > 0 {
			require.False(t, run.From.After(runs[i-1].To.Add(-3*time.Second)), "run %d starts late", run.ID)
			require.False(t, run.From.Before(runs[0].From.Add(-3*time.Second)), "run %d starts early", run.ID)
		}
	}
	require.True(t, runs[len(runs)-1].From.After(*runs[0].From), "the window moves on")
}

func TestALateCommitIsFoundAndAHealedFindingClosesByItself(t *testing.T) {
	r := newItems(t, scheduled("overlap: 5m")...)
	late, err := r.MySQL.DB.Begin()
	require.NoError(t, err)
	defer late.Rollback() //nolint:errcheck // For a test that fails early.
	_, err = late.Exec("INSERT INTO item (id, changed) VALUES (1, UTC_TIMESTAMP(6))")
	require.NoError(t, err)
	r.source(2, "from before any window", "")
	r.Run(sweepItems)

	serve(r.Rig)
	awaitRuns(r.Rig, 3)
	require.Equal(t, []string{"2 missing : open"}, r.history())
	require.NoError(t, late.Commit())
	r.target(2, "from before any window", "")
	awaitRuns(r.Rig, 3)
	require.Equal(t, []string{"1 missing : open", "2 missing : equal"}, r.history())
}

func TestServersThatShareAScheduleStartOneRunForEachTick(t *testing.T) {
	r := newItems(t, scheduled("sweep_schedule: '* * * * * *'")...)
	r.Engine()
	r.Postgres.Exec(`
		CREATE TABLE started (mode text, tick timestamptz);
		CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			INSERT INTO public.started SELECT NEW.mode, CASE NEW.mode WHEN 'sweep' THEN sweep_tick ELSE window_tick END FROM crosscheck.check_state;
			RETURN NULL;
		END $$;
		CREATE TRIGGER note AFTER INSERT ON crosscheck.run FOR EACH ROW EXECUTE FUNCTION note()`)
	for range 3 {
		serve(r.Rig)
	}
	r.AwaitSQL("SELECT FROM (SELECT count(*) FROM started GROUP BY mode) s WHERE count >= 4 HAVING count(*) = 2")
	require.Zero(t, r.Count("(SELECT FROM started GROUP BY mode, tick HAVING count(*) > 1) twice"))
}

func TestATickFindsExactlyThePlantedDrift(t *testing.T) {
	t.Parallel()
	for mode, setting := range map[store.Mode]string{store.Window: "schedule", store.Sweep: "sweep_schedule"} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			rig, data := checktest.New(t), customers.Dataset{Count: 1500, Seed: 4, Drift: 0.05}
			rig.Customers(data, "settle: 10s", "settle: 100ms\n    "+setting+": '@hourly'")
			rig.Engine()
			// The servers have been down since the middle of the example's changes.
			rig.Postgres.Exec(`INSERT INTO crosscheck.check_state (check_name, checked_through, window_tick, sweep_tick)
				VALUES ('customer', $1, $1, $1)`, customers.Start.Add(customers.Span/2))
			stop := serve(rig)
			rig.AwaitSQL("SELECT FROM crosscheck.run")
			run := rig.Finish(1, store.Completed)
			stop()
			require.Equal(t, mode, run.Mode)
			require.Equal(t, store.BySchedule, run.StartedBy)
			require.Positive(t, run.Counts.Drifted())
			rig.RequirePlanted(data, run)
		})
	}
}
