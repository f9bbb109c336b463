package main

import (
	"context"
	"fmt"
	"time"

	"crosscheck/bench/internal/measure"
	"crosscheck/compare"
	"crosscheck/internal/store"
	"crosscheck/model"
)

const (
	// runs is a year of them, one every 15 minutes.
	runs = 365 * 96
	// incident is the run that opened the newest tenth of the discrepancies.
	incident = runs - 50
	// fillBatch keeps the triggers' transition tables in memory.
	fillBatch = 100_000
)

const fillRuns = `
	WITH made AS (
		INSERT INTO run (check_name, mode, started_by, status, started_at, finished_at, selected, match, different, request, definition)
		SELECT 'customer', CASE WHEN n % 672 = 0 THEN 'sweep' ELSE 'window' END, 'schedule', 'completed', at, at + interval '20 s',
		       10000, 9900, 100, n, ''
		FROM generate_series(1, $1) n, LATERAL (SELECT now() - ($1 - n + 1) * interval '15 min' AS at) t ORDER BY n RETURNING *
	), steps AS (
		INSERT INTO step (run_id, name, started_at, finished_at, chunks, chunks_done, ids)
		SELECT id, name, started_at, finished_at, 10, 10, selected FROM made, unnest('{select,compare}'::text[]) AS name
	), workers AS (
		INSERT INTO worker SELECT id, 'bench', finished_at, false, '{}', 1, 50e6 FROM made
	), state AS (
		INSERT INTO check_state (check_name, checked_through) VALUES ('customer', now())
	)
	INSERT INTO tally SELECT check_name, started_at, selected, 100, 50 FROM made`

// Keys come in no order. An entity has two rows, three in ten are resolved, and one in a
// hundred comes back. One field is rare, and the last run has seen some old rows again.
const fillDiscrepancies = `
	INSERT INTO discrepancy (check_name, entity_key, key_tail, kind, field, path, source_value, target_value, detail,
	                         first_seen_at, last_seen_at, read_at, resolved_at, resolution, first_run_id, last_run_id)
	SELECT 'customer', left(md5(entity::text), 16), '', kind, field, field, 'value ' || n, 'other value ' || n, '', at, at, at,
	       CASE WHEN resolved THEN at + interval '10 min' END, CASE WHEN resolved THEN 'equal' END,
	       run, CASE WHEN NOT resolved AND n % ($3 / 1000) = 7 THEN $4 ELSE run END
	FROM generate_series($1::bigint, $2) n,
	LATERAL (SELECT n / 2 - CASE WHEN n / 2 % 100 = 99 THEN 9 ELSE 0 END AS entity, n / 2 % 10 < 3 AS resolved,
	                CASE WHEN n > $3::bigint * 0.9 THEN $5 ELSE 1 + n * ($5::bigint - 1) / $3 END AS run,
	                CASE n % 100 WHEN 10 THEN 'missing' WHEN 12 THEN 'extra' WHEN 14 THEN 'invalid' ELSE 'different' END AS kind) a,
	LATERAL (SELECT now() - ($4::bigint - run + 1) * interval '15 min' AS at,
	                CASE WHEN kind <> 'different' THEN '' WHEN n % 50000 = 17 THEN 'rare'
	                     ELSE ('{first_name,last_name,updated,city}'::text[])[1 + n % 4] END AS field) b`

func (b *bench) fill(ctx context.Context) error {
	pool := b.store.Pool
	if _, err := pool.Exec(ctx, fillRuns, runs); err != nil {
		return err
	}
	for from := 0; from < b.Count; from += fillBatch {
		if _, err := pool.Exec(ctx, fillDiscrepancies, from, min(from+fillBatch, b.Count)-1, b.Count, runs, incident); err != nil {
			return err
		}
	}
	// What retention and autovacuum would have done during that year.
	if _, err := pool.Exec(ctx, `SELECT roll_up()`); err != nil {
		return err
	}
	_, err := pool.Exec(ctx, `VACUUM ANALYZE`)
	return err
}

// writes commits findings as a run does, a chunk at a time.
func (b *bench) writes(ctx context.Context) error {
	const chunk = 1000
	var run int64
	err := b.store.Pool.QueryRow(ctx, `
		INSERT INTO run (check_name, mode, started_by, request, definition) VALUES ('customer', 'keys', 'cli', '', '') RETURNING id`).Scan(&run)
	if err != nil {
		return err
	}
	value := "value"
	differs := []store.Finding{{Difference: compare.Difference{Kind: "different", Field: "city", Path: "city", Values: [2]*string{&value, &value}}}}
	for _, phase := range []struct {
		name string
		open []store.Finding
	}{{"open", differs}, {"refresh", differs}, {"resolve", nil}} {
		start := time.Now()
		for from := 0; from < b.Writes; from += chunk {
			if err := b.commit(ctx, run, from, min(from+chunk, b.Writes), phase.open); err != nil {
				return err
			}
		}
		took := time.Since(start)
		b.rows = append(b.rows, []string{"write: " + phase.name, measure.Duration(took), measure.Count(b.Writes), measure.Rate(b.Writes, took)})
	}
	return nil
}

func (b *bench) commit(ctx context.Context, run int64, from, to int, open []store.Finding) error {
	claim := &store.Claim{Run: run}
	err := b.store.Pool.QueryRow(ctx, `
		INSERT INTO chunk (run_id, kind, lane, priority) VALUES ($1, '', 0, 1) RETURNING id, clock_timestamp()`, run).Scan(&claim.ID, &claim.At)
	if err != nil {
		return err
	}
	var result store.Result
	for n := from; n < to; n++ {
		verdict := store.Verdict{Key: model.Key(fmt.Sprintf("new-%09d", n)), ReadAt: claim.At, Open: open, Resolution: store.Equal}
		result.Findings.Verdicts = append(result.Findings.Verdicts, verdict)
	}
	_, err = b.store.Commit(ctx, "customer", claim, &result)
	return err
}
