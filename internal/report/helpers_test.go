package report_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"

	"crosscheck/compare"
	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
	"crosscheck/model"
)

// fixture is an empty store.
type fixture struct {
	*report.Reports
	store *store.Store
	ctx   context.Context
}

func newFixture(t *testing.T) fixture {
	s, err := store.Open(t.Context(), testenv.Postgres(t).URL)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return fixture{report.New(s), s, t.Context()}
}

func (f fixture) exec(t require.TestingT, sql string, args ...any) {
	_, err := f.store.Pool.Exec(f.ctx, sql, args...)
	require.NoError(t, err)
}

type verdicts = map[model.Key][]store.Finding

// judge commits verdicts as a run does, and returns that run's id.
func (f fixture) judge(t require.TestingT, check string, judged verdicts) int64 {
	var claim store.Claim
	require.NoError(t, f.store.Pool.QueryRow(f.ctx, `
		WITH made AS (INSERT INTO run (check_name, mode, started_by, request, definition) VALUES ($1, 'keys', 'test', '', '') RETURNING id)
		INSERT INTO chunk (run_id, kind, lane, priority) SELECT id, '', 0, 1 FROM made RETURNING id, run_id, clock_timestamp()`, check,
	).Scan(&claim.ID, &claim.Run, &claim.At))
	var result store.Result
	for key, open := range judged {
		result.Findings.Verdicts = append(result.Findings.Verdicts, store.Verdict{Key: key, ReadAt: claim.At, Open: open, Resolution: store.Equal})
	}
	_, err := f.store.Commit(f.ctx, check, &claim, &result)
	require.NoError(t, err)
	return claim.Run
}

func finding(kind, field string, values ...*string) store.Finding {
	d := compare.Difference{Kind: compare.Kind(kind), Field: field, Path: field}
	copy(d.Values[:], values)
	return store.Finding{Difference: d}
}

func query[T any](t require.TestingT, pool *pgxpool.Pool, scan pgx.RowToFunc[T], sql string, args ...any) []T {
	rows, _ := pool.Query(context.Background(), sql, args...)
	all, err := pgx.CollectRows(rows, scan)
	require.NoError(t, err)
	return all
}
