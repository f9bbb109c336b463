package repair_test

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// hotCheck has a source whose phone differs at every read.
const hotCheck = `
		model: {key: {id: int}, fields: {name: text, phone: text}}
		source: {connection: pg, table: src, map: {phone: {sql: "clock_timestamp()::text"}}}
		target: {connection: pg, table: dst}`

func TestPathsThatKeepChangingAreNeverWritten(t *testing.T) {
	b := onPostgres(t, people+`INSERT INTO src VALUES (1, 'right'); INSERT INTO dst VALUES (1, 'stuck', 'start')`, hotCheck)
	b.sweep()
	// The application's write lands between the repair's first read and its second.
	request := b.request(apply)
	request.Settle = "1h"
	started, err := b.Engine().Start(t.Context(), request)
	require.NoError(t, err)
	b.await(`EXISTS (SELECT FROM crosscheck.chunk WHERE kind = 'settle' AND done_at IS NULL)`)
	b.Postgres.Exec(`UPDATE dst SET phone = 'the application''s'`)
	b.hurry(started.ID)

	run, err := b.Engine().Wait(t.Context(), started.ID, nil)
	require.NoError(t, err)
	assert.Equal(t, store.RepairCounts{Updates: 1, Repaired: 1}, b.counted(run))
	assert.Equal(t, `(1,right,"the application's",default)`, b.text(allPeople))
	assert.Equal(t, []string{"name repaired", "phone open"},
		b.texts(`SELECT path || ' ' || coalesce(resolution, 'open') FROM crosscheck.discrepancy ORDER BY 1`))
}

func TestATargetThatMovedWhileItSettledIsNotOverwritten(t *testing.T) {
	b := onPostgres(t, people+`INSERT INTO src VALUES (1, 'stale'); INSERT INTO dst VALUES (1, 'wrong')`, peopleCheck)
	b.sweep()
	request := b.request(apply)
	request.Settle = "1h"
	started, err := b.Engine().Start(t.Context(), request)
	require.NoError(t, err)
	b.await(`EXISTS (SELECT FROM crosscheck.chunk WHERE kind = 'settle' AND done_at IS NULL)`)
	b.Postgres.Exec(`UPDATE dst SET name = 'newer, and not in the source yet'`)
	b.hurry(started.ID)

	run, err := b.Engine().Wait(t.Context(), started.ID, nil)
	require.NoError(t, err)
	assert.Equal(t, store.RepairCounts{Refused: 1}, b.counted(run))
	assert.Equal(t, "newer, and not in the source yet", b.text(`SELECT name FROM dst`))
}

// hurry makes a run's rereads due at once.
func (b bench) hurry(run int64) {
	b.Postgres.Exec(`
		CREATE FUNCTION due() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.due_at = now(); RETURN NEW; END';
		CREATE TRIGGER due BEFORE INSERT ON crosscheck.chunk FOR EACH ROW EXECUTE FUNCTION due()`)
	b.Postgres.Exec(`UPDATE crosscheck.chunk SET due_at = now() WHERE run_id = $1`, run)
}

func TestAKillBetweenWriteAndCommitLeavesItsAuditRows(t *testing.T) {
	b := onPostgres(t, driftedPeople+`ALTER TABLE dst DROP CONSTRAINT dst_pkey`, peopleCheck)
	b.sweep()
	args := []string{"repair", "c", "--apply", "--delete", "--settle", "0s", "--json"}
	reached, release := b.pause()
	p := b.Spawn(args...)
	reached()
	tx, err := b.Postgres.Pool.Begin(t.Context())
	require.NoError(t, err)
	_, err = tx.Exec(t.Context(), `LOCK crosscheck.discrepancy IN SHARE MODE`)
	require.NoError(t, err)
	release()
	b.awaitLock("crosscheck.discrepancy")
	p.Signal(os.Kill)
	p.Wait()
	// The server would still finish the commit that it has received.
	b.Postgres.Exec(`SELECT pg_terminate_backend(pid, 60000) FROM pg_locks WHERE NOT granted AND relation = 'crosscheck.discrepancy'::regclass
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`)
	require.NoError(t, tx.Rollback(t.Context()))
	const trail = `SELECT entity_key || ' ' || outcome FROM crosscheck.repair ORDER BY 1`
	require.Equal(t, []string{"2 unconfirmed", "3 unconfirmed", "4 unconfirmed"}, b.texts(trail))

	run := b.CLI(0, args...).Run()
	assert.True(t, run.Resumed)
	assert.Equal(t, store.RepairCounts{Inserts: 1, Updates: 1, Deletes: 1, Repaired: 3}, b.counted(run))
	assert.Equal(t, []string{"2 repaired", "3 repaired", "4 repaired"}, b.texts(trail))
	assert.Equal(t, "repaired", b.text(`SELECT DISTINCT resolution FROM crosscheck.discrepancy`))
	assert.Equal(t, store.Counts{Selected: 3, Match: 3}, b.sweep())
}

