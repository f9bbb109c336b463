package job

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
	"crosscheck/readers"
)

const (
	// mainSlots is how many of a run's chunks a process reads for at once, besides
	// targetSlots that scan the target. They bound its memory.
	mainSlots   = 8
	targetSlots = 8
	// spareSlots more chunks are in hand, to start reading while others commit.
	spareSlots = 4

	advanceInterval = 200 * time.Millisecond
	beatInterval    = time.Second
	// stallLimit is how long a chunk may make no progress before another worker may take it.
	stallLimit = 4 * readers.QueryTimeout
	// storeTimeout bounds a short call to the store, which a cut connection would hang.
	storeTimeout = 10 * time.Second
)

// attendance is a process's work on one run.
type attendance struct {
	over    chan struct{} // Closed when the run has stopped, or the process gave up on it.
	err     error
	endedAt time.Time
}

func (a *attendance) shunned() bool {
	if a == nil {
		return false
	}
	select {
	case <-a.over:
		return a.err != nil && time.Since(a.endedAt) < shunFor(a.err)
	default:
		return false
	}
}

// shunFor returns how long a worker leaves alone a run that it could not work on.
// A lost connection to the store says nothing about the run.
func shunFor(reason error) time.Duration {
	if store.Unreachable(reason) {
		return time.Second
	}
	return shunInterval
}

// runner is what a process needs to work on a run's chunks.
type runner struct {
	*Checker
	id     int64
	plan   *plan
	store  *store.Store
	log    *slog.Logger
	limits limits
	// queued says that the run has just been created, with chunks for River.
	queued bool

	weight           atomic.Int64 // The bytes that an entity takes when read by key; zero until known.
	glancePause      atomic.Int64 // How many more batches do without a glance.
	nudged           chan struct{}
	reading, pairing turns
	held             sync.Map // River job ids to their *effort.
	stuck            atomic.Pointer[setbacks]
}

// setbacks are the failed attempts at chunks since one last succeeded.
type setbacks struct {
	first, last time.Time
	count       int
	reason      error
}

func (r *runner) setback(reason error) {
	s := setbacks{first: time.Now(), last: time.Now(), count: 1, reason: reason}
	if earlier := r.stuck.Load(); earlier != nil {
		s.first, s.count = earlier.first, earlier.count+1
	}
	r.stuck.Store(&s)
}

// hopeless returns why chunks cannot be committed, once that has gone on for too long, as
// when the store's disk is full. A process that wakes from a freeze has fewer setbacks.
func (r *runner) hopeless(patience time.Duration) error {
	if s := r.stuck.Load(); s != nil && s.count > 2*(mainSlots+targetSlots+spareSlots) && s.last.Sub(s.first) > patience {
		return s.reason
	}
	return nil
}

// nudge has the run advanced without waiting for the timer.
func (r *runner) nudge() {
	select {
	case r.nudged <- struct{}{}:
	default:
	}
}

// hold names a job in the process's heartbeats, for as long as it makes progress.
func (r *runner) hold(job int64, e *effort) (release func()) {
	e.touch()
	r.held.Store(job, e)
	return func() { r.held.Delete(job) }
}

// progressing returns the held jobs that have not stalled.
func (r *runner) progressing(now time.Time) (jobs []int64) {
	for job, e := range r.held.Range {
		if now.Sub(time.Unix(0, e.(*effort).touched.Load())) < stallLimit {
			jobs = append(jobs, job.(int64))
		}
	}
	return jobs
}

// attend has the process work on a run, unless it does already. ready may be nil.
func (e *Engine) attend(id int64, ready *runner) *attendance {
	e.mu.Lock()
	defer e.mu.Unlock()
	if a := e.attending[id]; a != nil {
		return a
	}
	a := &attendance{over: make(chan struct{})}
	if a.err = e.life.Err(); a.err != nil {
		close(a.over)
		return a
	}
	if len(e.attending) == 0 {
		e.meter.reset()
	}
	e.attending[id] = a
	e.running.Go(func() {
		if a.err = e.serve(id, ready); a.err != nil && e.life.Err() == nil {
			e.log.Warn("not working on a run", "run", id, "reason", a.err)
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.attending, id)
		a.endedAt = time.Now()
		close(a.over)
	})
	return a
}

