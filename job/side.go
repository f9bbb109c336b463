package job

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	firstBackoff = 50 * time.Millisecond
	maxBackoff   = 2 * time.Second
	// hopelessTimeouts in a row, over all of the patience, mean that a store is
	// down. One slow key cannot cause as many: its neighbours answer in between.
	hopelessTimeouts = 8
	// Only reads of manyEntities count, since a few suspects may all be slow keys.
	manyEntities = 16
)

// side is one database of a check, with the care that reading it takes.
type side struct {
	*mapping.Mapper
	which    model.Side
	db       *database
	reader   readers.Reader
	patience time.Duration
	walkers  sync.Pool
	pace     pace

	mu           sync.Mutex
	timeouts     int // Since the last answer.
	firstTimeout time.Time
}

func newSide(which model.Side, db *database, mapper *mapping.Mapper, reader readers.Reader, patience time.Duration) *side {
	s := &side{Mapper: mapper, which: which, db: db, reader: reader, patience: patience}
	s.walkers.New = func() any { return mapper.Walker() }
	s.pace.init(db, mapper.Shape.Root)
	return s
}

// effort is what one chunk does to the databases.
type effort struct {
	// reserve books reading time; it is nil where no limit applies.
	reserve func(ctx context.Context, database string, cost time.Duration) (time.Duration, error)
	stats   [2]readers.Stats
	touched atomic.Int64 // When the chunk last made progress, in Unix nanoseconds.
}

func (e *effort) touch() { e.touched.Store(time.Now().UnixNano()) }

// rowsError blames the rows that a read asked for, rather than the store.
type rowsError struct{ error }

func (e rowsError) Unwrap() error { return e.error }

// fatalError fails a run. It can be resumed.
type fatalError struct{ error }

func (e fatalError) Unwrap() error { return e.error }

// read makes a read of about so many entities, within the database's limits. It
// waits out an outage, and gives any other failure so many tries.
func (s *side) read(ctx context.Context, e *effort, entities, tries int, read func(*mapping.Walker) (readers.Stats, error)) error {
	walker := s.walkers.Get().(*mapping.Walker)
	defer s.walkers.Put(walker)
	defer walker.Reset()
	var downSince time.Time
	for backoff := firstBackoff; ; backoff = min(2*backoff, maxBackoff) {
		booked, err := s.pace.wait(ctx, e, entities)
		if err != nil {
			return err
		}
		err = s.db.gate.pass(ctx, e, func() error {
			stats, err := read(walker)
			e.stats[s.which].Add(stats)
			s.pace.settle(booked, stats.Rows, entities)
			return err
		})
		switch {
		case err == nil:
			s.answered()
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, readers.ErrUnavailable) && downSince.IsZero():
			downSince = time.Now()
		}
		err = fmt.Errorf("connection %s: %w", s.db.Name, err)
		if s.hopeless(err, entities, downSince) {
			return fatalError{err}
		}
		if !errors.Is(err, readers.ErrUnavailable) {
			if tries--; tries <= 0 {
				return rowsError{err}
			}
		}
		if err := sleep(ctx, backoff/2+rand.N(backoff)); err != nil {
			return err
		}
	}
}

func (s *side) answered() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.timeouts = 0
}

func (s *side) hopeless(err error, entities int, downSince time.Time) bool {
	switch {
	case errors.Is(err, readers.ErrUnavailable):
		return time.Since(downSince) > s.patience
	case errors.Is(err, readers.ErrTimeout) && entities >= manyEntities:
		// Patience counts from the first timeout, not the last answer: a process that
		// wakes from a freeze finds all its reads timed out, through no fault of the store.
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.timeouts++; s.timeouts == 1 {
			s.firstTimeout = time.Now()
		}
		return s.timeouts >= hopelessTimeouts && time.Since(s.firstTimeout) > s.patience
	default:
		return errors.Is(err, readers.ErrRefused)
	}
}
