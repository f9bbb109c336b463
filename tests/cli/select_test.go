package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

func TestKeysAndExitCodes(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 50, Seed: 1}, "settle: 10s", "settle: 0s")
	good, lost := customers.ID(1), customers.ID(2)
	require.Contains(t, rig.CLI(0, "run", "customer", "--strict").Stdout.String(), "Nothing differs.")
	require.Contains(t, rig.CLI(0, "run", "customer", "--from", "2031-01-01").Stdout.String(), "Nothing was selected")
	require.Contains(t, rig.CLI(1, "run", "customer", "--from", "2031-01-01", "--strict").Stderr.String(), "selected nothing")

	rig.Cassandra.Exec("DELETE FROM customer_json WHERE customer_id = ?", lost)
	want := store.Counts{Selected: 3, Match: 1, Missing: 1, Absent: 1}
	require.Equal(t, want, rig.CLI(1, "run", "customer", "--json", "--key", good, "--key", lost, "--key", good, "--key", "no, one").Run().Counts)

	file := filepath.Join(t.TempDir(), "keys.txt")
	require.NoError(t, os.WriteFile(file, []byte("\ufeff"+good+"\r\n\r\n"+lost+"\r\nno one"), 0o600))
	require.Equal(t, want, rig.CLI(1, "run", "customer", "--json", "--keys", file).Run().Counts)
	require.Zero(t, rig.CLI(0, "run", "customer", "--json", "--keys", "-").Run().Counts, "no keys are not a sweep")

	rig.CLI(0, "run", "customer", "--key", good)
	require.Contains(t, rig.CLI(1, "run", "customer", "--key", good, "--strict").Stderr.String(), "discrepancies open")
}

func TestASampleEstimatesTheDriftRate(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 3000, Seed: 3, Drift: 0.2}
	rig.Customers(data, "settle: 10s", "settle: 0s")
	all := data.ExpectedCounts(nil, nil)
	rate := 1 - float64(all.Match)/float64(all.Selected-all.Extra)

	run := rig.CLI(1, "run", "customer", "--sample", "500", "--json").Run()
	require.EqualValues(t, 500, run.Counts.Selected)
	e := run.Estimate
	require.InDelta(t, float64(run.Counts.Drifted())/500, e.Rate, 1e-9)
	require.True(t, e.Low < e.Rate && e.Rate < e.High, "%+v", e)
	require.InDelta(t, 0.068, e.High-e.Low, 0.02)
	require.InDelta(t, rate, e.Rate, 0.1, "six standard deviations")

	whole := rig.CLI(1, "run", "customer", "--sample", "100000", "--json").Run()
	require.InDelta(t, rate, whole.Estimate.Rate, 1e-9)
	require.Contains(t, rig.CLI(0, "status", "1").Stdout.String(), "95% confidence")
}