// serve works on a run until it stops, or the engine closes.
func (e *Engine) serve(id int64, r *runner) (err error) {
	if r == nil {
		if r, err = e.load(e.life, id); err != nil {
			return e.abandon(id, err)
		}
	}
	r.id, r.store, r.limits, r.nudged = id, e.Store, e.limits, make(chan struct{}, 1)
	r.reading, r.pairing = make(turns, mainSlots), make(turns, pairsAtOnce(r.plan.Mode))
	r.log = e.log.With("run", id, "check", r.Check.Name)

	ctx, stop := context.WithCancel(e.life)
	var helpers sync.WaitGroup
	helpers.Go(func() { r.beat(ctx, &e.meter) })
	err = r.drive(ctx, e.Databases.Patience, &helpers)
	stop()
	helpers.Wait()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
	defer cancel()
	last := e.meter.beat()
	last.Leaving = true
	_ = e.Store.Beat(ctx, id, last) // Otherwise its silence says the same.
	return err
}

// abandon fails a run that this process cannot prepare, if nobody else works on it
// and the reason is not particular to this process.
func (e *Engine) abandon(id int64, reason error) error {
	_, misfit := errors.AsType[config.Problems](reason)
	_, fatal := errors.AsType[fatalError](reason)
	if misfit || fatal {
		if run, err := e.Store.Run(e.life, id); err == nil && run.Workers == 0 {
			_, _ = e.Store.Stop(e.life, id, store.Failed, reason.Error()) // Otherwise the next attempt does.
		}
	}
	return reason
}

// drive advances the run until it stops. River starts once there is a chunk for it.
func (r *runner) drive(ctx context.Context, patience time.Duration, helpers *sync.WaitGroup) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	var consuming bool
	var failingSince time.Time
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-r.nudged:
		case <-timer.C:
		}
		var outlook store.Outlook
		var err error
		if r.queued {
			r.queued = false
		} else if outlook, err = within(ctx, r.advance); err == nil && outlook.Status != store.Running {
			return nil
		}
		if err == nil && !consuming {
			var stopped <-chan struct{}
			if stopped, err = r.store.Consume(ctx, r.id, r.slots(), r.work); err == nil {
				consuming = true
				helpers.Go(func() { <-stopped })
			}
		}
		if reason := r.hopeless(patience); reason != nil {
			return storeError(errors.New(store.Cause(reason)))
		}
		wait := advanceInterval
		switch {
		case err == nil:
			if failingSince = (time.Time{}); outlook.Due != nil {
				wait = min(wait, max(*outlook.Due, time.Millisecond))
			}
		case store.Refused(err):
			return storeError(err)
		case failingSince.IsZero():
			failingSince = time.Now()
		case time.Since(failingSince) > patience:
			return storeError(errors.New(store.Cause(err)))
		}
		timer.Reset(wait)
	}
}

func (r *runner) advance(ctx context.Context) (store.Outlook, error) {
	return r.store.Advance(ctx, r.id, func(stage store.Stage) store.Transition {
		t := r.limits.next(stage, r.plan.Mode)
		if r.plan.Mode == store.Sweep { // The target's lane has nothing else left to do.
			for i := range t.Chunks {
				t.Chunks[i].Lane = i % store.Lanes
			}
		}
		return t
	})
}

func (r *runner) slots() [store.Lanes]int {
	if r.plan.Mode == store.Sweep {
		return [store.Lanes]int{mainSlots + spareSlots, targetSlots}
	}
	return [store.Lanes]int{mainSlots + spareSlots}
}

// beat tells the store which chunks the process is getting on with, and takes back
// those that nobody is. It waits for no lock of the run, so a busy run cannot silence it.
func (r *runner) beat(ctx context.Context, m *meter) {
	for {
		b := m.beat()
		b.Jobs = r.progressing(time.Now())
		// A cancelled query costs its connection, and this one is short.
		brief, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		err := r.store.Beat(brief, r.id, b)
		cancel()
		if sleep(ctx, beatInterval/2) != nil {
			return
		}
		if err == nil {
			if moved, _ := within(ctx, func(ctx context.Context) (int64, error) { return r.store.Takeover(ctx, r.id) }); moved > 0 {
				r.log.Info("took over from a silent worker", "chunks", moved)
				r.nudge()
			}
		}
		if sleep(ctx, beatInterval/2) != nil {
			return
		}
	}
}

func within[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	return call(ctx)
}
