package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

// Stage is where a run stands when its chunks have run out.
type Stage struct {
	Step    string
	Buckets int
	// IDs counts the ids that the step has stored, repeats too.
	IDs int64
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
// It is idempotent, and decides under the run's row lock. Every worker calls it
// after its commits and on a timer, so a run cannot be left with nobody to move it.
func (s *Store) Advance(ctx context.Context, run int64, next func(Stage) Transition) (Outlook, error) {
	var o Outlook
	var pending int64
	const look = `
		SELECT status, pending, (SELECT min(due_at) - now() FROM chunk WHERE run_id = $1 AND NOT queued) FROM run WHERE id = $1`
	scan := func(row pgx.Row) error { return row.Scan(&o.Status, &pending, &o.Due) }
	if err := scan(s.Pool.QueryRow(ctx, look, run)); err != nil || o.Status != Running || pending > 0 && (o.Due == nil || *o.Due > 0) {
		return o, err
	}
	err := pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		batch := &pgx.Batch{}
		// The weak lock keeps out a resume, but not commits.
		if pending > 0 {
			batch.Queue(`SELECT FROM run WHERE id = $1 FOR KEY SHARE`, run)
		} else if err := queueTransition(ctx, tx, batch, run, next); err != nil {
			return err
		}
		var jobs []river.InsertManyParams
		queueDispatch(batch, run, &jobs)
		batch.Queue(look, run).QueryRow(scan)
		if err := tx.SendBatch(ctx, batch).Close(); err != nil || len(jobs) == 0 {
			return err
		}
		_, err := s.jobs.InsertManyTx(ctx, tx, jobs)
		return err
	})
	return o, err
}

func queueTransition(ctx context.Context, tx pgx.Tx, batch *pgx.Batch, run int64, next func(Stage) Transition) error {
	var stage Stage
	var over bool
	lock := &pgx.Batch{}
	lock.Queue(`SELECT FROM run WHERE id = $1 FOR UPDATE`, run)
	lock.Queue(`
		SELECT status = 'running' AND pending = 0, step, buckets, ids
		FROM run JOIN step ON run_id = id AND name = step WHERE id = $1`, run,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&over, &stage.Step, &stage.Buckets, &stage.IDs) })
	if err := tx.SendBatch(ctx, lock).Close(); err != nil || !over {
		return err
	}
	t := next(stage)
	batch.Queue(`UPDATE run SET step = $2, buckets = $3, pending = $4, active_at = now() WHERE id = $1`, run, t.Step, t.Buckets, len(t.Chunks))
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
	return nil
}
