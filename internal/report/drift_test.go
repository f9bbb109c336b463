package report_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/job"
)

var resolutions = []string{"minute", "hour", "day", "week", "month", "year"}

// bounds returns the start of the period that holds a time, and the start of the next.
func bounds(resolution string, t time.Time) (start, end time.Time) {
	day := t.Truncate(24 * time.Hour)
	monday, month, year := day.AddDate(0, 0, -(int(t.Weekday())+6)%7), day.AddDate(0, 0, 1-t.Day()), day.AddDate(0, 0, 1-t.YearDay())
	pair := map[string][2]time.Time{
		"minute": {t.Truncate(time.Minute), t.Truncate(time.Minute).Add(time.Minute)},
		"hour":   {t.Truncate(time.Hour), t.Truncate(time.Hour).Add(time.Hour)},
		"day":    {day, day.AddDate(0, 0, 1)}, "week": {monday, monday.AddDate(0, 0, 7)},
		"month": {month, month.AddDate(0, 1, 0)}, "year": {year, year.AddDate(1, 0, 0)},
	}[resolution]
	return pair[0], pair[1]
}

func direct(events []report.Period, resolution string, from, to time.Time) []report.Period {
	periods, index := []report.Period{}, map[time.Time]int{}
	for start, _ := bounds(resolution, from); start.Before(to); _, start = bounds(resolution, start) {
		index[start], periods = len(periods), append(periods, report.Period{Period: start})
	}
	for _, e := range events {
		start, _ := bounds(resolution, e.Period.UTC())
		if i, within := index[start]; within {
			p := &periods[i]
			p.Checked, p.Opened, p.Resolved = p.Checked+e.Checked, p.Opened+e.Opened, p.Resolved+e.Resolved
		}
	}
	return periods
}

// Its times are in the future, so that only the test finishes their periods.
func TestDriftIsTheSameHoweverFarItIsRolledUp(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	newYear := time.Date(2201, 1, 1, 0, 0, 0, 0, time.UTC) // A Thursday.
	rapid.Check(t, func(t *rapid.T) {
		f.exec(t, `DELETE FROM tally; DELETE FROM drift; UPDATE drift_mark SET through = '-infinity'`)
		unit := rapid.SampledFrom([]time.Duration{20 * time.Second, 20 * time.Minute, 8 * time.Hour, 100 * time.Hour}).Draw(t, "unit")
		near := rapid.Map(rapid.IntRange(-12, 12), func(n int) time.Time { return newYear.Add(time.Duration(n) * unit) })
		var events []report.Period
		for i, at := range rapid.SliceOfN(near, 1, 8).Draw(t, "tallies") {
			events = append(events, report.Period{Period: at, Checked: 1 << i, Opened: 2 << i, Resolved: 3 << i})
			f.exec(t, `INSERT INTO tally VALUES ('c', $1, $2, $3, $4), ('other', $1, 1, 1, 1)`, at, 1<<i, 2<<i, 3<<i)
		}
		for range 3 {
			choices := resolutions
			if unit > time.Hour {
				choices = resolutions[1:]
			}
			resolution, from := rapid.SampledFrom(choices).Draw(t, "resolution"), near.Draw(t, "from")
			to := from.Add(time.Duration(rapid.IntRange(1, 24).Draw(t, "length")) * unit)
			f.exec(t, `SELECT roll_up_to($1)`, near.Draw(t, "horizon"))
			got, err := f.Drift(f.ctx, "c", resolution, from, to)
			require.NoError(t, err)
			require.Equal(t, direct(events, resolution, from, to), got)
		}
	})
}

func TestAnOpenTransactionKeepsItsMinuteUnfinished(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	writer, err := f.store.Pool.Begin(f.ctx)
	require.NoError(t, err)
	defer writer.Rollback(f.ctx) //nolint:errcheck // It has ended, unless the test failed.
	var began time.Time
	require.NoError(t, writer.QueryRow(f.ctx, `SELECT now(), set_config('idle_in_transaction_session_timeout', '0', true)`).Scan(&began, nil))

	horizon := func() time.Time { return query(t, f.store.Pool, pgx.RowTo[time.Time], `SELECT tally_horizon()`)[0] }
	f.exec(t, `SELECT pg_sleep(2.1)`) // Past the margin.
	require.True(t, horizon().Before(began))
	require.NoError(t, writer.Commit(f.ctx))
	require.Eventually(t, func() bool { return horizon().After(began) }, checktest.Timeout, 20*time.Millisecond)
}

func TestALateTallyChangesNoFinishedPeriod(t *testing.T) {
	t.Parallel()
	f, mark := newFixture(t), time.Date(2201, 1, 1, 0, 0, 0, 0, time.UTC)
	f.exec(t, `SELECT roll_up_to($1)`, mark)
	f.exec(t, `INSERT INTO tally VALUES ('c', $1, 5, 0, 0)`, mark.Add(-time.Second))
	for range 2 {
		got, err := f.Drift(f.ctx, "c", "minute", mark.Add(-time.Minute), mark.Add(time.Minute))
		require.NoError(t, err)
		require.Equal(t, []report.Period{{Period: mark.Add(-time.Minute)}, {Period: mark, Checked: 5}}, got)
		f.exec(t, `SELECT roll_up_to($1)`, mark.Add(time.Hour))
	}
}

