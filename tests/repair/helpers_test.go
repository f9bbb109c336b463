// Package repair_test tests repair from end to end, on real servers.
package repair_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
	"crosscheck/job"
)

var (
	planOnly = store.RepairOrder{}
	apply    = store.RepairOrder{Apply: true}
	destroy  = store.RepairOrder{Apply: true, Delete: true}
)

// bench is a rig with one check, c. The connection pg is the store's own database.
type bench struct {
	*checktest.Rig
	check string
}

// onPostgres returns a bench that has no other database.
func onPostgres(t *testing.T, sql, check string) bench {
	t.Parallel()
	b := bench{&checktest.Rig{T: t, Postgres: testenv.Postgres(t), File: t.TempDir() + "/crosscheck.yaml"}, "c"}
	b.Postgres.Exec(sql)
	b.configure(check)
	return b
}

// onCassandra returns a bench whose source is in Postgres, and whose target is in the connection cql.
func onCassandra(t *testing.T, sql string, cql []string, check string) bench {
	t.Parallel()
	b := bench{&checktest.Rig{T: t, Postgres: testenv.Postgres(t), Cassandra: testenv.Cassandra(t), File: t.TempDir() + "/crosscheck.yaml"}, "c"}
	b.Postgres.Exec(sql)
	for _, statement := range cql {
		b.Cassandra.Exec(statement)
	}
	b.configure(check)
	return b
}

// configure takes the check's lines, each indented by at least two tabs.
func (b bench) configure(check string, pgOptions ...string) {
	connections := fmt.Sprintf("  pg: {%s}\n", strings.Join(append(pgOptions, fmt.Sprintf("url: %q", b.Postgres.URL)), ", "))
	if b.Cassandra != nil {
		connections += fmt.Sprintf("  cql: {url: %q}\n", b.Cassandra.URL)
	}
	b.WriteConfig(fmt.Sprintf("store: {url: %q}\nconnections:\n%schecks:\n  c:%s\n", b.Postgres.URL, connections, strings.ReplaceAll(check, "\t", "  ")))
}

func (b bench) sweep() store.Counts {
	b.T.Helper()
	return b.Run(job.Request{Check: b.check}).Counts
}

func (b bench) request(order store.RepairOrder) job.Request {
	return job.Request{Check: b.check, Repair: &job.Repair{RepairOrder: order}}
}

// repair runs a repair, whose counts must add up.
func (b bench) repair(order store.RepairOrder) store.RepairCounts {
	b.T.Helper()
	return b.counted(b.Run(b.request(order)))
}

func (b bench) counted(run *store.Run) store.RepairCounts {
	b.T.Helper()
	c := run.Repair.RepairCounts
	require.Equal(b.T, store.Completed, run.Status, run.Error)
	require.Equal(b.T, run.Counts.Selected, run.Counts.Ended())
	require.Equal(b.T, run.Counts.Drifted(), c.Left()+c.Repaired+c.Overtaken, "%+v %+v", run.Counts, c)
	return c
}

// mend finds drift, repairs it, and requires that nothing is left.
func (b bench) mend() store.RepairCounts {
	b.T.Helper()
	drifted := b.sweep().Drifted()
	counts := b.repair(destroy)
	require.Equal(b.T, drifted, counts.Repaired, "%+v %v", counts, b.left())
	require.Empty(b.T, b.Open(b.check))
	require.Zero(b.T, b.sweep().Drifted())
	return counts
}

// left returns why the last repair left each key as it was.
func (b bench) left() map[string]string {
	why := map[string]string{}
	for _, line := range b.texts(`SELECT entity_key || E'\n' || outcome || ': ' || detail FROM crosscheck.repair
		WHERE outcome IN ('refused', 'not_repaired') AND run_id = (SELECT max(id) FROM crosscheck.run WHERE mode = 'repair')`) {
		key, reason, _ := strings.Cut(line, "\n")
		why[key] = reason
	}
	return why
}

func (b bench) texts(sql string) []string {
	b.T.Helper()
	rows, _ := b.Postgres.Pool.Query(b.T.Context(), sql)
	texts, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(b.T, err)
	return texts
}

func (b bench) text(sql string) string {
	b.T.Helper()
	return strings.Join(b.texts(sql), "\n")
}

func (b bench) await(condition string) {
	b.T.Helper()
	require.Eventually(b.T, func() bool {
		var holds bool
		return b.Postgres.Pool.QueryRow(context.Background(), "SELECT "+condition).Scan(&holds) == nil && holds
	}, checktest.Timeout, pollInterval, condition)
}

const pollInterval = 10 * time.Millisecond

// pause stops every repair between its last read and its write, by locking the audit
// trail. reached waits until one is there.
func (b bench) pause() (reached, release func()) {
	tx, err := b.Postgres.Pool.Begin(b.T.Context())
	require.NoError(b.T, err)
	b.T.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	_, err = tx.Exec(b.T.Context(), `LOCK crosscheck.repair_batch IN SHARE MODE`)
	require.NoError(b.T, err)
	return func() { b.awaitLock("crosscheck.repair_batch") }, func() { require.NoError(b.T, tx.Rollback(b.T.Context())) }
}

func (b bench) awaitLock(table string) {
	b.await(`EXISTS (SELECT FROM pg_locks WHERE NOT granted AND relation = '` + table + `'::regclass
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`)
}

// repairAround runs a repair, and calls between after it has read and before it writes.
func (b bench) repairAround(order store.RepairOrder, between func()) store.RepairCounts {
	b.T.Helper()
	reached, release := b.pause()
	request := b.request(order)
	request.Settle = "0s"
	started, err := b.Engine().Start(b.T.Context(), request)
	require.NoError(b.T, err)
	reached()
	between()
	release()
	run, err := b.Engine().Wait(b.T.Context(), started.ID, nil)
	require.NoError(b.T, err)
	return b.counted(run)
}
