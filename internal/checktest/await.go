package checktest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

// Await waits for a condition, which it tests on the caller's goroutine.
func (r *Rig) Await(what string, holds func() bool) {
	r.T.Helper()
	for deadline := time.Now().Add(Timeout); !holds(); time.Sleep(25 * time.Millisecond) {
		require.True(r.T, time.Now().Before(deadline), "waited in vain for: %s", what)
	}
}

// AwaitSQL waits until a query of the store finds a row. Its schema need not exist yet.
func (r *Rig) AwaitSQL(query string, args ...any) {
	r.T.Helper()
	r.Await(query, func() (found bool) {
		err := r.Postgres.Pool.QueryRow(r.T.Context(), "SELECT EXISTS ("+query+")", args...).Scan(&found)
		return err == nil && found
	})
}

// Column returns the values that a query of the store gives.
func Column[T any](r *Rig, query string, args ...any) []T {
	r.T.Helper()
	rows, _ := r.Postgres.Pool.Query(r.T.Context(), query, args...)
	values, err := pgx.CollectRows(rows, pgx.RowTo[T])
	require.NoError(r.T, err, query)
	return values
}

// Count returns the number of the store's rows in a FROM clause.
func (r *Rig) Count(from string, args ...any) int {
	r.T.Helper()
	return Column[int](r, "SELECT count(*) FROM "+from, args...)[0]
}

// Start starts a run in the Engine, and returns its id.
func (r *Rig) Start(request job.Request) int64 {
	r.T.Helper()
	run, err := r.Engine().Start(r.T.Context(), request)
	require.NoError(r.T, err)
	return run.ID
}

// Finish has the Engine work on a run, which must end with this status.
func (r *Rig) Finish(id int64, status store.Status) *store.Run {
	r.T.Helper()
	ctx, cancel := context.WithTimeout(r.T.Context(), Timeout)
	defer cancel()
	run, err := r.Engine().Wait(ctx, id, nil)
	require.NoError(r.T, err)
	require.Equal(r.T, status, run.Status, run.Error)
	return run
}

// Go runs functions until stop is called, or the test ends.
func (r *Rig) Go(functions ...func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(r.T.Context())
	var all sync.WaitGroup
	for _, f := range functions {
		all.Go(func() { f(ctx) })
	}
	stop = func() {
		cancel()
		all.Wait()
	}
	r.T.Cleanup(stop)
	return stop
}

// HoldChunks keeps chunks of a kind from committing until release, by a trigger that
// refuses them. The first few, as many as spare, get through.
func (r *Rig) HoldChunks(kind string, spare int) (release func()) {
	r.T.Helper()
	r.Engine() // It makes the schema.
	pooled, err := r.Postgres.Pool.Acquire(r.T.Context())
	require.NoError(r.T, err)
	conn := pooled.Hijack()
	_, err = conn.Exec(r.T.Context(), fmt.Sprintf(`
		SELECT pg_advisory_lock(1);
		CREATE OR REPLACE FUNCTION public.hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			IF (SELECT count(*) FROM crosscheck.chunk WHERE run_id = NEW.run_id AND kind = NEW.kind AND done_at IS NOT NULL) >= %d
				AND NOT pg_try_advisory_xact_lock_shared(1) THEN
				RAISE EXCEPTION 'held by the test' USING ERRCODE = 'lock_not_available';
			END IF;
			RETURN NEW;
		END $$;
		CREATE OR REPLACE TRIGGER hold BEFORE UPDATE OF done_at ON crosscheck.chunk
			FOR EACH ROW WHEN (NEW.kind = '%s') EXECUTE FUNCTION public.hold()`, spare, kind))
	require.NoError(r.T, err)
	release = sync.OnceFunc(func() { _ = conn.Close(context.Background()) })
	r.T.Cleanup(release)
	return release
}

// LockCustomers is LockTables for the customers example.
func (r *Rig) LockCustomers() (release func()) {
	return r.LockTables("customer_info", "phone_info", "email_info")
}

// Source returns the replacement that gives the customers example's MySQL connection a setting.
func Source(setting string) []string { return []string{"  crm:\n", "  crm:\n    " + setting + "\n"} }

// LockTables makes every read of some MySQL tables wait until release.
func (r *Rig) LockTables(tables ...string) (release func()) {
	r.T.Helper()
	conn, err := r.MySQL.DB.Conn(r.T.Context())
	require.NoError(r.T, err)
	_, err = conn.ExecContext(r.T.Context(), "LOCK TABLES "+strings.Join(tables, " WRITE, ")+" WRITE")
	require.NoError(r.T, err)
	release = sync.OnceFunc(func() {
		_, _ = conn.ExecContext(context.Background(), "UNLOCK TABLES") // A broken connection holds no lock.
		_ = conn.Close()
	})
	r.T.Cleanup(release)
	return release
}

// Blocked counts the queries that wait for LockTables.
func (r *Rig) Blocked() (queries int) {
	r.T.Helper()
	require.NoError(r.T, r.MySQL.DB.QueryRow(
		`SELECT COUNT(*) FROM information_schema.processlist WHERE db = DATABASE() AND state LIKE 'Waiting for table%'`).Scan(&queries))
	return queries
}
