package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"crosscheck/compare"
	"crosscheck/model"
)

// RepairOrder says what a repair may do. The zero order only plans.
type RepairOrder struct {
	Apply  bool `json:"apply"`
	Delete bool `json:"delete"`
}

// Flags spells the order as on the command line. A Draft's Request ends with it.
func (o RepairOrder) Flags() (flags string) {
	if o.Apply {
		flags += " --apply"
	}
	if o.Delete {
		flags += " --delete"
	}
	return flags
}

func orderOf(request string) RepairOrder {
	return RepairOrder{Apply: strings.Contains(request, "--apply"), Delete: strings.Contains(request, "--delete")}
}

// Rival returns the running repair of a check, if err says that it keeps another from
// starting or resuming. It returns nil for any other error.
func (s *Store) Rival(ctx context.Context, check string, err error) *Run {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.ConstraintName != "one_repair_writes" {
		return nil
	}
	var id int64
	if s.Pool.QueryRow(ctx, `
		SELECT id FROM run WHERE check_name = $1 AND mode = 'repair' AND request LIKE '%--apply%'
		ORDER BY finished_at DESC NULLS FIRST LIMIT 1`, check).Scan(&id) != nil { // It may just have ended.
		return nil
	}
	rival, _ := s.Run(ctx, id) // Without it, the caller reports err as it is.
	return rival
}

// RepairSummary is the part of a Run that only a repair has.
type RepairSummary struct {
	RepairOrder
	RepairCounts
	// OverCap, on a plan just started, says why applying it would be refused.
	OverCap string `json:"over_cap,omitempty"`
}

// RepairCounts holds a repair's writes, planned or made, and how each entity with a
// discrepancy ended. The latter add up to Counts.Drifted.
type RepairCounts struct {
	Inserts  int64 `json:"inserts"`
	Updates  int64 `json:"updates"`
	Replaces int64 `json:"replaces"`
	Deletes  int64 `json:"deletes"`

	Planned     int64 `json:"planned"`
	Repaired    int64 `json:"repaired"`
	Overtaken   int64 `json:"overtaken"`
	NotRepaired int64 `json:"not_repaired"`
	Refused     int64 `json:"refused"`
}

// Left counts the entities that still differ.
func (c RepairCounts) Left() int64 { return c.Planned + c.NotRepaired + c.Refused }

// RepairOutcome is how a write, or an entity's repair, ends.
type RepairOutcome string

// The outcomes of a repair. A write is unconfirmed until it has one.
const (
	FixPlanned  RepairOutcome = "planned"
	FixRefused  RepairOutcome = "refused"
	FixRepaired RepairOutcome = "repaired"
	// FixOvertaken means that someone else's write closed the difference.
	FixOvertaken   RepairOutcome = "overtaken"
	FixNotRepaired RepairOutcome = "not_repaired"
)

// Fix is a line of the audit trail: a write, or one that was planned or refused.
type Fix struct {
	Key     model.Key     `json:"key"`
	Action  string        `json:"action"`
	Outcome RepairOutcome `json:"outcome"`
	Detail  string        `json:"detail,omitempty"`
	// Changes lists each path with its old and new value, cut and masked.
	Changes json.RawMessage `json:"changes,omitempty"`
}

// FixBatch is the writes that one call of Announce recorded.
type FixBatch struct {
	ID    int64
	Fixes []*Fix
}

// Repairs is what a chunk of a repair has done.
type Repairs struct {
	Counts RepairCounts
	// Masked names the fields whose values are hidden.
	Masked []string
	// Unwritten holds what was only planned, or refused.
	Unwritten []*Fix
	// Announced holds this attempt's writes, and Recalled those from Unconfirmed.
	Announced, Recalled []FixBatch
}

// ErrTakenOver reports that another worker has claimed a chunk since this one did.
var ErrTakenOver = errors.New("another worker has taken the chunk over")

const insertBatch = `
	INSERT INTO repair_batch (run_id, chunk_id, check_name, masked, keys, actions, changes, outcomes, details)
	VALUES ($1, $2, $3, coalesce($4::text[], '{}'), $5, $6, $7, $8, $9) RETURNING id`

