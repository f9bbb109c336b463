package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Draft is a run that is about to start.
type Draft struct {
	Check     string
	Mode      Mode
	StartedBy string
	From, To  *time.Time
	// Request is the same for runs that ask the same, and Definition for runs whose
	// check has the same model, maps and databases.
	Request, Definition string
	// Tick is the schedule's tick that the run is for, or zero.
	Tick time.Time
	// Fields names the model's fields, and Masked those whose values are hidden.
	Fields, Masked []string

	Plan     []byte
	Buckets  int
	Expected int64 // How many ids the first step is likely to store.
	Chunks   []Chunk
	Packs    []Pack
	// Error, if set, records a run that could not even be planned.
	Error string
}

// ErrTickTaken reports that another server, or a run still going, has a tick covered.
var ErrTickTaken = errors.New("the tick is taken")

// Start creates a run, unless the same request has one to join or resume.
func (s *Store) Start(ctx context.Context, d *Draft) (id int64, resumed bool, err error) {
	// BEGIN and COMMIT travel with the two batches.
	err = s.Pool.AcquireFunc(ctx, func(tx *pgxpool.Conn) error {
		var last lastRun
		var definition string
		batch := &pgx.Batch{}
		batch.Queue(`BEGIN`)
		// This row's lock lets one caller at a time start runs of the check.
		batch.Queue(`
			INSERT INTO check_state AS c (check_name) VALUES ($1)
			ON CONFLICT (check_name) DO UPDATE SET definition = c.definition RETURNING definition`, d.Check,
		).QueryRow(func(row pgx.Row) error { return row.Scan(&definition) })
		batch.Queue(`
			SELECT id, status, definition, `+resumable+` FROM run
			WHERE check_name = $1 AND request = $2 AND definition <> '' ORDER BY id DESC LIMIT 1`, d.Check, d.Request,
		).QueryRow(last.scan)
		if !d.Tick.IsZero() {
			queueTick(batch, d)
		}
		if err := tx.SendBatch(ctx, batch).Close(); err != nil {
			_, _ = tx.Exec(ctx, `ROLLBACK`) // Otherwise the pool closes the connection.
			return err
		}

		batch = &pgx.Batch{}
		note, resume := last.fate(d)
		if resumed = resume; resumed {
			id = last.id
			batch.Queue(`SELECT FROM run WHERE id = $1 FOR UPDATE`, id)
			queueResume(batch, id)
			batch.Queue(`COMMIT`)
			return tx.SendBatch(ctx, batch).Close()
		}
		if definition != d.Definition && d.Error == "" {
			queueRemap(batch, d)
		}
		if note != "" {
			// Left as running, it would be taken up by the next worker, under its old plan.
			batch.Queue(`
				UPDATE run SET status = 'failed', error = 'its workers stopped, and a new run has replaced it', finished_at = now()
				WHERE id = $1 AND status = 'running' AND NOT EXISTS (SELECT FROM worker WHERE run_id = $1 AND `+alive+`)`, last.id)
		}
		queueCreate(batch, d, note, &id)
		batch.Queue(`COMMIT`)
		return tx.SendBatch(ctx, batch).Close()
	})
	return id, resumed, err
}

// resumable holds for a run that was at work within a day, and still has its plan.
const resumable = `active_at > now() - interval '1 day' AND EXISTS (SELECT FROM plan WHERE run_id = run.id)`

type lastRun struct {
	id         int64
	status     Status
	definition string
	recent     bool
}

func (l *lastRun) scan(row pgx.Row) error {
	if err := row.Scan(&l.id, &l.status, &l.definition, &l.recent); !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	return nil
}

// fate decides whether the last run of a request goes on, and if not, says why.
func (l *lastRun) fate(d *Draft) (note string, resume bool) {
	switch {
	case l.status != Running && l.status != Failed || d.Error != "":
		return "", false
	case l.definition != d.Definition:
		return fmt.Sprintf("run %d is not resumed: the check's model, mapping or databases have changed", l.id), false
	case !l.recent:
		return fmt.Sprintf("run %d is not resumed: it stopped over a day ago", l.id), false
	default:
		return "", true
	}
}

