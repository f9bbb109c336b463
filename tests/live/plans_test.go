package live_test

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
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
