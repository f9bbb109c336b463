package live_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
)

// bare is a store with a run whose chunks the test does itself.
type bare struct {
	*checktest.Rig
	*store.Store
	run int64
}

func newBare(t *testing.T) *bare {
	t.Parallel()
	b := &bare{Rig: &checktest.Rig{T: t, Postgres: testenv.Postgres(t)}}
	b.Store = b.open()
	return b
}

func (b *bare) open() *store.Store {
	s, err := store.Open(b.T.Context(), b.Postgres.URL)
	require.NoError(b.T, err)
	b.T.Cleanup(s.Close)
	return s
}

func (b *bare) begin(chunks int) {
	d := &store.Draft{Check: "c", Mode: store.Sweep, Definition: "d", Plan: []byte("{}")}
	for range chunks {
		d.Chunks = append(d.Chunks, store.Chunk{Kind: "scan", Priority: 1})
	}
	var err error
	b.run, _, err = b.Store.Start(b.T.Context(), d)
	require.NoError(b.T, err)
}

func (b *bare) advance() (store.Outlook, error) {
	return b.Advance(b.T.Context(), b.run, func(store.Stage) store.Transition { return store.Transition{Step: store.StepCompare, Buckets: 1} })
}

func TestOfChunksThatFinishAtOnceEachCountsOnceAndTheLastEndsTheRun(t *testing.T) {
	b := newBare(t)
	for range 20 {
		b.begin(2)
		var all errgroup.Group
		for _, id := range checktest.Column[int64](b.Rig, "SELECT id FROM crosscheck.chunk, generate_series(1, 2) WHERE run_id = $1", b.run) {
			all.Go(func() error {
				_, err := b.Commit(t.Context(), "c", &store.Claim{ID: id, Run: b.run}, &store.Result{Counts: store.Counts{Selected: 1, Match: 1}})
				if err == nil {
					_, err = b.advance()
				}
				if err == store.ErrFenced { //nolint:errorlint // It is never wrapped.
					return nil
				}
				return err
			})
		}
		require.NoError(t, all.Wait())
		require.Equal(t, 1, b.Count("crosscheck.run WHERE id = $1 AND status = 'completed' AND match = 2", b.run))
	}
}

// Workers look every second, so what moves after 6 s of silence moves within 10.
func TestTakeover(t *testing.T) {
	b := newBare(t)
	b.begin(1)
	other := b.open()
	moves := func(state string, progressing bool, silent time.Duration) bool {
		b.Postgres.Exec("UPDATE crosscheck.chunk SET due_at = now(); UPDATE crosscheck.run SET active_at = now() - interval '6 seconds'")
		_, err := b.advance()
		require.NoError(t, err)
		jobs := checktest.Column[int64](b.Rig,
			"UPDATE crosscheck.river_job SET state = $1, attempted_at = now() - interval '6 seconds' RETURNING id", state)
		if !progressing {
			jobs = nil
		}
		require.NoError(t, other.Beat(t.Context(), b.run, store.Beat{Jobs: jobs}))
		b.Postgres.Exec("UPDATE crosscheck.worker SET seen_at = now() - $1::interval", silent)
		moved, err := b.Takeover(t.Context(), b.run)
		require.NoError(t, err)
		return moved > 0
	}
	const justHeard = -time.Hour // However slow the test is.
	require.False(t, moves("available", false, justHeard), "it waits for a worker")
	require.False(t, moves("running", true, justHeard), "its worker is busy with it")
	require.True(t, moves("running", true, 6*time.Second), "its worker is silent")
	require.True(t, moves("running", false, justHeard), "its worker beats, but is hung")
	require.Equal(t, 1, b.Count("crosscheck.chunk WHERE strikes = 2"))
	require.True(t, moves("retryable", false, justHeard), "River has put it off")
}

