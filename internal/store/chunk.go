package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// MaxUnread is how many unread ids and ranges a run may have before it fails.
const MaxUnread = 1000

var (
	// ErrFenced reports that a chunk was finished by someone else, or that its run has stopped.
	ErrFenced = errors.New("the chunk is no longer wanted")
	// ErrTooManyUnread reports a commit that would pass MaxUnread.
	ErrTooManyUnread = errors.New("too much is unread")
)

// Chunk is a piece of work to be done.
type Chunk struct {
	Kind     string
	Task     []byte
	Lane     int // Below Lanes.
	Priority int // From 1, the most urgent, to 4.
	Delay    time.Duration
	Strikes  int
}

// Claim is a chunk that a worker has taken up.
type Claim struct {
	ID, Run int64
	Kind    string
	Task    []byte
	Strikes int
	// Attempts counts the claims of the chunk, this one included.
	Attempts int
	// At is the store's clock, at the time of the claim.
	At time.Time
	// Buckets and UnreadRanges are the run's.
	Buckets      int
	UnreadRanges int64
}

// Result is all that a chunk has done. It commits whole, or not at all.
type Result struct {
	Next  []Chunk
	Packs []Pack
	// Spent lists the packs that the chunk has used up.
	Spent *PackRange
	// Stored counts the ids that the first step added, and Paired the buckets that the second took.
	Stored int64
	Paired int

	Counts       Counts
	UnreadRanges int
	Usage        Usage
	Findings     Findings
	Repairs      Repairs
}

// Claim takes up a chunk, or returns ErrFenced. It grants nothing: whoever commits first wins.
func (s *Store) Claim(ctx context.Context, id int64) (*Claim, error) {
	c := &Claim{ID: id}
	err := s.Pool.QueryRow(ctx, `
		UPDATE chunk c SET attempts = attempts + 1 FROM run r
		WHERE c.id = $1 AND done_at IS NULL AND r.id = c.run_id
		RETURNING run_id, kind, task, strikes, attempts, clock_timestamp(), buckets, unread_ranges`, id,
	).Scan(&c.Run, &c.Kind, &c.Task, &c.Strikes, &c.Attempts, &c.At, &c.Buckets, &c.UnreadRanges)
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrFenced
	}
	return c, err
}

// Strike counts a crash against a chunk.
func (s *Store) Strike(ctx context.Context, id int64) error {
	_, err := s.Pool.Exec(ctx, `UPDATE chunk SET strikes = strikes + 1 WHERE id = $1`, id)
	return err
}

// The SQLSTATEs with which a commit aborts itself.
const (
	stateFenced = "CC001"
	stateUnread = "CC002"
)

// Commit stores a chunk's result, its follow-ups and its done mark together, and
// returns how many chunks of the step are left.
//
// It is one pipelined transaction, so no lock is held across a round trip. Locks
// are taken in one order everywhere: the check's findings, the run, its chunks.
func (s *Store) Commit(ctx context.Context, check string, claim *Claim, r *Result) (pending int64, err error) {
	findings := r.Findings
	if findings.Verdicts, err = s.withoutIdle(ctx, check, findings.Verdicts); err != nil {
		return 0, err
	}
	batch := &pgx.Batch{}
	// A connection plans each statement once. A plan made while a table was empty must not scan it when it is full.
	batch.Queue(`SELECT set_config('plan_cache_mode', 'force_generic_plan', true), set_config('enable_seqscan', 'off', true)`)
	queueChunks(batch, claim.Run, r.Next)
	queuePacks(batch, claim.Run, r.Packs)
	queueSpent(batch, claim.Run, r.Spent)
	queueFindings(batch, check, claim.Run, &findings)
	queueRepairs(batch, check, claim, &r.Repairs)
	c, u := &r.Counts, &r.Usage
	if c.Judged() > 0 {
		batch.Queue(`INSERT INTO tally (check_name, checked) VALUES ($1, $2)`, check, c.Judged())
	}
	batch.Queue(`
		WITH counted AS (
			UPDATE run SET pending = pending - 1 + $2, paired = paired + $3, active_at = now(),
				selected = selected + $4, match = match + $5, absent = absent + $6, different = different + $7,
				missing = missing + $8, extra = extra + $9, invalid = invalid + $10, in_flight = in_flight + $11,
				unread = unread + $12, unread_ranges = unread_ranges + $13,
				source_queries = source_queries + $14, source_rows = source_rows + $15,
				target_queries = target_queries + $16, target_rows = target_rows + $17
			WHERE id = $1 AND status = 'running' RETURNING pending, step, unread + unread_ranges AS unread
		), stepped AS (
			UPDATE step SET chunks = chunks + $2, chunks_done = chunks_done + 1, ids = ids + $18
			FROM counted WHERE run_id = $1 AND name = counted.step
		), finished AS (
			UPDATE chunk SET done_at = now(), task = NULL, queued = true
			FROM counted WHERE id = $19 AND done_at IS NULL RETURNING counted.*
		)
		SELECT min(pending), require(count(*) = 1, '`+stateFenced+`'), require(min(unread) <= $20, '`+stateUnread+`') FROM finished`,
		claim.Run, len(r.Next), r.Paired,
		c.Selected, c.Match, c.Absent, c.Different, c.Missing, c.Extra, c.Invalid, c.InFlight, c.Unread, r.UnreadRanges,
		u.SourceQueries, u.SourceRows, u.TargetQueries, u.TargetRows, r.Stored+c.Ended(), claim.ID, MaxUnread,
	).QueryRow(func(row pgx.Row) error { return row.Scan(&pending, nil, nil) })
	if len(r.Next) > 0 {
		queueDispatch(batch, claim.Run)
	}

	switch err = s.Pool.SendBatch(ctx, batch).Close(); sqlState(err) {
	case stateFenced:
		err = ErrFenced
	case stateUnread:
		err = ErrTooManyUnread
	}
	return pending, err
}

func queueChunks(batch *pgx.Batch, run int64, chunks []Chunk) {
	if len(chunks) == 0 {
		return
	}
	batch.Queue(`
		INSERT INTO chunk (run_id, kind, task, lane, priority, strikes, due_at)
		SELECT `+runOrNew+`, kind, task, lane, priority, strikes, now() + delay
		FROM unnest($2::text[], $3::bytea[], $4::integer[], $5::integer[], $6::integer[], $7::interval[])
		     AS c (kind, task, lane, priority, strikes, delay)`,
		run,
		column(chunks, func(c *Chunk) string { return c.Kind }),
		column(chunks, func(c *Chunk) []byte { return c.Task }),
		column(chunks, func(c *Chunk) int32 { return int32(c.Lane) }),
		column(chunks, func(c *Chunk) int32 { return int32(c.Priority) }),
		column(chunks, func(c *Chunk) int32 { return int32(c.Strikes) }),
		column(chunks, func(c *Chunk) time.Duration { return c.Delay }))
}

// column takes one field of each row, as an array for unnest.
func column[Row, Field any](rows []Row, field func(*Row) Field) []Field {
	fields := make([]Field, len(rows))
	for i := range rows {
		fields[i] = field(&rows[i])
	}
	return fields
}
