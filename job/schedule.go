package job

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// Schedule starts the checks' scheduled runs until ctx ends. Any number of servers
// may: the store gives each tick to one of them.
func (e *Engine) Schedule(ctx context.Context) {
	var all sync.WaitGroup
	for _, check := range e.Config.Checks {
		if check.Schedule != nil {
			all.Go(func() { e.follow(ctx, check, store.Window, check.Schedule) })
		}
		if check.SweepSchedule != nil {
			all.Go(func() { e.follow(ctx, check, store.Sweep, check.SweepSchedule) })
		}
	}
	all.Wait()
}

// follow fires a schedule's ticks. Of those that pass while no server is up, or while
// the store is down, it makes up for one.
func (e *Engine) follow(ctx context.Context, check *config.Check, mode store.Mode, schedule *config.Schedule) {
	log := e.log.With("check", check.Name, "mode", mode)
	last := time.Now()
	if state, err := e.Store.ScheduleState(ctx, check.Name); err == nil && state.Tick(mode) != nil {
		last = *state.Tick(mode)
	}
	for tick := schedule.Next(last); !tick.IsZero(); {
		// Short sleeps follow the wall clock, through a suspend or a correction.
		if wait := time.Until(tick.Round(0)); wait > 0 {
			if sleep(ctx, min(wait, time.Minute)) != nil {
				return
			}
			continue
		}
		for next := schedule.Next(tick); !next.IsZero() && next.Before(time.Now()); next = schedule.Next(tick) {
			tick = next
		}
		o := &order{check: check, mode: mode, settle: check.Settle, startedBy: store.BySchedule, tick: tick}
		switch run, err := e.fire(ctx, o, schedule.Next(tick).Sub(tick)); {
		case ctx.Err() != nil:
			return
		case errors.Is(err, store.ErrTickTaken):
		case err != nil:
			log.Warn("cannot start a scheduled run", "error", err)
			if sleep(ctx, storeTimeout) != nil {
				return
			}
			continue
		case run.Status == store.Failed:
			log.Warn("a scheduled run failed", "run", run.ID, "error", run.Error)
		default:
			log.Info("started a scheduled run", "run", run.ID)
		}
		tick = schedule.Next(tick)
	}
}

// fire starts a tick's run. If a database prevents that, it records a failed run,
// so that the failure shows; the next window then covers this one too.
func (e *Engine) fire(ctx context.Context, o *order, interval time.Duration) (*store.Run, error) {
	state, err := e.Store.ScheduleState(ctx, o.check.Name)
	if err != nil {
		return nil, err
	}
	if taken := state.Tick(o.mode); taken != nil && !taken.Before(o.tick) {
		return nil, store.ErrTickTaken
	}
	o.slide(state, o.tick, interval)
	run, err := e.startTick(ctx, o, state, interval)
	if err == nil || errors.Is(err, store.ErrTickTaken) || ctx.Err() != nil {
		return run, err
	}
	d := o.draft()
	d.Error = model.Storable([]byte(err.Error()), 1000)
	id, _, err := e.Store.Start(ctx, d)
	if err != nil {
		return nil, err
	}
	return e.Store.Run(ctx, id)
}

func (e *Engine) startTick(ctx context.Context, o *order, state store.ScheduleState, interval time.Duration) (*store.Run, error) {
	checker, err := e.Databases.Prepare(ctx, o.check, e.Store.Secret)
	if err != nil {
		return nil, err
	}
	if lister, ok := checker.sides[model.Source].reader.(readers.Lister); ok && o.mode == store.Window {
		now, err := lister.Now(ctx)
		if err != nil {
			return nil, fmt.Errorf("connection %s: %w", o.check.Source.Connection, err)
		}
		o.slide(state, now, interval)
	}
	return e.start(ctx, checker, o)
}

// slide sets a scheduled window: from before the last completed one's end, up to the
// source's clock. It ends on a whole second, as change times often do.
func (o *order) slide(state store.ScheduleState, now time.Time, interval time.Duration) {
	if o.mode != store.Window {
		return
	}
	to := now.Add(-o.check.Lag).Truncate(time.Second).UTC()
	from := to.Add(-interval)
	if state.CheckedThrough != nil {
		from = state.CheckedThrough.Add(-o.check.Overlap).UTC()
	} else if state.From != nil {
		from = state.From.UTC()
	}
	if from.After(to) {
		from = to
	}
	o.from, o.to = &from, &to
}

// reach returns the end of the changes that an order selects. A scheduled window with no
// lag reaches past its own end: a row written every second is always past it.
func (o *order) reach() *time.Time {
	if o.tick.IsZero() || o.check.Lag > 0 {
		return o.to
	}
	return new(o.to.Add(time.Hour))
}
