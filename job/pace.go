package job

import (
	"context"
	"sync"
	"time"

	"crosscheck/readers"
)

// readsPerSecond is how finely a limited database's allowance is cut up.
const readsPerSecond = 10

// pace keeps a side within max_rows_per_second. Each read first books the time that
// its rows are worth, in the store that all workers share. The next booking makes up
// for what the estimate missed.
type pace struct {
	database string
	rate     float64 // Rows a second; zero means no limit.

	mu    sync.Mutex
	rows  float64 // For each entity, on average.
	owing float64 // Rows read but not booked.
}

func (p *pace) init(db *database, root *readers.Table) {
	p.database, p.rate, p.rows = db.Identity(), float64(db.MaxRowsPerSecond), guessRows(root)
}

func guessRows(t *readers.Table) float64 {
	const rowsPerParent = 4
	rows := 1.0
	for _, child := range t.Children {
		rows += rowsPerParent * guessRows(child)
	}
	return rows
}

// size returns how many entities, at most, one read should ask for.
func (p *pace) size(most int) int {
	if p.rate == 0 {
		return most
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return max(1, min(most, int(p.rate/readsPerSecond/p.rows)))
}

// wait waits for a read's turn, and returns the rows that it booked.
func (p *pace) wait(ctx context.Context, e *effort, entities int) (booked float64, err error) {
	if p.rate == 0 || e.reserve == nil {
		return 0, nil
	}
	p.mu.Lock()
	booked = p.rows * float64(entities)
	rows := booked + p.owing
	p.owing = 0
	p.mu.Unlock()

	wait, err := e.reserve(ctx, p.database, time.Duration(rows/p.rate*float64(time.Second)))
	for ; err == nil && wait > 0; wait -= time.Second {
		e.touch()
		err = sleep(ctx, min(wait, time.Second))
	}
	return booked, err
}

func (p *pace) settle(booked float64, read int64, entities int) {
	if booked == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.owing += float64(read) - booked
	if read > 0 {
		p.rows = max(1, p.rows+(float64(read)/float64(entities)-p.rows)/4)
	}
}
