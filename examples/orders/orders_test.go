package orders_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/orders"
	"crosscheck/internal/checktest"
	"crosscheck/job"
)

func TestWindowAndSweepFindExactlyThePlantedDrift(t *testing.T) {
	rig, data := checktest.New(t), orders.Dataset{Count: 2000, Seed: 1, Drift: 0.08}
	require.NoError(t, data.Load(t.Context(), rig.MySQL.URL, rig.Cassandra.URL, false))
	require.ErrorContains(t, data.Load(t.Context(), rig.MySQL.URL, rig.Cassandra.URL, false), "already exists")
	t.Setenv("ORDERS_MYSQL", rig.MySQL.URL)
	t.Setenv("ORDERS_CASSANDRA", rig.Cassandra.URL)
	t.Setenv("CROSSCHECK_STORE", rig.Postgres.URL)
	rig.WriteConfig(orders.Config)

	window, sweep := job.Request{Check: "order", From: "2026-01-20", To: "2026-03-01"}, job.Request{Check: "order"}
	for _, request := range []job.Request{window, sweep, sweep} {
		run := rig.Run(request)
		var want, got []orders.Finding
		counts := data.Expected(run.From, run.To, func(f orders.Finding) { want = append(want, f) })
		for _, d := range rig.Open("order") {
			got = append(got, orders.Finding{Key: d.Key, Kind: d.Kind, Path: d.Path})
		}
		require.NotEmpty(t, want)
		require.Equal(t, want, got)
		require.Equal(t, fmt.Sprintf("%+v", counts), fmt.Sprintf("%+v", run.Counts))
	}

	open := rig.Open("order")
	rig.Run(window)
	require.Equal(t, open, rig.Open("order"), "a window must not resolve the misplaced rows that a sweep found")
}
