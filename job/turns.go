package job

import (
	"context"
	"sync"
	"time"
)

// turns bounds the chunks that do one thing at once. It holds a token for each.
type turns chan struct{}

// takeTurn waits for a turn, which lasts until endTurn or the end of the attempt.
func (w *work) takeTurn(ctx context.Context, t turns) error {
	ticker := time.NewTicker(beatInterval)
	defer ticker.Stop()
	for {
		select {
		case t <- struct{}{}:
			w.endTurn = sync.OnceFunc(func() { <-t })
			w.touch()
			return nil
		case <-ticker.C: // A chunk that waits is stalled only if those before it are.
			for _, other := range w.held.Range {
				w.touched.Store(max(w.touched.Load(), other.(*effort).touched.Load()))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
