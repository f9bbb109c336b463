//go:build chaos

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stretchr/testify/assert"

	"crosscheck/internal/checktest"
)

// faults is three workers, and what befalls them.
type faults struct {
	rig     *checktest.Rig
	proxies []*checktest.Proxy
	workers [3]worker

	kills, freezes, cuts, delays, restarts atomic.Int64
}

type worker struct {
	sync.Mutex // Held by whatever fault has it.
	*checktest.Process
}

// seize locks a worker that no other fault has.
func (f *faults) seize(random *rand.Rand) *worker {
	for {
		if w := &f.workers[random.IntN(len(f.workers))]; w.TryLock() {
			return w
		}
	}
}

// revive restarts a worker that has ended, which only one that could not reach the store at its start may.
func (f *faults) revive(w *worker) {
	if w.Process != nil && !w.Ended() {
		return
	}
	if w.Process != nil && w.Wait() != -1 {
		assert.Contains(f.rig.T, w.Stderr.String(), "crosscheck: store at", "a worker ended by itself")
	}
	w.Process = f.rig.Spawn("worker")
}

func (f *faults) supervise(ctx context.Context) {
	for nap(ctx, 300*time.Millisecond) {
		for i := range f.workers {
			if w := &f.workers[i]; w.TryLock() {
				f.revive(w)
				w.Unlock()
			}
		}
	}
}

func between(random *rand.Rand, least, most time.Duration) time.Duration {
	return least + time.Duration(random.Int64N(int64(most-least)))
}

func (f *faults) kill(ctx context.Context, random *rand.Rand) {
	for nap(ctx, between(random, time.Second, 3*time.Second)) {
		w := f.seize(random)
		if !w.Ended() {
			w.Kill()
			f.kills.Add(1)
		}
		f.revive(w)
		w.Unlock()
	}
}

// freeze stops a worker while it has chunks in hand, and wakes it once others have done one of them.
func (f *faults) freeze(ctx context.Context, random *rand.Rand) {
	const inHand = `
		SELECT array_agg(c.id) FROM crosscheck.river_job j JOIN crosscheck.chunk c ON c.id = (args ->> 'chunk')::bigint
		WHERE state = 'running' AND attempted_by[cardinality(attempted_by)] LIKE $1 AND attempts > 0 AND done_at IS NULL`
	held := func(w *worker) (chunks []int64) {
		_ = f.rig.Postgres.Pool.QueryRow(ctx, inHand, fmt.Sprintf("%% %d %%", w.PID())).Scan(&chunks) // The store may be down.
		return chunks
	}
	for nap(ctx, 100*time.Millisecond) {
		w := f.seize(random)
		chunks := held(w)
		if len(chunks) == 0 || syscall.Kill(w.PID(), syscall.SIGSTOP) != nil {
			w.Unlock()
			continue
		}
		f.freezes.Add(1)
		chunks = held(w)
		for done := len(chunks) == 0; !done && nap(ctx, 200*time.Millisecond); {
			_ = f.rig.Postgres.Pool.QueryRow(ctx,
				`SELECT bool_or(done_at IS NOT NULL) FROM crosscheck.chunk WHERE id = ANY ($1)`, chunks).Scan(&done)
		}
		_ = syscall.Kill(w.PID(), syscall.SIGCONT) // It may have just ended.
		nap(ctx, 2*time.Second)                    // Time for it to try its stale commits.
		w.Unlock()
		nap(ctx, between(random, time.Second, 8*time.Second))
	}
}

// disturb cuts and delays the connections to each server in turn.
func (f *faults) disturb(ctx context.Context, random *rand.Rand) {
	for turn := 0; nap(ctx, between(random, 2*time.Second, 5*time.Second)); turn++ {
		proxy := f.proxies[turn%len(f.proxies)]
		if turn%2 == 0 {
			proxy.Cut()
			nap(ctx, between(random, 100*time.Millisecond, 2*time.Second))
			proxy.Mend()
			f.cuts.Add(1)
		} else {
			undo := proxy.Delay(between(random, 20*time.Millisecond, 300*time.Millisecond))
			nap(ctx, between(random, time.Second, 3*time.Second))
			undo()
			f.delays.Add(1)
		}
	}
}

// restart restarts each server once. Writers pause for theirs, since a longer lag is real drift.
func (f *faults) restart(ctx context.Context, w *writers, every time.Duration) {
	for _, server := range []string{"postgres", "mysql", "cassandra"} {
		if !nap(ctx, every) {
			return
		}
		restart := func() {
			output, err := exec.Command("../../scripts/stack", "restart", server).CombinedOutput()
			assert.NoError(f.rig.T, err, "%s", output)
		}
		if server == "postgres" {
			restart()
		} else {
			w.pause(func() {
				restart()
				w.stores.Close()
				w.connect()
			})
		}
		f.restarts.Add(1)
	}
}
