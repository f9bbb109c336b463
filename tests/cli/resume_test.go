package cli_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

var (
	// Enough drifts that even a sweep reads by key in several chunks.
	drifted = customers.Dataset{Count: 2500, Seed: 2, Drift: 0.3}
	// The limit cuts the work into small chunks.
	smallChunks = checktest.Source("max_rows_per_second: 15000")

	sweep  = []string{"run", "customer", "--settle", "100ms", "--json"}
	window = slices.Concat(sweep, []string{"--from", "2026-01-10", "--to", "2026-03-10"})
)

func driftedRig(t *testing.T) *checktest.Rig {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(drifted, smallChunks...)
	return rig
}

// midway starts a command, and returns once it has committed a chunk of a kind and cannot commit another.
func midway(rig *checktest.Rig, kind string, args []string) (p *checktest.Process, release func()) {
	release = rig.HoldChunks(kind, 1)
	p = rig.Spawn(args...)
	rig.Await("a refused chunk", func() bool { return strings.Contains(p.Stderr.String(), "held by the test") })
	return p, release
}

func committed(rig *checktest.Rig) []string {
	return checktest.Column[string](rig, `SELECT concat_ws(' ', id, attempts, done_at) FROM crosscheck.chunk WHERE done_at IS NOT NULL`)
}

func TestTheSameCommandResumesAfterSIGKILL(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		args       []string
		step, kind string
	}{
		"window, select":  {window, store.StepSelect, "list"},
		"window, compare": {window, store.StepCompare, "check"},
		"sweep, select":   {sweep, store.StepSelect, "scan"},
		"sweep, compare":  {sweep, store.StepCompare, "check"},
		"sweep, settling": {sweep, store.StepCompare, "settle"},
	} {
		t.Run(name, func(t *testing.T) {
			rig := driftedRig(t)
			p, release := midway(rig, c.kind, c.args)
			unlock := rig.LockCustomers()
			rig.Await("a read in hand", func() bool { return rig.Blocked() > 0 })
			p.Kill()
			killed, before := time.Now(), committed(rig)
			unlock()
			release()
			require.NotEmpty(t, before)
			require.Equal(t, 1, rig.Count("crosscheck.run WHERE status = 'running' AND step = $1", c.step))

			again := rig.Spawn(c.args...)
			rig.AwaitSQL("SELECT FROM crosscheck.chunk WHERE strikes > 0")
			t.Log("the chunks in hand moved after", time.Since(killed).Round(time.Millisecond))
			require.Equal(t, 1, again.Wait(), again.Stderr.String())
			run := again.Run()
			require.True(t, run.Resumed)
			require.EqualValues(t, 1, run.ID)
			require.Subset(t, committed(rig), before, "no committed chunk is taken up again")
			rig.RequirePlanted(drifted, run)
			require.EqualValues(t, run.Counts.Drifted(), rig.Count("crosscheck.discrepancy"))
			require.Equal(t, run.Counts.Drifted(), run.Opened)
		})
	}
}

func TestASignalStopsARunResumably(t *testing.T) {
	rig := driftedRig(t)
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		p, release := midway(rig, "check", window)
		p.Signal(signal)
		require.Equal(t, 2, p.Wait())
		require.Equal(t, store.Failed, p.Run().Status)
		require.Equal(t, "interrupted", p.Run().Error)
		release()
	}
	before := committed(rig)
	run := rig.CLI(1, window...).Run()
	require.True(t, run.Resumed)
	require.Subset(t, committed(rig), before)
	require.Zero(t, rig.Count("crosscheck.chunk WHERE strikes > 0"), "a clean stop leaves nothing to take over")
	rig.RequirePlanted(drifted, run)
}

func TestACommandJoinsALiveRunAndRunsAgainAfterSuccess(t *testing.T) {
	rig := driftedRig(t)
	first, release := midway(rig, "check", sweep)
	second, third := rig.Spawn(sweep...), rig.Spawn(sweep...)
	rig.AwaitSQL("SELECT FROM crosscheck.worker HAVING count(*) = 3")
	third.Signal(os.Interrupt)
	require.Equal(t, 2, third.Wait())
	require.Equal(t, store.Running, third.Run().Status, "one who leaves does not stop the others")
	release()
	require.Equal(t, []int{1, 1}, []int{first.Wait(), second.Wait()})
	require.False(t, first.Run().Resumed)
	require.True(t, second.Run().Resumed)
	require.Equal(t, first.Run().ID, second.Run().ID)
	rig.RequirePlanted(drifted, second.Run())

	again := rig.CLI(1, sweep...).Run()
	require.False(t, again.Resumed)
	require.NotEqual(t, first.Run().ID, again.ID)
	require.Zero(t, again.Opened)
	rig.RequirePlanted(drifted, again)
}

func TestANewRunSaysWhyTheLastIsNotResumed(t *testing.T) {
	rig := driftedRig(t)
	abandon := func() {
		p, release := midway(rig, "list", window)
		p.Kill()
		release()
		rig.Postgres.Exec("UPDATE crosscheck.worker SET seen_at = now() - interval '1 hour'")
	}
	abandon()
	rig.WriteConfig(rig.CustomersConfig(slices.Concat(smallChunks, []string{"address: text", "address: {type: text, trim: true}"})...))
	p := rig.CLI(1, window...)
	require.False(t, p.Run().Resumed)
	require.Contains(t, p.Stderr.String(), "run 1 is not resumed: the check's model, mapping or databases have changed")
	require.Zero(t, rig.Count("crosscheck.run WHERE status = 'running'"), "no worker may take up the old plan")

	abandon()
	rig.Postgres.Exec("UPDATE crosscheck.run SET active_at = now() - interval '25 hours'")
	require.Contains(t, oneLine(rig, "run", "customer", "--resume", "3"), "over a day ago")
	p = rig.CLI(1, window...)
	require.False(t, p.Run().Resumed)
	require.Contains(t, p.Stderr.String(), "run 3 is not resumed: it stopped over a day ago")
	rig.RequirePlanted(drifted, p.Run())
}

func TestAnotherProcessWatchesCancelsAndResumesARun(t *testing.T) {
	rig := driftedRig(t)
	relative := slices.Concat(sweep, []string{"--from", "-5000w", "--to", "now"})
	p, release := midway(rig, "check", relative)
	rig.Await("a progress line", func() bool { return strings.Contains(p.Stderr.String(), "\ncompare: ") })
	require.Regexp(t, `(?m)^compare: [\d,]+ of [\d,]+ ids, [\d,]+/s`, p.Stderr.String())
	require.NotContains(t, p.Stderr.String(), "\x1b", "no terminal, no control codes")

	status := rig.CLI(0, "status", "1", "--json").Run()
	require.Equal(t, store.Running, status.Status)
	require.Equal(t, store.StepCompare, status.Progress.Step)
	require.Regexp(t, `1 +customer +running`, rig.CLI(0, "status").Stdout.String())

	require.Contains(t, rig.CLI(0, "cancel", "1").Stdout.String(), "--resume 1")
	require.Equal(t, 2, p.Wait())
	require.Equal(t, store.Cancelled, p.Run().Status)
	release()

	require.Contains(t, oneLine(rig, "run", "other", "--resume", "1"), "belongs to check customer")
	run := rig.CLI(1, "run", "customer", "--resume", "1", "--json").Run()
	require.True(t, run.Resumed)
	require.Equal(t, status.From, run.From)
	require.Equal(t, status.To, run.To)
	rig.RequirePlanted(drifted, run)
	require.Contains(t, oneLine(rig, "cancel", "1"), "already completed")
}
