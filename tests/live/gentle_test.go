package live_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// A slow machine only makes this easier to pass.
func TestMaxRowsPerSecondHoldsAcrossWorkers(t *testing.T) {
	const limit = 4000
	rig := customersRig(t, checktest.Source("max_rows_per_second: 4000")...)
	for range 2 {
		rig.Go(rig.NewEngine().Work)
	}
	for _, request := range []job.Request{everything, {Check: "customer"}} {
		run := rig.Run(request)
		rig.RequirePlanted(drifted, run)
		rate := float64(run.Usage.SourceRows) / run.FinishedAt.Sub(run.StartedAt).Seconds()
		t.Logf("%s: %d rows, at %.0f a second", run.Mode, run.Usage.SourceRows, rate)
		require.Less(t, rate, 1.2*limit, "the last read is not waited for")
		require.Greater(t, rig.Count("crosscheck.worker WHERE run_id = $1", run.ID), 1)
	}
}

func TestConnectionsAreBoundedAndACancelLeavesNoQuery(t *testing.T) {
	rig := customersRig(t, checktest.Source("max_connections: 2")...)
	release := rig.HoldChunks("check", 0)
	id := rig.Start(everything)
	rig.AwaitSQL("SELECT FROM crosscheck.chunk WHERE kind = 'check'")
	unlock := rig.LockCustomers()
	rig.AwaitSQL("SELECT FROM crosscheck.worker WHERE cardinality(jobs) > 4")
	rig.Await("both connections", func() bool { return rig.Blocked() >= 2 })
	require.Equal(t, 2, rig.Blocked())
	require.LessOrEqual(t, rig.Count("pg_stat_activity WHERE application_name = $1", rig.Engine().Store.Worker), 19)

	rig.CLI(0, "cancel", "1")
	rig.Finish(id, store.Cancelled)
	// Left alone, the queries would wait for their own timeout, which is longer.
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	rig.Await("the queries to end", func() bool { return rig.Blocked() == 0 || ctx.Err() != nil })
	require.NoError(t, ctx.Err())
	unlock()
	release()
	require.Zero(t, rig.Count("crosscheck.discrepancy"))
}