func queueCreate(batch *pgx.Batch, d *Draft, note string, id *int64) {
	batch.Queue(`
		INSERT INTO run (check_name, mode, started_by, window_from, window_to, request, definition, note, buckets, pending,
		                 error, status, finished_at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10,
		        $11, CASE $11 WHEN '' THEN 'running' ELSE 'failed' END, CASE WHEN $11 <> '' THEN now() END)
		RETURNING id`,
		d.Check, d.Mode, d.StartedBy, d.From, d.To, d.Request, d.Definition, note, max(d.Buckets, 1), len(d.Chunks), d.Error,
	).QueryRow(func(row pgx.Row) error { return row.Scan(id) })
	if d.Error != "" {
		return
	}
	batch.Queue(`INSERT INTO plan VALUES (`+runOrNew+`, $2)`, newRun, d.Plan)
	batch.Queue(`INSERT INTO step (run_id, name, chunks, ids, expected) VALUES (`+runOrNew+`, 'select', $2, $3, $4)`,
		newRun, len(d.Chunks), CountIDs(d.Packs), d.Expected)
	queueChunks(batch, newRun, d.Chunks)
	queuePacks(batch, newRun, d.Packs)
	queueDispatch(batch, newRun)
}

// runOrNew is the run $1 or, if that is newRun, the one that the transaction created.
const (
	runOrNew       = `CASE $1::bigint WHEN 0 THEN currval('run_id_seq') ELSE $1 END`
	newRun   int64 = 0
)

// queueResume sets a stopped run going again. It leaves any other run as it is.
func queueResume(batch *pgx.Batch, id int64) {
	batch.Queue(`
		WITH resumed AS (
			UPDATE run SET status = 'running', error = '', finished_at = NULL, active_at = now()
			WHERE id = $1 AND status IN ('failed', 'cancelled') RETURNING id
		), chunks AS (
			UPDATE chunk SET queued = false, strikes = 0 WHERE run_id IN (SELECT id FROM resumed) AND done_at IS NULL
		)
		UPDATE step SET paced_at = now(), paced_ids = ids WHERE run_id IN (SELECT id FROM resumed)`, id)
}

// ErrTooOld reports a run that can no longer be resumed.
var ErrTooOld = errors.New("it never started, stopped over a day ago, or masks less than its check now does; start a new run")

// Resume sets a failed or cancelled run going again.
func (s *Store) Resume(ctx context.Context, id int64) error {
	return pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		var ok bool
		if err := tx.QueryRow(ctx, `SELECT `+resumable+` FROM run WHERE id = $1 FOR UPDATE`, id).Scan(&ok); err != nil {
			return err
		}
		if !ok {
			return ErrTooOld
		}
		batch := &pgx.Batch{}
		queueResume(batch, id)
		return tx.SendBatch(ctx, batch).Close()
	})
}

// Plan returns what a run's Draft held as its Plan, or ErrTooOld.
func (s *Store) Plan(ctx context.Context, id int64) (plan []byte, err error) {
	if err = s.Pool.QueryRow(ctx, `SELECT plan FROM plan WHERE run_id = $1`, id).Scan(&plan); errors.Is(err, pgx.ErrNoRows) {
		err = ErrTooOld
	}
	return plan, err
}

// Replan replaces a run's plan, for the workers that join it from now on.
func (s *Store) Replan(ctx context.Context, id int64, plan []byte) error {
	_, err := s.Pool.Exec(ctx, `UPDATE plan SET plan = $2 WHERE run_id = $1`, id, plan)
	return err
}

// Stop ends a running run as failed or cancelled, and reports whether it was running.
func (s *Store) Stop(ctx context.Context, id int64, status Status, reason string) (stopped bool, err error) {
	batch := &pgx.Batch{}
	batch.Queue(`
		WITH stopped AS (
			UPDATE run SET status = $2, error = $3, finished_at = now() WHERE id = $1 AND status = 'running' RETURNING id
		) SELECT EXISTS (SELECT FROM stopped)`, id, status, reason,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&stopped) })
	queueDropJobs(batch, id)
	err = s.Pool.SendBatch(ctx, batch).Close()
	return stopped, err
}

// Active returns the ids of the running runs.
func (s *Store) Active(ctx context.Context) ([]int64, error) {
	rows, _ := s.Pool.Query(ctx, `SELECT id FROM run WHERE status = 'running' ORDER BY id`)
	return pgx.CollectRows(rows, pgx.RowTo[int64])
}
