// Package cli_test tests the commands as users run them.
package cli_test

import (
	"testing"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
)

func TestRunFindsExactlyThePlantedDrift(t *testing.T) {
	t.Parallel()
	rig, data := checktest.New(t), customers.Dataset{Count: 5000, Seed: 1, Drift: 0.02}
	rig.Customers(data)

	window := rig.CLI(1, "run", "customer", "--from", "2026-01-10", "--to", "2026-02-20 12:00", "--settle", "200ms", "--json")
	rig.RequirePlanted(data, window.Run())
	sweep := rig.CLI(1, "run", "customer", "--settle", "200ms", "--json")
	rig.RequirePlanted(data, sweep.Run())
}