func TestACallerHoldsUpNeitherRunsNorOtherCallers(t *testing.T) {
	t.Parallel()
	f, yesterday := newFixture(t), time.Now().Add(-24*time.Hour)
	f.exec(t, `INSERT INTO tally VALUES ('c', $1, 5, 0, 0)`, yesterday)
	require.NoError(t, pgx.BeginFunc(f.ctx, f.store.Pool, func(tx pgx.Tx) error {
		_, err := tx.Exec(f.ctx, `SET LOCAL idle_in_transaction_session_timeout = 0; SELECT drift_over_time('c', 'day', now() - interval '2 days')`)
		f.judge(t, "c", verdicts{"k": {finding("missing", "")}})
		got, failure := f.Drift(f.ctx, "c", "day", yesterday, yesterday.Add(time.Microsecond))
		require.NoError(t, failure)
		require.EqualValues(t, 5, got[0].Checked)
		return err
	}))
	require.Equal(t, []int{0}, query(t, f.store.Pool, pgx.RowTo[int], `SELECT count(*) FROM tally WHERE checked = 5`))
}

// hurry makes a second count as a day for tallies, starting just before a new year.
const hurry = `
	DO $$ BEGIN EXECUTE format('CREATE FUNCTION crosscheck.hurried(t timestamptz) RETURNS timestamptz
		RETURN %L::timestamptz + extract(epoch FROM t - %L) * interval ''24 hours''', '2200-12-31Z', now()); END $$;
	ALTER TABLE tally ALTER at SET DEFAULT hurried(now());
	ALTER FUNCTION tally_horizon RENAME TO real_horizon;
	CREATE FUNCTION tally_horizon() RETURNS timestamptz RETURN hurried(real_horizon())`

func TestDriftEqualsADirectCountUnderConcurrentRuns(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 200, Seed: 1, Drift: 0.2}
	rig.Customers(data)
	s, ctx := rig.Engine().Store, t.Context()
	f := fixture{report.New(s), s, ctx}
	f.exec(t, hurry)
	stores, err := customers.Connect(ctx, rig.MySQL.URL, rig.Cassandra.URL)
	require.NoError(t, err)
	defer stores.Close()

	from := time.Date(2200, 12, 30, 0, 0, 0, 0, time.UTC)
	calling, stop := context.WithCancel(ctx)
	defer stop()
	var callers, runners errgroup.Group
	for _, resolution := range resolutions[2:] {
		callers.Go(func() (err error) {
			for ; err == nil && calling.Err() == nil; time.Sleep(20 * time.Millisecond) {
				_, err = f.Drift(ctx, "customer", resolution, from, from.AddDate(0, 1, 0))
			}
			return err
		})
	}
	// Runs go on until periods have been finished under them.
	rolled := func() bool {
		var n int
		return s.Pool.QueryRow(ctx, `SELECT count(*) FROM drift WHERE resolution = 'day'`).Scan(&n) != nil || n > 0
	}
	for seed := range uint64(3) {
		runners.Go(func() error {
			random := rand.New(rand.NewPCG(seed, 0))
			for round := 0; round < 4 || !rolled(); round++ {
				c := data.Customer(random.IntN(10))
				write := func() error { return stores.WriteTarget(ctx, c) }
				if random.IntN(2) == 0 {
					write = func() error { return stores.DeleteTarget(ctx, c.ID) }
				}
				if err := write(); err != nil {
					return err
				}
				if _, err := rig.Try(job.Request{Check: "customer", Keys: []string{c.ID, data.Customer(random.IntN(200)).ID}}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, runners.Wait())
	stop()
	require.NoError(t, callers.Wait())

	events := query(t, s.Pool, pgx.RowToStructByPos[report.Period], `
		SELECT hurried(first_seen_at), 0, 1, 0 FROM discrepancy UNION ALL SELECT hurried(resolved_at), 0, 0, 1 FROM discrepancy WHERE resolved_at IS NOT NULL`)
	require.NotEmpty(t, events)
	runs, err := s.Runs(ctx, store.RunFilter{})
	require.NoError(t, err)
	end := query(t, s.Pool, pgx.RowTo[time.Time], `SELECT hurried(now())`)[0]
	for _, resolution := range resolutions[1:] {
		got, err := f.Drift(ctx, "customer", resolution, from, end)
		require.NoError(t, err)
		var unexplained int64
		for i := range got {
			unexplained, got[i].Checked = unexplained+got[i].Checked, 0
		}
		for _, run := range runs {
			unexplained -= run.Counts.Judged()
		}
		require.Zero(t, unexplained, resolution)
		require.Equal(t, direct(events, resolution, from, end), got, resolution)
	}
}

func TestDriftOutlivesRetention(t *testing.T) {
	t.Parallel()
	f, then := newFixture(t), time.Now().AddDate(-1, 0, 0)
	f.exec(t, `INSERT INTO tally VALUES ('c', $1, 5, 2, 1)`, then)
	f.exec(t, `INSERT INTO relapse VALUES ('c', 'old', 1, $1), ('c', 'new', 1, now())`, then)
	f.exec(t, `SELECT prune_reports('1 day')`)
	require.Empty(t, query(t, f.store.Pool, pgx.RowTo[string], `SELECT check_name FROM tally`))
	require.Equal(t, []string{"new"}, query(t, f.store.Pool, pgx.RowTo[string], `SELECT entity_key FROM recurring_entity`))
	for _, resolution := range resolutions {
		got, err := f.Drift(f.ctx, "c", resolution, then, then.Add(time.Microsecond))
		require.NoError(t, err)
		start, _ := bounds(resolution, then.UTC())
		require.Equal(t, []report.Period{{Period: start, Checked: 5, Opened: 2, Resolved: 1}}, got)
	}
}
