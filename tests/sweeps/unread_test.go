package sweeps_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
)

func TestPartitionOverTheTombstoneLimit(t *testing.T) {
	t.Parallel()
	const ids, buried, columns, tombstones = 50, 13, 50, 100_100 // The server's default limit is 100,000.
	rig := checktest.New(t)
	var names []string
	for i := range columns {
		names = append(names, fmt.Sprint("c", i))
	}
	rig.MySQL.Exec("CREATE TABLE queue (id INT PRIMARY KEY, changed DATE DEFAULT '2024-01-01'); CREATE TABLE job (id INT, n INT, PRIMARY KEY (id, n))")
	rig.Cassandra.Exec("CREATE TABLE job (id int, n int, " + strings.Join(names, " int, ") + " int, PRIMARY KEY (id, n))")
	for id := range ids {
		rig.MySQL.Exec(fmt.Sprintf("INSERT INTO queue (id) VALUES (%d); INSERT INTO job VALUES (%[1]d, 0)", id))
		rig.Cassandra.Exec("INSERT INTO job (id, n) VALUES (?, 0)", id)
	}
	rig.Cassandra.Exec("DELETE FROM job WHERE id = 14")
	var writers errgroup.Group
	writers.SetLimit(16)
	for n := range tombstones / columns {
		writers.Go(rig.Cassandra.Session.Query("DELETE "+strings.Join(names, ", ")+" FROM job WHERE id = ? AND n = ?", buried, n+1).Exec)
	}
	require.NoError(t, writers.Wait())
	rig.Configure(`checks:
	queue:
		model: {key: {id: int}, fields: {jobs: {type: list, of: int}}}
		source: {connection: my, table: queue, changed: changed, map: {jobs: {table: job, join: id, from: n}}}
		target: {connection: cql, table: job, map: {jobs: {table: job, join: id, from: n}}}`)

	// The sweep narrows the range that fails, and reads by key what only the source's scan saw.
	want := store.Counts{Selected: ids, Match: ids - 2, Missing: 1, Unread: 1}
	sweep := rig.CLI(2, "run", "queue", "--settle", "0s", "--json").Run()
	assert.Equal(t, want, sweep.Counts)
	assert.EqualValues(t, 1, sweep.UnreadRanges)
	assert.Equal(t, []string{"14 missing"}, rig.OpenLines("queue"))

	window := rig.CLI(2, "run", "queue", "--from", "2024-01-01", "--settle", "0s", "--json").Run()
	assert.Equal(t, want, window.Counts)
	assert.Equal(t, []string{"14 missing"}, rig.OpenLines("queue"))

	// With no key to name, the range alone must still fail the exit code.
	rig.MySQL.Exec("DELETE FROM queue WHERE id IN (13, 14)")
	rig.Configure(`checks:
	other:
		model: {key: {id: int}, fields: {jobs: {type: list, of: int}}}
		source: {connection: my, table: queue, map: {jobs: {table: job, join: id, from: n}}}
		target: {connection: cql, table: job, map: {jobs: {table: job, join: id, from: n}}}`)
	assert.Equal(t, store.Counts{Selected: ids - 2, Match: ids - 2}, rig.CLI(2, "run", "other", "--settle", "0s", "--json").Run().Counts)
}