func TestAFrozenWorkerWritesNothingWhenItWakes(t *testing.T) {
	b := onPostgres(t, people+`ALTER TABLE dst DROP CONSTRAINT dst_pkey; INSERT INTO src VALUES (1, 'a'), (2, 'b')`, peopleCheck)
	b.sweep()
	args := []string{"repair", "c", "--apply", "--settle", "0s"}
	reached, release := b.pause()
	frozen := b.Spawn(args...)
	reached()
	frozen.Signal(syscall.SIGSTOP)
	release()
	b.CLI(0, args...)
	b.Postgres.Exec(`DELETE FROM src WHERE id = 2; DELETE FROM dst WHERE id = 2`)
	frozen.Signal(syscall.SIGCONT)
	assert.Equal(t, 0, frozen.Wait())
	assert.Equal(t, "(1,a,,default)", b.text(allPeople))
}

func TestRacingInsertsDoNotDoubleARow(t *testing.T) {
	b := onPostgres(t, people+`ALTER TABLE dst DROP CONSTRAINT dst_pkey`, peopleCheck)
	db, err := b.Engine().Databases.Store(t.Context(), "pg")
	require.NoError(t, err)
	schema, err := db.Describe(t.Context(), "dst")
	require.NoError(t, err)
	shape := &readers.Shape{Root: &readers.Table{Schema: schema, Columns: []*readers.Column{schema.Column("id")}}, Address: []int{0}}
	writer, err := db.(readers.Writable).OpenWriter(t.Context(), shape, []int{0})
	require.NoError(t, err)
	for ids := range slices.Chunk(b.texts(`SELECT generate_series(1, 2000)::text`), 200) {
		var workers errgroup.Group
		for range 4 {
			workers.Go(func() error {
				var writes []*readers.Write
				for _, id := range ids {
					writes = append(writes, &readers.Write{Action: readers.Insert, New: []model.Value{model.TextOf(id)}, Columns: []int{0}})
				}
				_, err := writer.Write(t.Context(), writes)
				return err
			})
		}
		require.NoError(t, workers.Wait())
	}
	assert.Equal(t, "2000", b.text(`SELECT count(*)::text FROM dst`))
}

func TestOneRepairOfACheckWritesAtATime(t *testing.T) {
	b := onPostgres(t, driftedPeople, peopleCheck)
	b.sweep()
	start := func(order store.RepairOrder) (*store.Run, error) {
		request := b.request(order)
		request.Settle = "1h"
		return b.Engine().Start(t.Context(), request)
	}
	stopped, err := start(destroy)
	require.NoError(t, err)
	_, err = b.Engine().Store.Stop(t.Context(), stopped.ID, store.Failed, "by the test")
	require.NoError(t, err)
	request := b.request(apply)
	request.Keys, request.Settle = []string{"2"}, "1h"
	running, err := b.Engine().Start(t.Context(), request)
	require.NoError(t, err)

	refusal := fmt.Sprintf("run %d is already repairing c; finish it with: crosscheck repair c --apply --resume %[1]d", running.ID)
	assert.Contains(t, b.CLI(2, "repair", "c", "--apply").Stderr.String(), refusal, "a new run")
	_, err = start(destroy)
	require.ErrorContains(t, err, refusal, "a run resumed by its request")
	_, err = b.Engine().Resume(t.Context(), "c", stopped.ID)
	require.ErrorContains(t, err, refusal, "a run resumed by its id")

	joined, err := b.Engine().Start(t.Context(), request)
	require.NoError(t, err)
	assert.Equal(t, running.ID, joined.ID)
	_, err = start(planOnly)
	require.NoError(t, err)
	_, err = b.Engine().Store.Stop(t.Context(), running.ID, store.Cancelled, "")
	require.NoError(t, err)
	_, err = b.Engine().Resume(t.Context(), "c", stopped.ID)
	require.NoError(t, err)
}
