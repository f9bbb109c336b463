// Package report reads the store's findings for people: summaries, counts, pages of
// discrepancies and drift over time. It reads the same views as a report user does.
package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"crosscheck/internal/store"
)

// The bounds of a page's size.
const (
	DefaultLimit = 100
	MaxLimit     = 1000
)

// ErrInvalid matches, with errors.Is, every error that a bad argument caused.
var ErrInvalid = errors.New("invalid argument")

type invalidError string

func (e invalidError) Error() string      { return string(e) }
func (invalidError) Is(target error) bool { return target == ErrInvalid }

func invalid(format string, args ...any) error { return invalidError(fmt.Sprintf(format, args...)) }

// Reports reads one store. It is safe for concurrent use. Its times are in UTC, and
// its lists are never nil.
type Reports struct{ pool *pgxpool.Pool }

// New returns the reports of a store.
func New(s *store.Store) *Reports { return &Reports{pool: s.Pool} }

// Summary is how a check stands.
type Summary struct {
	Check string `json:"check"`
	// Open counts discrepancies, and OpenEntities the entities that have one.
	Open         int64      `json:"open"`
	OpenEntities int64      `json:"open_entities"`
	ByKind       ByKind     `json:"by_kind"`
	OldestOpenAt *time.Time `json:"oldest_open_at"`
	// InFlight and Unread count the ids that wait for a later run's verdict.
	InFlight int64 `json:"in_flight"`
	Unread   int64 `json:"unread"`
	// CheckedThrough is where the last completed scheduled window ended.
	CheckedThrough *time.Time `json:"checked_through"`
	LastRun        *RunBrief  `json:"last_run"`
	// LastSweep is the last one that completed.
	LastSweep *RunBrief `json:"last_sweep"`
}

// ByKind counts open discrepancies.
type ByKind struct {
	Different int64 `json:"different"`
	Missing   int64 `json:"missing"`
	Extra     int64 `json:"extra"`
	Invalid   int64 `json:"invalid"`
}

// RunBrief is the gist of a run.
type RunBrief struct {
	ID         int64        `json:"id"`
	Mode       store.Mode   `json:"mode"`
	Status     store.Status `json:"status"`
	StartedAt  time.Time    `json:"started_at"`
	FinishedAt *time.Time   `json:"finished_at"`
	Selected   int64        `json:"selected"`
	Drifted    int64        `json:"drifted"`
	Error      string       `json:"error,omitempty"`
}

// Summaries returns, by name, a summary of each check that the store knows and of each
// one named. A check that never ran has an empty one.
func (r *Reports) Summaries(ctx context.Context, checks ...string) ([]Summary, error) {
	const brief = `(SELECT to_json(r) FROM (SELECT id, mode, status, started_at, finished_at, selected, drifted, error FROM run_history) r WHERE id = `
	all, err := list(ctx, r.pool, func(s *Summary) []any {
		k := &s.ByKind
		return []any{&s.Check, &s.Open, &s.OpenEntities, &k.Different, &k.Missing, &k.Extra, &k.Invalid, &s.OldestOpenAt,
			&s.InFlight, &s.Unread, &s.CheckedThrough, &s.LastRun, &s.LastSweep}
	}, `SELECT check_name, open, open_entities, different, missing, extra, invalid, oldest_open_at, in_flight, unread, checked_through,
		`+brief+`last_run_id), `+brief+`last_sweep_id) FROM check_summary`)
	if err != nil {
		return nil, err
	}
	for _, check := range checks {
		if !slices.ContainsFunc(all, func(s Summary) bool { return s.Check == check }) {
			all = append(all, Summary{Check: check})
		}
	}
	slices.SortFunc(all, func(a, b Summary) int { return strings.Compare(a.Check, b.Check) })
	return all, nil
}

// Summary returns one check's summary, which is empty if it never ran.
func (r *Reports) Summary(ctx context.Context, check string) (Summary, error) {
	all, err := r.Summaries(ctx, check)
	if err != nil {
		return Summary{}, err
	}
	return all[slices.IndexFunc(all, func(s Summary) bool { return s.Check == check })], nil
}

// Count is how many discrepancies of one check, kind and field are open.
type Count struct {
	Check        string    `json:"check"`
	Kind         string    `json:"kind"`
	Field        string    `json:"field"`
	Open         int64     `json:"open"`
	OldestOpenAt time.Time `json:"oldest_open_at"`
	NewestOpenAt time.Time `json:"newest_open_at"`
}

// Counts returns a check's counts, the largest first; or every check's, for "".
func (r *Reports) Counts(ctx context.Context, check string) ([]Count, error) {
	return list(ctx, r.pool, func(c *Count) []any {
		return []any{&c.Check, &c.Kind, &c.Field, &c.Open, &c.OldestOpenAt, &c.NewestOpenAt}
	}, `SELECT check_name, kind, field, open, oldest_open_at, newest_open_at FROM discrepancy_count
		WHERE $1 IN ('', check_name) ORDER BY check_name, open DESC, kind, field`, check)
}

// Recurring is an entity that differed again after all its discrepancies were resolved.
type Recurring struct {
	Check          string    `json:"check"`
	Key            string    `json:"entity_key"`
	Returns        int64     `json:"returns"`
	LastReturnedAt time.Time `json:"last_returned_at"`
	Open           bool      `json:"open"`
	// Fields lists what has differed: a field, or the kind for a whole entity.
	Fields []string `json:"fields"`
}

// Recurring returns the entities of a check that came back most often. A limit of 0 is DefaultLimit.
func (r *Reports) Recurring(ctx context.Context, check string, limit int) ([]Recurring, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return nil, err
	}
	return list(ctx, r.pool, func(e *Recurring) []any {
		return []any{&e.Check, &e.Key, &e.Returns, &e.LastReturnedAt, &e.Open, &e.Fields}
	}, `SELECT check_name, entity_key, returns, last_returned_at, open, fields FROM recurring_entity
		WHERE check_name = $1 ORDER BY returns DESC, last_returned_at DESC, entity_key LIMIT $2`, check, limit)
}

// Period is what happened in one minute, hour, day, week, month or year.
type Period struct {
	Period   time.Time `json:"period"`
	Checked  int64     `json:"checked"`
	Opened   int64     `json:"opened"`
	Resolved int64     `json:"resolved"`
}

// Drift returns each period that overlaps [from, to), the empty ones too. A zero to is
// now, and the check "" stands for all.
func (r *Reports) Drift(ctx context.Context, check, resolution string, from, to time.Time) ([]Period, error) {
	var until *time.Time
	if !to.IsZero() {
		until = &to
	}
	return list(ctx, r.pool, func(p *Period) []any { return []any{&p.Period, &p.Checked, &p.Opened, &p.Resolved} },
		`SELECT * FROM drift_over_time(nullif($1, ''), $2, $3, $4)`, check, resolution, from, until)
}

func pageSize(limit int) (int, error) {
	if limit < 0 || limit > MaxLimit {
		return 0, invalid("the limit must be between 1 and %d", MaxLimit)
	}
	if limit == 0 {
		return DefaultLimit, nil
	}
	return limit, nil
}
