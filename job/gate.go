package job

import (
	"context"
	"errors"
	"sync"
	"time"

	"crosscheck/readers"
)

const (
	// maxReads bounds the reads that one process has under way on a database.
	maxReads = 16
	// A read is slow if it takes longer than slowRead, and slowFactor times the usual.
	slowRead   = time.Second
	slowFactor = 4
)

// gate backs off from a database in trouble. Each slow or failed read halves the
// number of reads let through at once; a round of good ones adds one back.
// The zero gate is wide open.
type gate struct {
	mu     sync.Mutex
	cut    float64 // How far below maxReads the limit is.
	inside int
	usual  time.Duration // A moving average.
	freed  chan struct{} // Closed when a read ends.
}

func (g *gate) pass(ctx context.Context, e *effort, read func() error) (err error) {
	for freed := g.enter(); freed != nil; freed = g.enter() {
		select {
		case <-freed:
			e.touch()
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	e.touch()
	defer func(start time.Time) { g.leave(time.Since(start), err) }(time.Now())
	return read()
}

// enter lets a read in, or returns a channel to wait on.
func (g *gate) enter() <-chan struct{} {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inside < int(maxReads-g.cut) {
		g.inside++
		return nil
	}
	if g.freed == nil {
		g.freed = make(chan struct{})
	}
	return g.freed
}

func (g *gate) leave(took time.Duration, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	limit := maxReads - g.cut
	slow := took > slowRead && g.usual > 0 && took > slowFactor*g.usual
	if slow || errors.Is(err, readers.ErrTimeout) || errors.Is(err, readers.ErrUnavailable) {
		limit = max(1, min(limit, float64(g.inside))/2)
	} else {
		limit = min(maxReads, limit+1/limit)
	}
	if g.cut = maxReads - limit; err == nil {
		// It follows a rise slowly, so that a lasting slowdown is felt for many reads.
		if g.usual == 0 {
			g.usual = took
		}
		g.usual += (min(took, slowFactor*g.usual) - g.usual) / 16
	}
	if g.inside--; g.freed != nil {
		close(g.freed)
		g.freed = nil
	}
}
