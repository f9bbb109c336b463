package store

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
)

// manyVerdicts is the number from which sorting out the idle ones is worth a query.
const manyVerdicts = 500

// withoutIdle leaves out the verdicts that would change nothing: those that open no
// discrepancy, of entities that have no row to close. Looking each of them up in the
// commit would be most of what a window costs the store.
//
// A row that another run adds after this look stays, as it would had that run committed a moment later.
func (s *Store) withoutIdle(ctx context.Context, check string, verdicts []Verdict) ([]Verdict, error) {
	if len(verdicts) < manyVerdicts {
		return verdicts, nil
	}
	labels := column(verdicts, func(v *Verdict) string { return v.Key.Label() })
	const near = ` WHERE check_name = $1 AND entity_key BETWEEN $2 AND $3 ORDER BY entity_key LIMIT $4)`
	// Planned each time, for the tables' present size.
	rows, _ := s.Pool.Query(ctx, `(SELECT entity_key FROM discrepancy`+near+` UNION ALL (SELECT entity_key FROM unsettled`+near,
		pgx.QueryExecModeCacheDescribe, check, slices.Min(labels), slices.Max(labels), len(verdicts)/2)
	known, count := map[string]bool{}, 0
	var label string
	if _, err := pgx.ForEachRow(rows, []any{&label}, func() error {
		known[label] = true
		count++
		return nil
	}); err != nil || count >= len(verdicts)/2 {
		return verdicts, err
	}
	var left []Verdict
	for i := range verdicts {
		if len(verdicts[i].Open) > 0 || known[labels[i]] {
			left = append(left, verdicts[i])
		}
	}
	return left, nil
}
