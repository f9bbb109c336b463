package store

import "context"

// silence is how long a worker may go unheard before its chunks move. Workers beat every second.
const (
	silence = `interval '5 seconds'`
	alive   = `present AND seen_at > now() - ` + silence
)

// Beat is a worker's sign of life.
type Beat struct {
	// Jobs lists the River jobs that it is making progress on.
	Jobs []int64
	// CPUSeconds is what it has used since its last beat.
	CPUSeconds  float64
	MemoryBytes int64
	Leaving     bool
}

// Beat records that this process works on a run, or has stopped to.
func (s *Store) Beat(ctx context.Context, run int64, b Beat) error {
	_, err := s.pulse.Exec(ctx, `
		INSERT INTO worker AS w VALUES ($1, $2, now(), $3, coalesce($4::bigint[], '{}'), $5, $6)
		ON CONFLICT (run_id, name) DO UPDATE SET seen_at = now(), present = $3, jobs = excluded.jobs,
			cpu_seconds = w.cpu_seconds + $5, peak_memory_bytes = greatest(w.peak_memory_bytes, $6)`,
		run, s.Worker, !b.Leaving, b.Jobs, b.CPUSeconds, b.MemoryBytes)
	return err
}

// Takeover takes back the chunks that no live worker is making progress on, for
// Advance to hand out again, and returns how many there were.
//
// River would rescue their jobs after half a minute at best. The old job is deleted,
// so that a worker that wakes up cannot complete or fail the new one.
func (s *Store) Takeover(ctx context.Context, run int64) (moved int64, err error) {
	// A worker that froze halfway through sending a commit would hold its locks for
	// good, and those of a check's findings stop its other runs too.
	if _, err := s.pulse.Exec(ctx, `
		SELECT pg_terminate_backend(pid) FROM pg_stat_get_activity(NULL)
		WHERE CASE WHEN xact_start < now() - `+silence+` AND wait_event = 'ClientRead' AND application_name <> $1
			THEN (SELECT max(seen_at) < now() - `+silence+` FROM worker WHERE name = application_name AND present) END`,
		s.Worker); err != nil {
		return 0, err
	}
	// Chunks that were lost together more than once come back at different moments,
	// so that one that kills its workers does not take the same others with it each time.
	err = s.pulse.QueryRow(ctx, `
		WITH lost AS (
			DELETE FROM river_job WHERE id IN (
				SELECT id FROM river_job j
				WHERE state = 'running' AND queue = ANY ($2) AND attempted_at < now() - `+silence+`
				AND NOT EXISTS (SELECT FROM worker WHERE run_id = $1 AND `+alive+` AND j.id = ANY (jobs))
				FOR UPDATE SKIP LOCKED)
			RETURNING (args ->> 'chunk')::bigint AS chunk
		), moved AS (
			UPDATE chunk SET queued = false, strikes = strikes + 1, due_at = now() + random() * least(strikes, 3) * interval '1 second'
			WHERE id IN (SELECT chunk FROM lost) AND done_at IS NULL RETURNING 1
		) SELECT count(*) FROM moved`, run, queueNames(run)).Scan(&moved)
	if err != nil || moved > 0 {
		return moved, err
	}
	return s.takeOrphans(ctx, run)
}

// takeOrphans takes back an idle run's chunks for which River has no job that it would
// hand out: one that it put off for its leader, or that a stop deleted as the run resumed.
func (s *Store) takeOrphans(ctx context.Context, run int64) (int64, error) {
	tag, err := s.pulse.Exec(ctx, `
		UPDATE chunk SET queued = false WHERE id IN (
			SELECT id FROM chunk WHERE run_id = $1 AND queued AND done_at IS NULL
			AND EXISTS (SELECT FROM run WHERE id = $1 AND status = 'running' AND active_at < now() - `+silence+`)
			AND id NOT IN (SELECT (args ->> 'chunk')::bigint FROM river_job WHERE queue = ANY ($2) AND state IN ('available', 'running'))
			FOR UPDATE SKIP LOCKED)`, run, queueNames(run))
	return tag.RowsAffected(), err
}
