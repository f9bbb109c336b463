//go:build cluster

// Package cluster_test runs against three Cassandra nodes. Run it with make test-cluster.
package cluster_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/job"
)

func stack(t *testing.T, args ...string) {
	output, err := exec.Command("../../scripts/stack", args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
}

func TestARunFinishesRightWithOneNodeDown(t *testing.T) {
	require.Equal(t, "cluster", os.Getenv("STACK"), "this test stops its servers: run it with make test-cluster")
	rig, data := checktest.New(t), customers.Dataset{Count: 5000, Seed: 1, Drift: 0.05}
	rig.Customers(data, "settle: 10s", "settle: 100ms")
	var replication map[string]string
	require.NoError(t, rig.Cassandra.Session.Query(
		"SELECT replication FROM system_schema.keyspaces WHERE keyspace_name = ?", rig.Cassandra.Name).Scan(&replication))
	require.Equal(t, "3", replication["replication_factor"])
	t.Cleanup(func() { stack(t, "up") })

	// The node goes down while a process reads from it.
	release := rig.HoldChunks("check", 0)
	window := rig.Spawn("run", "customer", "--from", "2026-01-10", "--json")
	rig.Await("reads by key", func() bool { return strings.Contains(window.Stderr.String(), "held by the test") })
	stack(t, "stop", "cassandra3")
	release()
	require.Equal(t, 1, window.Wait(), window.Stderr.String())
	rig.RequirePlanted(data, window.Run())

	// Another process starts while it is down, and has it as its first contact point.
	rig.WriteConfig(rig.CustomersConfig("settle: 10s", "settle: 100ms", "cassandra://", "cassandra://127.0.0.3,"))
	rig.RequirePlanted(data, rig.CLI(1, "run", "customer", "--json").Run())

	// Without a quorum there is no verdict.
	stack(t, "stop", "cassandra2")
	rig.Engine().Databases.Patience = 0
	if run, err := rig.Try(job.Request{Check: "customer", Keys: []string{customers.ID(1)}}); err != nil {
		require.ErrorContains(t, err, "unavailable")
	} else {
		require.Equal(t, store.Failed, run.Status)
		require.Zero(t, run.Counts.Ended())
	}
}
