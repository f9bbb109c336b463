package cli_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
)

func TestSQLReadsTheStoreAndChangesNothing(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 50, Seed: 1, Drift: 0.2})
	rig.CLI(1, "run", "customer", "--settle", "0s")
	open := rig.Open("customer")

	const query = `SELECT check_name, selected, window_from, E'a\nb' AS text FROM run_history;`
	assert.Regexp(t, `^check_name +selected +window_from +text\ncustomer +5\d +a\\nb\n$`, rig.CLI(0, "sql", query).Stdout.String())
	assert.JSONEq(t, `[{"id": 1, "window_from": null}]`, rig.CLI(0, "sql", "--json", "SELECT id, window_from FROM run;\n").Stdout.String())
	assert.JSONEq(t, `[]`, rig.CLI(0, "sql", "--json", "SELECT id FROM run WHERE false -- none").Stdout.String())
	for refused, complaint := range map[string]string{
		"DELETE FROM discrepancy":          "read-only",
		"COMMIT; DELETE FROM discrepancy":  "multiple commands",
		"SELECT generate_series(1, 10001)": "add a LIMIT",
		" ":                                "empty",
	} {
		assert.Contains(t, rig.CLI(2, "sql", refused).Stderr.String(), complaint)
	}
	assert.Equal(t, open, rig.Open("customer"))
}

func TestReadingTheStoreNeedsNoOtherSecret(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 50, Seed: 1, Drift: 0.2})
	rig.CLI(1, "run", "customer", "--settle", "0s")
	key := rig.Open("customer")[0].Key

	rig.WriteConfig(rig.CustomersConfig(rig.MySQL.URL, "${NOT_SET_URL}", "  profiles:\n", "  profiles:\n    user: me\n    password: ${NOT_SET_PASSWORD}\n") +
		"webhook: ${NOT_SET_HOOK}\n")
	for _, args := range [][]string{{"report", "customer"}, {"export", "customer"}, {"sql", "SELECT entity_key FROM discrepancy"}} {
		assert.Contains(t, rig.CLI(0, args...).Stdout.String(), key, args)
	}
	assert.Contains(t, rig.CLI(0, "status").Stdout.String(), "completed")
	assert.Contains(t, rig.CLI(2, "cancel", "1").Stderr.String(), "has already completed")
	assert.Contains(t, rig.CLI(2, "run", "customer").Stderr.String(), "NOT_SET_PASSWORD is not set")

	rig.WriteConfig(rig.CustomersConfig(rig.Postgres.URL, "${NOT_SET_STORE}"))
	assert.Contains(t, rig.CLI(2, "status").Stderr.String(), "NOT_SET_STORE is not set")
}