func batchArguments(check string, claim *Claim, masked []string, fixes []*Fix, outcomes, details []string) []any {
	return []any{
		claim.Run, claim.ID, check, masked,
		column(fixes, func(f **Fix) string { return string((*f).Key) }),
		column(fixes, func(f **Fix) string { return (*f).Action }),
		column(fixes, func(f **Fix) string { return string((*f).Changes) }),
		outcomes, details,
	}
}

func outcomesOf(fixes []*Fix) (outcomes, details []string) {
	return column(fixes, func(f **Fix) string { return string((*f).Outcome) }), column(fixes, func(f **Fix) string { return (*f).Detail })
}

// MayWrite returns ErrFenced if a claim's chunk is done or its run has stopped, and
// ErrTakenOver if the claim is not the latest.
func (s *Store) MayWrite(ctx context.Context, claim *Claim) error {
	var latest bool
	err := s.Pool.QueryRow(ctx, `
		SELECT attempts = $2 FROM chunk c JOIN run r ON r.id = run_id WHERE c.id = $1 AND done_at IS NULL AND status = 'running'`,
		claim.ID, claim.Attempts).Scan(&latest)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return ErrFenced
	case err == nil && !latest:
		return ErrTakenOver
	default:
		return err
	}
}

// Announce commits the audit rows of writes that are about to be made.
func (s *Store) Announce(ctx context.Context, check string, claim *Claim, masked []string, fixes []*Fix) (FixBatch, error) {
	b := FixBatch{Fixes: fixes}
	err := s.Pool.QueryRow(ctx, insertBatch, batchArguments(check, claim, masked, fixes, nil, nil)...).Scan(&b.ID)
	return b, err
}

// Unconfirmed returns what earlier attempts at some chunks announced, and never gave outcomes.
func (s *Store) Unconfirmed(ctx context.Context, run int64, chunks []int64) ([]FixBatch, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT id, keys, actions FROM repair_batch
		WHERE run_id = $1 AND chunk_id = ANY ($2) AND (outcomes IS NULL OR array_position(outcomes, NULL) > 0) ORDER BY id`, run, chunks)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (b FixBatch, err error) {
		var keys, actions []string
		err = row.Scan(&b.ID, &keys, &actions)
		for i := range keys {
			b.Fixes = append(b.Fixes, &Fix{Key: model.Key(keys[i]), Action: actions[i]})
		}
		return b, err
	})
}

// queueRepairs locks the run's row, so it comes after the findings.
func queueRepairs(batch *pgx.Batch, check string, claim *Claim, r *Repairs) {
	if len(r.Unwritten) > 0 {
		outcomes, details := outcomesOf(r.Unwritten)
		batch.Queue(insertBatch, batchArguments(check, claim, r.Masked, r.Unwritten, outcomes, details)...)
	}
	for _, b := range r.Announced {
		outcomes, details := outcomesOf(b.Fixes)
		batch.Queue(`UPDATE repair_batch SET outcomes = $2, details = $3 WHERE id = $1`, b.ID, outcomes, details)
	}
	for _, b := range r.Recalled { // Several chunks may each confirm a part.
		outcomes, details := outcomesOf(b.Fixes)
		batch.Queue(`
			UPDATE repair_batch SET (outcomes, details) = (
				SELECT array_agg(coalesce(old, nullif(new, '')) ORDER BY n), array_agg(CASE WHEN old IS NULL THEN why ELSE detail END ORDER BY n)
				FROM unnest(outcomes, details, $2::text[], $3::text[]) WITH ORDINALITY AS w (old, detail, new, why, n))
			WHERE id = $1`, b.ID, outcomes, details)
	}
	if c := r.Counts; c != (RepairCounts{}) {
		batch.Queue(`
			UPDATE run SET inserts = inserts + $2, updates = updates + $3, replaces = replaces + $4, deletes = deletes + $5,
				planned = planned + $6, repaired = repaired + $7, overtaken = overtaken + $8, not_repaired = not_repaired + $9,
				refused = refused + $10
			WHERE id = $1`, claim.Run, c.Inserts, c.Updates, c.Replaces, c.Deletes, c.Planned, c.Repaired, c.Overtaken, c.NotRepaired, c.Refused)
	}
}

// Fixes returns up to limit lines of a run's audit trail that have one of the outcomes.
// Their keys are labels.
func (s *Store) Fixes(ctx context.Context, run int64, limit int, outcomes ...RepairOutcome) ([]Fix, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT * FROM (
			SELECT entity_key, action, outcome, detail, changes FROM repair WHERE run_id = $1 AND outcome = ANY ($2::text[]) LIMIT $3
		) f ORDER BY entity_key COLLATE "C", action`, run, outcomes, limit)
	return pgx.CollectRows(rows, pgx.RowToStructByPos[Fix])
}

