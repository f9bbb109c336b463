package job_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/job"
)

func TestSplitBucketsLoseAndRepeatNoID(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 1200, Seed: 5, Drift: 0.05}
	rig.Customers(data)
	for _, c := range []struct {
		request   job.Request
		limit     int64
		firstPass int // The most buckets that step 1 deals ids into.
	}{{job.Request{Check: "customer", From: "2026-01-01"}, 50, 16}, {job.Request{Check: "customer"}, 15, 128}} {
		rig.Engine().SetBucketLimits(c.limit, c.limit)
		run := rig.Run(c.request)
		rig.RequirePlanted(data, run)
		require.Len(t, rig.SelectedKeys(run), int(run.Counts.Selected))
		var buckets int
		require.NoError(t, rig.Postgres.Pool.QueryRow(t.Context(), "SELECT max(buckets) FROM crosscheck.pack WHERE run_id = $1", run.ID).Scan(&buckets))
		require.Greater(t, buckets, c.firstPass, "the buckets must have been split")
	}
}

func TestAChunkWithManySuspectsHandsOnTheRest(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 12_000, Seed: 6, Drift: 0.9}
	rig.Customers(data)
	run := rig.Run(job.Request{Check: "customer", From: "2026-01-01"})
	rig.RequirePlanted(data, run)
	const pairAndOneRound = 1 + 8
	require.Greater(t, run.Steps[1].Chunks, int64(pairAndOneRound))
}
