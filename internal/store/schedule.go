package store

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
)

// BySchedule is the StartedBy of scheduled runs.
const BySchedule = "schedule"

// ScheduleState is how far a check's schedules have come. Nil means never.
type ScheduleState struct {
	// From is where the first scheduled window began.
	From *time.Time
	// CheckedThrough is where the last completed scheduled window ended.
	CheckedThrough *time.Time
	WindowTick     *time.Time
	SweepTick      *time.Time
}

// Tick returns the last tick that started a run of the mode.
func (s ScheduleState) Tick(mode Mode) *time.Time {
	if mode == Sweep {
		return s.SweepTick
	}
	return s.WindowTick
}

// ScheduleState returns the state of a check's schedules.
func (s *Store) ScheduleState(ctx context.Context, check string) (state ScheduleState, err error) {
	err = s.Pool.QueryRow(ctx, `
		SELECT scheduled_from, checked_through, window_tick, sweep_tick FROM check_state WHERE check_name = $1`, check,
	).Scan(&state.From, &state.CheckedThrough, &state.WindowTick, &state.SweepTick)
	if errors.Is(err, pgx.ErrNoRows) {
		err = nil
	}
	return state, err
}

// queueTick claims a tick. A window's is passed over while the last one still
// runs: the next window starts where that one ends.
func queueTick(batch *pgx.Batch, d *Draft) {
	claimed := func(row pgx.Row) error {
		if err := row.Scan(nil); !errors.Is(err, pgx.ErrNoRows) {
			return err
		}
		return ErrTickTaken
	}
	if d.Mode == Sweep {
		batch.Queue(`
			UPDATE check_state SET sweep_tick = $2 WHERE check_name = $1 AND (sweep_tick >= $2) IS NOT TRUE
			RETURNING NULL`, d.Check, d.Tick).QueryRow(claimed)
		return
	}
	batch.Queue(`
		UPDATE check_state SET window_tick = $2, scheduled_from = coalesce(scheduled_from, $3)
		WHERE check_name = $1 AND (window_tick >= $2) IS NOT TRUE AND NOT EXISTS (
			SELECT FROM run WHERE status = 'running' AND check_name = $1 AND mode = 'window' AND started_by = 'schedule'
			AND (active_at > now() - interval '1 minute' OR EXISTS (SELECT FROM worker WHERE run_id = run.id AND `+alive+`)))
		RETURNING NULL`, d.Check, d.Tick, d.From).QueryRow(claimed)
}