func TestAWorkerThatFreezesInACommitLosesItsLocks(t *testing.T) {
	b := newBare(t)
	b.begin(1)
	frozen := b.open()
	require.NoError(t, frozen.Beat(t.Context(), b.run, store.Beat{}))
	conn, err := frozen.Pool.Acquire(t.Context())
	require.NoError(t, err)
	defer conn.Release()
	// Half a pipeline: no timeout of the server's applies to it.
	pipeline := conn.Conn().PgConn().StartPipeline(context.Background())
	pipeline.SendQueryParams("UPDATE run SET active_at = now()", nil, nil, nil, nil)
	pipeline.SendFlushRequest()
	require.NoError(t, pipeline.Flush())
	result, err := pipeline.GetResults()
	require.NoError(t, err)
	_, err = result.(*pgconn.ResultReader).Close()
	require.NoError(t, err)

	// Commits that wait for the lock take every connection of the pool.
	var waiting errgroup.Group
	for range b.Pool.Config().MaxConns {
		waiting.Go(func() error {
			_, err := b.Pool.Exec(t.Context(), "UPDATE run SET active_at = now()")
			return err
		})
	}
	b.Await("the frozen transaction to end", func() bool {
		_, err := b.Takeover(t.Context(), b.run)
		require.NoError(t, err)
		return b.Count("pg_stat_activity WHERE pid = $1", conn.Conn().PgConn().PID()) == 0
	})
	require.NoError(t, waiting.Wait())
}

func TestManyProcessesMigrateAnEmptyStoreAtOnce(t *testing.T) {
	t.Parallel()
	db := testenv.Postgres(t)
	var all errgroup.Group
	secrets := make([][]byte, 6)
	for i := range secrets {
		all.Go(func() error {
			s, err := store.Open(t.Context(), db.URL)
			if err == nil {
				secrets[i] = s.Secret
				s.Close()
			}
			return err
		})
	}
	require.NoError(t, all.Wait())
	for _, secret := range secrets {
		require.Len(t, secret, 32)
		require.Equal(t, secrets[0], secret)
	}

	db.Exec("INSERT INTO crosscheck.goose_db_version (version_id, is_applied) VALUES (99999, true)")
	_, err := store.Open(t.Context(), db.URL)
	require.ErrorContains(t, err, "upgrade crosscheck")
}

func TestRetentionKeepsAYearOfRunsSmall(t *testing.T) {
	const perDay = 96
	b := newBare(t)
	b.Postgres.Exec(`
		BEGIN;
		SET LOCAL search_path = crosscheck;
		INSERT INTO run (check_name, mode, started_by, status, request, definition, started_at, finished_at, active_at)
		SELECT 'c', 'window', 'schedule', 'completed', md5(at::text), 'd', at, at, at
		FROM generate_series(now() - interval '8760 hours' + interval '14 minutes', now(), '15 minutes') at;
		INSERT INTO step (run_id, name) SELECT id, unnest('{select,compare}'::text[]) FROM run;
		INSERT INTO worker SELECT id, 'w', active_at, false, '{}', 1, 1 FROM run;
		INSERT INTO plan SELECT id, '{}' FROM run;
		INSERT INTO chunk (run_id, kind, lane, priority, queued, done_at) SELECT id, 'pair', 0, 1, true, active_at FROM run;
		INSERT INTO pack (run_id, buckets, bucket, role, ids, keys, marks) SELECT id, 1, 0, 0, 1, 'k', '' FROM run;
		INSERT INTO tally (check_name, at, checked) SELECT 'c', active_at, 100 FROM run;
		INSERT INTO discrepancy (check_name, entity_key, kind, field, path, detail, key_tail, first_run_id, last_run_id,
		                         first_seen_at, last_seen_at, read_at, resolved_at)
		SELECT 'c', id, 'missing', '', '', '', '', id, id, active_at, active_at, active_at, CASE WHEN id > 10 THEN active_at END FROM run;
		COMMIT`)
	b.begin(1)
	_, err := b.Stop(t.Context(), b.run, store.Failed, "interrupted")
	require.NoError(t, err)
	require.NoError(t, b.Prune(t.Context(), 90*24*time.Hour))

	for from, want := range map[string]int{
		"run": 90*perDay + 1, "step": 2*90*perDay + 1, "worker": 90 * perDay,
		"plan": perDay + 1, "chunk": perDay + 1, "selection": perDay,
		"discrepancy WHERE resolved_at IS NOT NULL": 90 * perDay, "discrepancy WHERE resolved_at IS NULL": 10,
	} {
		require.Equal(t, want, b.Count("crosscheck."+from), from)
	}
	require.LessOrEqual(t, b.Count("crosscheck.tally"), 91*perDay)
	require.NoError(t, b.Resume(t.Context(), b.run), "a run that has just failed keeps what it needs")

	began := time.Now()
	latest, err := b.Runs(t.Context(), store.RunFilter{Check: "c", Limit: 20})
	require.NoError(t, err)
	require.Len(t, latest, 20)
	t.Log("listing the latest runs took", time.Since(began))
}
