// Package job runs checks.
//
// There is one loop for every mode: a worker claims a due chunk, does it, and
// commits its results, its follow-up chunks and its done mark together. Step 1's
// chunks store ids in hash buckets. Step 2's pair the buckets up and read by key
// whatever is not proven equal; settling is a later round of that read.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/store"
)

const (
	// DefaultPatience is how long a database may be down before it fails a run.
	DefaultPatience = time.Minute

	progressInterval = 200 * time.Millisecond
	adoptInterval    = 500 * time.Millisecond
	shunInterval     = 30 * time.Second
)

// Engine starts runs and works on them. It is safe for concurrent use.
type Engine struct {
	Config    *config.Config
	Store     *store.Store
	Databases *Databases

	log    *slog.Logger
	meter  meter
	limits limits

	life      context.Context // Ends with Close.
	end       context.CancelFunc
	mu        sync.Mutex
	attending map[int64]*attendance
	running   sync.WaitGroup
}

// New returns an Engine. Close it before the store and the databases.
func New(databases *Databases, s *store.Store, log *slog.Logger) *Engine {
	e := &Engine{Config: databases.config, Store: s, Databases: databases, log: log, attending: map[int64]*attendance{}}
	databases.store = s
	e.limits = limits{pairSize: pairSize, maxBucket: maxBucket}
	e.life, e.end = context.WithCancel(context.Background())
	return e
}

// Close stops working, and gives back the chunks in hand. Runs stay as they are,
// for any other worker to go on with.
func (e *Engine) Close() {
	e.mu.Lock()
	e.end()
	e.mu.Unlock()
	e.running.Wait()
}

// Wait works on a run until it ends, and returns it. If ctx ends first, the work
// goes on. progress, if not nil, sees the run a few times a second.
func (e *Engine) Wait(ctx context.Context, id int64, progress func(*store.Run)) (*store.Run, error) {
	ticker := time.NewTicker(progressInterval)
	defer ticker.Stop()
	look := func(ctx context.Context) (*store.Run, error) { return e.Store.Run(ctx, id) }
	for a := e.attend(id, nil); ; {
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-ticker.C:
			if progress == nil {
				continue
			}
			if run, err := within(ctx, look); err == nil && run.Status == store.Running {
				progress(run)
			}
		case <-a.over:
			run, err := within(ctx, look)
			switch {
			case err == nil && run.Status != store.Running:
				return run, nil
			case a.err != nil || err != nil:
				return nil, fmt.Errorf("run %d: %w", id, cmp.Or(a.err, err))
			}
			a = e.attend(id, nil) // It was resumed as it stopped.
		}
	}
}

// Interrupt closes the engine and, unless others work on the run, marks it as
// failed, so that it does not look alive. It returns the run.
func (e *Engine) Interrupt(ctx context.Context, id int64) (*store.Run, error) {
	e.Close()
	run, err := e.Store.Run(ctx, id)
	if err != nil || run.Workers > 0 {
		return run, err
	}
	if _, err := e.Store.Stop(ctx, id, store.Failed, Interrupted); err != nil {
		return nil, err
	}
	return e.Store.Run(ctx, id)
}

// Interrupted is the Error of a run that its user stopped with a signal.
const Interrupted = "interrupted"

// Cancel stops a run, whoever works on it, and returns it.
func Cancel(ctx context.Context, s *store.Store, id int64) (*store.Run, error) {
	if _, err := s.Stop(ctx, id, store.Cancelled, ""); err != nil {
		return nil, err
	}
	return s.Run(ctx, id)
}

// Work works on every running run whose databases the config reaches, and applies
// retention, until ctx ends.
func (e *Engine) Work(ctx context.Context) {
	var pruning sync.WaitGroup
	defer pruning.Wait()
	pruning.Go(func() {
		for e.Prune(ctx); sleep(ctx, time.Minute) == nil; {
			e.Prune(ctx)
		}
	})
	known := map[int64]*attendance{}
	for reachable := true; ; {
		ids, err := within(ctx, e.Store.Active)
		if err != nil && reachable && ctx.Err() == nil {
			e.log.Warn("cannot reach the store", "error", store.Cause(err))
		}
		if reachable = err == nil; reachable {
			known = e.adopt(ids, known)
		}
		if sleep(ctx, adoptInterval) != nil {
			return
		}
	}
}

func (e *Engine) adopt(ids []int64, known map[int64]*attendance) map[int64]*attendance {
	current := make(map[int64]*attendance, len(ids))
	for _, id := range ids {
		if current[id] = known[id]; !current[id].shunned() {
			current[id] = e.attend(id, nil)
		}
	}
	return current
}

// Prune applies retention, if no process has within the hour.
func (e *Engine) Prune(ctx context.Context) {
	due, err := e.Store.PruneDue(ctx)
	if due {
		err = e.Store.Prune(ctx, e.Config.Store.Retention)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		e.log.Warn("cannot apply retention", "error", err)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return ctx.Err()
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
