package store

import (
	"context"
	"time"
)

// pruneBatch bounds the rows that one statement deletes, and so its transaction.
const pruneBatch = 10_000

// Prune drops what is no longer needed: a run's selection, chunks and plan a day
// after it was last at work, and runs and resolved discrepancies after retention.
// Open discrepancies stay. Any number of processes may prune at once.
func (s *Store) Prune(ctx context.Context, retention time.Duration) error {
	const spent = `SELECT run_id FROM plan JOIN run ON id = run_id
		WHERE status <> 'running' AND active_at < now() - CASE status WHEN 'completed' THEN least($1::interval, '1 day') ELSE '1 day' END`
	for _, statement := range []string{
		`UPDATE run SET status = 'failed', error = 'no worker took it up for a day', finished_at = now() WHERE id IN (
			SELECT id FROM run WHERE status = 'running' AND active_at < now() - interval '1 day' AND $1::interval IS NOT NULL
			AND NOT EXISTS (SELECT FROM worker WHERE run_id = id AND ` + alive + `) LIMIT $2)`,
		deleteSome("pack", `run_id = ANY (ARRAY(`+spent+`))`),
		deleteSome("chunk", `run_id = ANY (ARRAY(`+spent+`))`),
		deleteSome("river_job", `split_part(queue, '-', 2)::bigint IN (`+spent+`)`),
		deleteSome("river_queue", `split_part(name, '-', 2)::bigint IN (`+spent+`)`),
		deleteSome("plan", `run_id IN (`+spent+`) AND NOT EXISTS (SELECT FROM pack WHERE run_id = plan.run_id)
			AND NOT EXISTS (SELECT FROM chunk WHERE run_id = plan.run_id)`),
		deleteSome("run", `finished_at < now() - $1::interval AND NOT EXISTS (SELECT FROM plan WHERE run_id = id)`),
		deleteSome("discrepancy", `resolved_at < now() - $1::interval`),
	} {
		for changed := int64(pruneBatch); changed == pruneBatch; {
			tag, err := s.Pool.Exec(ctx, statement, retention, pruneBatch)
			if err != nil {
				return err
			}
			changed = tag.RowsAffected()
		}
	}
	if _, err := s.Pool.Exec(ctx, `SELECT prune_reports($1)`, retention); err != nil {
		return err
	}
	return s.DropStaged(ctx)
}

func deleteSome(table, where string) string {
	return `DELETE FROM ` + table + ` WHERE ctid = ANY (ARRAY(SELECT ctid FROM ` + table + ` WHERE ` + where + ` LIMIT $2 FOR UPDATE SKIP LOCKED))`
}

// PruneDue reports whether it is this caller's turn to Prune, which comes once an hour.
func (s *Store) PruneDue(ctx context.Context) (bool, error) {
	tag, err := s.Pool.Exec(ctx, `
		INSERT INTO throttle AS t VALUES ('retention', now() + interval '1 hour')
		ON CONFLICT (database) DO UPDATE SET free_at = excluded.free_at WHERE t.free_at < now()`)
	return tag.RowsAffected() > 0, err
}
