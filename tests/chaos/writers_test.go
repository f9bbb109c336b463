//go:build chaos

package chaos_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"crosscheck/examples/customers"
	"crosscheck/internal/checktest"
)

const (
	changesPerSecond = 500
	lanes            = 20
)

// habit is how a customer is written. Each lane has one hot customer of each habit but the first.
type habit int

const (
	cold     habit = iota
	counting       // Its name never repeats.
	toggling       // Its name takes two values.
	churning       // It is created and deleted.
	stuck          // Its last name is always wrong in the target: drift.
	frozen         // Its target is never written: drift.
	habits
)

// writers change MySQL, and Cassandra up to half of settle later. They leave change
// times alone, so that a window's right answer stays known.
type writers struct {
	rig    *checktest.Rig
	data   customers.Dataset
	settle time.Duration
	stores *customers.Stores
	lanes  [lanes]lane

	gate     sync.RWMutex // Read-locked from a change's first write to its last.
	changes  atomic.Int64
	overdue  atomic.Int64 // Writes to the target that are under way.
	mu       sync.Mutex
	worstLag time.Duration
	paused   time.Duration
}

// lane writes its own customers, one change at a time.
type lane struct {
	cold      []int
	hot       [habits]int
	versions  map[int]int
	delivered map[int]chan struct{} // Closed when a customer's last change has reached the target.
}

func newWriters(rig *checktest.Rig, data customers.Dataset, settle time.Duration) *writers {
	w := &writers{rig: rig, data: data, settle: settle}
	w.connect()
	rig.T.Cleanup(func() { w.stores.Close() })
	for i := range data.Count {
		if l := &w.lanes[i%lanes]; data.Fault(i) == customers.NoFault {
			l.cold = append(l.cold, i)
		}
	}
	for i := range w.lanes {
		l := &w.lanes[i]
		l.cold = l.cold[copy(l.hot[:], l.cold):]
		l.hot[churning], l.versions, l.delivered = data.Count+i, map[int]int{}, map[int]chan struct{}{}
		w.change(l, l.hot[stuck], stuck, 0)
		w.change(l, l.hot[frozen], frozen, 0)
	}
	w.pause(func() {})
	w.paused = 0
	return w
}

func (w *writers) connect() {
	stores, err := customers.Connect(w.rig.T.Context(), w.rig.MySQL.URL, w.rig.Cassandra.URL)
	require.NoError(w.rig.T, err)
	stores.MySQL.SetMaxIdleConns(lanes)
	w.stores = stores
	// A Cassandra that has just started is too slow for the writers, until it has taken some writes.
	var warming errgroup.Group
	warming.SetLimit(lanes)
	for range 2000 {
		warming.Go(func() error { return stores.DeleteTarget(context.Background(), "nobody") })
	}
	require.NoError(w.rig.T, warming.Wait())
}

// planted returns the drift on hot customers.
func (w *writers) planted() (findings []customers.Finding) {
	for _, l := range w.lanes {
		findings = append(findings,
			customers.Finding{Key: customers.ID(l.hot[stuck]), Kind: customers.Different, Field: "last_name"},
			customers.Finding{Key: customers.ID(l.hot[frozen]), Kind: customers.Different, Field: "first_name"})
	}
	return findings
}

func (w *writers) start(seed uint64) (stop func()) {
	var all []func(context.Context)
	for i := range w.lanes {
		all = append(all, func(ctx context.Context) { w.write(ctx, &w.lanes[i], rand.New(rand.NewPCG(seed, uint64(i)))) })
	}
	stopLanes := w.rig.Go(all...)
	stop = sync.OnceFunc(func() {
		stopLanes()
		w.pause(func() {})
	})
	w.rig.T.Cleanup(stop)
	return stop
}

func (w *writers) write(ctx context.Context, l *lane, random *rand.Rand) {
	const gap = time.Second * lanes / changesPerSecond
	for due := time.Now(); nap(ctx, time.Until(due)); due = due.Add(gap) {
		for w.overdue.Load() > 5*lanes && nap(ctx, gap) { // A backlog would lag by more than settle.
		}
		if time.Since(due) > w.settle { // A stall is made up for, but not a restart's pause.
			due = time.Now()
		}
		i, how := l.cold[random.IntN(len(l.cold))], cold
		if random.IntN(3) == 0 {
			how = counting + habit(random.IntN(int(habits-counting)))
			i = l.hot[how]
		}
		w.change(l, i, how, time.Duration(random.Int64N(int64(w.settle/2))))
	}
}

func (w *writers) change(l *lane, i int, how habit, lag time.Duration) {
	w.gate.RLock()
	ctx, c := context.Background(), w.data.Customer(i)
	l.versions[i]++
	version := l.versions[i]
	if how == toggling {
		version %= 2
	}
	c.FirstName = fmt.Sprint("name ", version)
	deliver := func() error { return w.stores.WriteTarget(ctx, c) }
	var err error
	switch {
	case how == churning && version%2 == 0:
		err, deliver = w.stores.DeleteSource(ctx, c.ID), func() error { return w.stores.DeleteTarget(ctx, c.ID) }
	case how == churning:
		c = customers.Customer{ID: c.ID, FirstName: c.FirstName}
		err = w.stores.WriteSource(ctx, c)
	case how == counting: // Several tables change together.
		c.Emails = slices.Clone(c.Emails)
		c.Emails[0].Value = c.FirstName
		err = w.stores.WriteSource(ctx, c)
	default:
		_, err = w.stores.MySQL.ExecContext(ctx, "UPDATE customer_info SET first_name = ? WHERE customer_id = ?", c.FirstName, c.ID)
	}
	assert.NoError(w.rig.T, err)
	switch how {
	case stuck:
		c.LastName = new("stuck")
	case frozen:
		deliver = func() error { return nil }
	}
	w.changes.Add(1)

	written, before, done := time.Now(), l.delivered[i], make(chan struct{})
	l.delivered[i] = done
	time.AfterFunc(lag, func() {
		defer w.gate.RUnlock()
		defer close(done)
		w.overdue.Add(1)
		defer w.overdue.Add(-1)
		if before != nil {
			<-before
		}
		assert.NoError(w.rig.T, deliver())
		w.mu.Lock()
		defer w.mu.Unlock()
		w.worstLag = max(w.worstLag, time.Since(written))
	})
}

// requireTimely fails the test if the writers have broken the assumption that settling rests on.
func (w *writers) requireTimely() {
	w.mu.Lock()
	defer w.mu.Unlock()
	require.Less(w.rig.T, w.worstLag, w.settle, "the machine is too slow for the writers, so the result says nothing")
}

// pause does something while no change is on its way.
func (w *writers) pause(meanwhile func()) {
	began := time.Now()
	w.gate.Lock()
	defer w.gate.Unlock()
	meanwhile()
	w.paused += time.Since(began)
}

// nap reports whether ctx lasted that long.
func nap(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
