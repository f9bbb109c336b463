package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
	"crosscheck/internal/report"
)

func TestReportAndExportShowWhatARunFound(t *testing.T) {
	t.Parallel()
	rig := checktest.New(t)
	rig.Customers(customers.Dataset{Count: 300, Seed: 1, Drift: 0.2})
	require.Contains(t, rig.CLI(0, "report", "customer").Stdout.String(), "no runs on record")
	run, open := rig.CLI(1, "run", "customer", "--settle", "0s", "--json").Run(), rig.Open("customer")

	var overview report.Overview
	require.NoError(t, json.Unmarshal([]byte(rig.CLI(0, "report", "customer", "--json").Stdout.String()), &overview))
	require.EqualValues(t, len(open), overview.Open)
	require.Equal(t, run.Counts.Drifted(), overview.OpenEntities)
	require.Equal(t, run.ID, overview.LastSweep.ID)
	text := rig.CLI(0, "report", "customer", "--field", "phones").Stdout.String()
	require.Contains(t, text, "Drift: up by")
	require.Contains(t, text, "phones[")
	require.NotContains(t, text, "first_name")
	require.Regexp(t, `customer +\d+ .*completed`, rig.CLI(0, "report").Stdout.String())

	rolled := []string{"export", "customer", "--output", "out.csv", "--max-size", "4kB"}
	files, records := strings.Fields(rig.CLI(0, rolled...).Stdout.String()), 0
	require.Greater(t, len(files), 1)
	for _, name := range files {
		content, err := os.ReadFile(filepath.Join(filepath.Dir(rig.File), name))
		require.NoError(t, err)
		require.True(t, strings.HasPrefix(string(content), "id,check_name,"))
		require.LessOrEqual(t, len(content), 4000)
		records += strings.Count(string(content), `,"customer",`)
	}
	require.Equal(t, len(open), records)

	for complaint, args := range map[string][]string{
		"out-00001.csv exists": rolled,
		`"custmer"`:            {"export", "custmer"},
		`no field "frist"`:     {"report", "customer", "--field", "frist"},
		"need a check":         {"report", "--kind", "missing"},
		"needs --output":       {"export", "customer", "--max-size", "1MB"},
		"such as 100MB":        {"export", "customer", "--output", "x", "--max-size", "100"},
	} {
		require.Contains(t, rig.CLI(2, args...).Stderr.String(), complaint)
	}
}

func TestExportedKeysCanBeRunAgain(t *testing.T) {
	t.Parallel()
	rig, keys := checktest.New(t), []string{"plain", " padded ", " ", "two\nlines", `"quoted"`, "nul\x00", "cr\r"}
	rig.MySQL.Exec("CREATE TABLE item (id VARCHAR(20) COLLATE utf8mb4_bin PRIMARY KEY, n INT)")
	rig.Cassandra.Exec("CREATE TABLE item (id text PRIMARY KEY, n int)")
	for _, key := range keys {
		rig.MySQL.Exec("INSERT INTO item VALUES (?, 1)", key)
	}
	rig.Configure(`checks:
	item:
		settle: 0s
		model: {key: {id: text}, fields: {n: int}}
		source: {connection: my, table: item}
		target: {connection: cql, table: item}`)
	rig.CLI(1, "run", "item")
	rig.CLI(0, "export", "item", "--format", "keys", "--output", "keys.txt")
	again := rig.CLI(1, "run", "item", "--keys", "keys.txt", "--json").Run()
	require.EqualValues(t, len(keys), again.Counts.Missing)
	require.Zero(t, again.Opened)
}
