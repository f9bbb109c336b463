package live_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/job"
)

func TestADiscrepancyIsOpenedOnceRefreshedAndResolved(t *testing.T) {
	r := newItems(t)
	r.source(1, "right", "right")
	r.target(1, "wrong", "wrong")
	require.EqualValues(t, 2, r.Run(sweepItems).Opened)

	r.target(1, "worse", "right")
	second := r.Run(sweepItems)
	require.Equal(t, []int64{0, 1}, []int64{second.Opened, second.Resolved})
	require.Equal(t, 1, r.Count(`crosscheck.discrepancy WHERE path = 'a' AND target_value = 'worse'
		AND (first_run_id, last_run_id) = (1, 2) AND last_seen_at > first_seen_at`))

	r.target(1, "right", "wrong")
	r.Run(sweepItems)
	require.ElementsMatch(t, []string{"1 different a: equal", "1 different b: equal", "1 different b: open"}, r.history())
}

func TestNothingStaysOpenForEver(t *testing.T) {
	r := newItems(t)
	for id := 1; id <= 2; id++ {
		r.source(id, "right", "")
		r.target(id, "wrong", "")
	}
	r.source(3, "", "right")
	r.target(3, "", "wrong")
	r.Run(sweepItems)

	r.Cassandra.Exec("DELETE FROM item WHERE id IN (1, 2)")
	r.MySQL.Exec("DELETE FROM item WHERE id = 2")
	r.configure("b: text, ", "")
	require.Equal(t, store.Counts{Selected: 3, Match: 1, Absent: 1, Missing: 1}, r.Run(sweepItems).Counts)
	require.Equal(t, []string{"1 different a: superseded", "1 missing : open", "2 different a: equal", "3 different b: remapped"}, r.history())
}

func TestAnOlderReadDoesNotCloseANewerDiscrepancy(t *testing.T) {
	r := newItems(t)
	r.both(1, "right")
	release := r.HoldChunks("pair", 0)
	stalled := r.Start(job.Request{Check: "item", Keys: []string{"1"}})
	// A commit first deletes the packs that it has used up.
	lock, err := r.Postgres.Pool.Begin(t.Context())
	require.NoError(t, err)
	defer lock.Rollback(t.Context()) //nolint:errcheck // For a test that fails early.
	_, err = lock.Exec(t.Context(), "SELECT FROM crosscheck.pack FOR UPDATE")
	require.NoError(t, err)
	r.AwaitSQL("SELECT FROM pg_stat_activity WHERE $1 = ANY (pg_blocking_pids(pid))", lock.Conn().PgConn().PID())
	release()

	r.target(1, "wrong", "")
	require.EqualValues(t, 1, r.Run(sweepItems).Opened)
	require.NoError(t, lock.Rollback(t.Context()))
	require.Equal(t, store.Counts{Selected: 1, Match: 1}, r.Finish(stalled, store.Completed).Counts)
	require.Equal(t, []string{"1 different a: open"}, r.history())
}