// Known is an open discrepancy from before a run began.
type Known struct {
	Path string
	Kind compare.Kind
	// ReadAt is when the read began that last saw it.
	ReadAt time.Time
	// Clears is set if it counts among Losses.Cleared.
	Clears bool
}

// Known returns the keys' discrepancies that were open when a run began, and still are.
func (s *Store) Known(ctx context.Context, check string, run int64, keys []model.Key) (map[model.Key][]Known, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT key, path, kind, read_at, `+clears+` FROM unnest($2::text[]) AS key, LATERAL (
			SELECT * FROM discrepancy d WHERE `+ofKey+` AND resolved_at IS NULL OFFSET 0
		) d WHERE first_seen_at < (SELECT started_at FROM run WHERE id = $3)`, pgx.QueryExecModeCacheDescribe, check, keys, run)
	known := map[model.Key][]Known{}
	var key model.Key
	var k Known
	_, err := pgx.ForEachRow(rows, []any{&key, &k.Path, &k.Kind, &k.ReadAt, &k.Clears}, func() error {
		known[key] = append(known[key], k)
		return nil
	})
	return known, err
}

// OpenAmong returns those of the keys that have an open discrepancy.
func (s *Store) OpenAmong(ctx context.Context, check string, keys []model.Key) ([]model.Key, error) {
	rows, _ := s.Pool.Query(ctx, `
		SELECT key FROM unnest($2::text[]) AS key WHERE EXISTS (SELECT FROM discrepancy d WHERE `+ofKey+` AND resolved_at IS NULL OFFSET 0)`,
		pgx.QueryExecModeCacheDescribe, check, keys)
	return pgx.CollectRows(rows, pgx.RowTo[model.Key])
}

// clears holds for a discrepancy whose repair empties a field or removes an element.
const clears = `(kind = 'different' AND source_value IS NULL AND target_value IS NOT NULL)`

// Losses is what a repair of open discrepancies would destroy.
type Losses struct {
	// Rows counts extra rows, and target documents that cannot be read.
	Rows int64
	// Cleared counts the entities that would lose a value or an element.
	Cleared int64
	// Target is how many entities the last complete sweep found in the target, or zero.
	Target int64
}

// Losses counts what a check's repair would destroy. Keys, unless nil, narrow it.
func (s *Store) Losses(ctx context.Context, check string, keys []model.Key) (l Losses, err error) {
	err = s.Pool.QueryRow(ctx, `
		SELECT count(*) FILTER (WHERE kind = 'extra') + count(DISTINCT entity_key || key_tail) FILTER (WHERE kind = 'invalid'),
			count(DISTINCT entity_key || key_tail) FILTER (WHERE kind = 'different'), coalesce((
			SELECT match + different + extra + invalid + in_flight FROM run
			WHERE check_name = $1 AND mode = 'sweep' AND status = 'completed' ORDER BY id DESC LIMIT 1), 0)::bigint
		FROM discrepancy WHERE check_name = $1 AND resolved_at IS NULL
		AND (kind = 'extra' OR `+clears+`
			OR kind = 'invalid' AND detail ^@ 'target:' AND (path = '' OR target_value IS NULL OR detail LIKE '%belongs here'))
		AND ($2::text[] IS NULL OR entity_key || key_tail = ANY ($2))`, pgx.QueryExecModeCacheDescribe, check, keys).Scan(&l.Rows, &l.Cleared, &l.Target)
	return l, err
}

// Keyless counts the open discrepancies of source records whose key cannot be read.
func (s *Store) Keyless(ctx context.Context, check string) (records int64, err error) {
	err = s.Pool.QueryRow(ctx, `
		SELECT count(*) FROM discrepancy
		WHERE check_name = $1 AND resolved_at IS NULL AND kind = 'invalid' AND detail ^@ 'source: the stored key '`, check).Scan(&records)
	return records, err
}
