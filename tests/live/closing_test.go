package live_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/compare"
	"crosscheck/internal/checktest"
	"crosscheck/internal/store"
	"crosscheck/model"
)

// A connection keeps a commit's plans while the tables grow.
func TestAPlanMadeOnAnEmptyTableClosesDiscrepanciesByLookups(t *testing.T) {
	b := newBare(t)
	b.Postgres.Exec("VACUUM ANALYZE crosscheck.discrepancy, crosscheck.unsettled")
	b.begin(1)
	claim, err := b.Claim(t.Context(), 1)
	require.NoError(t, err)
	_, err = b.Commit(t.Context(), "c", claim, &store.Result{Findings: store.Findings{Verdicts: []store.Verdict{{Key: "k", Resolution: store.Equal}}}})
	require.NoError(t, err)

	var plan []string
	for _, conn := range b.Pool.AcquireAllIdle(t.Context()) {
		var name string
		if conn.QueryRow(t.Context(), "SELECT name FROM pg_prepared_statements WHERE statement ~ 'closing\\sAS' AND generic_plans = 1").Scan(&name) == nil {
			_, err = conn.Exec(t.Context(), "SET plan_cache_mode = force_generic_plan")
			assert.NoError(t, err)
			rows, _ := conn.Query(t.Context(), "EXPLAIN EXECUTE "+name+"('c', 1, '{}', '{}', '{}', '{}', '{}')", pgx.QueryExecModeSimpleProtocol)
			plan, err = pgx.CollectRows(rows, pgx.RowTo[string])
			assert.NoError(t, err)
		}
		conn.Release()
	}
	text := strings.Join(plan, "\n")
	assert.Contains(t, text, "Tid Scan on discrepancy")
	assert.NotRegexp(t, `Seq Scan on discrepancy|Join Filter: \(.*\.(id|ctid) =`, text)
}

func TestManyVerdictsCloseWhatTheyCoverWhetherFewOrManyHaveRows(t *testing.T) {
	b := newBare(t)
	const entities = 1000
	keyOf := func(i int) model.Key { // Every third is more than its label.
		return model.KeyOf([]model.Value{model.TextOf(fmt.Sprintf("k%04d", i) + strings.Repeat("\x00", i%3/2))})
	}
	commit := func(verdict func(i int, f *store.Findings, at time.Time)) {
		b.begin(1)
		claim, err := b.Claim(t.Context(), checktest.Column[int64](b.Rig, "SELECT id FROM crosscheck.chunk WHERE run_id = $1", b.run)[0])
		require.NoError(t, err)
		var r store.Result
		for i := range entities {
			verdict(i, &r.Findings, claim.At)
		}
		_, err = b.Commit(t.Context(), "c", claim, &r)
		require.NoError(t, err)
		_, err = b.advance()
		require.NoError(t, err)
	}
	left := func() []int64 {
		return checktest.Column[int64](b.Rig, `SELECT count(*) FROM crosscheck.discrepancy WHERE resolved_at IS NULL
			UNION ALL SELECT count(*) FROM crosscheck.unsettled`)
	}
	for _, every := range []int{100, 2} {
		commit(func(i int, f *store.Findings, at time.Time) {
			v := store.Verdict{Key: keyOf(i), ReadAt: at, Resolution: store.Equal}
			if i%every == 0 {
				v.Open = []store.Finding{{Difference: compare.Difference{Kind: compare.Missing}}}
			}
			if i%every == every-1 {
				f.Unsettled = append(f.Unsettled, store.Unsettled{Key: v.Key, Outcome: "unread"})
			} else {
				f.Verdicts = append(f.Verdicts, v)
			}
		})
		require.Equal(t, []int64{entities / int64(every), entities / int64(every)}, left())
		commit(func(i int, f *store.Findings, at time.Time) {
			f.Verdicts = append(f.Verdicts, store.Verdict{Key: keyOf(i), ReadAt: at, Resolution: store.Equal})
		})
		require.Equal(t, []int64{0, 0}, left())
	}
}
