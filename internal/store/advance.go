package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// Stage is where a run stands when its chunks have run out.
type Stage struct {
	Step    string
	Buckets int
	// IDs counts the ids that the step has stored, repeats too.
	IDs int64
	// KeyBytes is the usual size of a stored key.
	KeyBytes int64
}

// Transition is what follows a Stage. Without chunks, the run is complete.
type Transition struct {
	Step    string
	Buckets int
	Chunks  []Chunk
}

// Outlook is what Advance found.
type Outlook struct {
	Status Status
	// Due is the time until a waiting chunk is due, or nil if none waits.
	Due *time.Duration
}

// Advance moves a run on: when a step has no chunks left it takes the transition
// that next gives, and it hands the chunks that are due to River.
//
// It is idempotent: of several callers, the run's row lock lets one take a transition.
// Every worker calls it after its commits and on a timer, so a run cannot be left with
// nobody to move it.
func (s *Store) Advance(ctx context.Context, run int64, next func(Stage) Transition) (o Outlook, err error) {
	var pending int64
	var stage Stage
	for batch := (&pgx.Batch{}); ; batch = queueTransition(run, stage, next(stage)) {
		queueDispatch(batch, run)
		batch.Queue(`
			SELECT status, pending, step, buckets, coalesce(ids, 0), (SELECT min(due_at) - now() FROM chunk WHERE run_id = $1 AND NOT queued),
			       (SELECT coalesce(sum(octet_length(keys)) / sum(ids), 0) FROM (
			            SELECT keys, ids FROM pack WHERE pending = 0 AND run_id = $1 ORDER BY buckets, bucket, id LIMIT 16) p)
			FROM run LEFT JOIN step ON run_id = id AND name = step WHERE id = $1`, run,
		).QueryRow(func(row pgx.Row) error {
			return row.Scan(&o.Status, &pending, &stage.Step, &stage.Buckets, &stage.IDs, &o.Due, &stage.KeyBytes)
		})
		if err = s.Pool.SendBatch(ctx, batch).Close(); sqlState(err) == stateFenced {
			return s.Advance(ctx, run, next) // Another worker was first.
		}
		if err != nil || o.Status != Running || pending > 0 {
			return o, err
		}
	}
}

// queueTransition returns a batch that takes a run from one stage to the next, or aborts
// if the run has left that stage.
func queueTransition(run int64, from Stage, t Transition) *pgx.Batch {
	batch := &pgx.Batch{}
	batch.Queue(`
		WITH moved AS (
			UPDATE run SET step = $2, buckets = $3, pending = $4, active_at = now()
			WHERE id = $1 AND status = 'running' AND pending = 0 AND step = $5 AND buckets = $6 RETURNING id
		) SELECT require(count(*) = 1, '`+stateFenced+`') FROM moved`, run, t.Step, t.Buckets, len(t.Chunks), from.Step, from.Buckets)
	batch.Queue(`
		INSERT INTO step AS s (run_id, name, chunks) VALUES ($1, $2, $3)
		ON CONFLICT (run_id, name) DO UPDATE SET chunks = s.chunks + $3`, run, t.Step, len(t.Chunks))
	batch.Queue(`UPDATE step SET finished_at = now() WHERE run_id = $1 AND finished_at IS NULL AND (name <> $2 OR $3)`,
		run, t.Step, len(t.Chunks) == 0)
	queueChunks(batch, run, t.Chunks)
	if len(t.Chunks) == 0 {
		batch.Queue(`
			WITH completed AS (UPDATE run SET status = 'completed', finished_at = now() WHERE id = $1 RETURNING *)
			UPDATE check_state c SET checked_through = greatest(checked_through, window_to) FROM completed r
			WHERE c.check_name = r.check_name AND started_by = 'schedule' AND mode = 'window'`, run)
		queueDropJobs(batch, run)
	}
	return batch
}
