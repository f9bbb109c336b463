package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"crosscheck/internal/store"
	"crosscheck/model"
)

const (
	// checkSize is about how many ids a chunk reads by key, if nearly all match and are quick to read.
	checkSize = 4000
	// maxBatch is the most of them that are read at once.
	maxBatch = 1000
	// A chunk that has taken checkTime, or has checkSuspects left unsettled, hands on the ids that it has not read.
	checkTime     = 2 * time.Second
	checkSuspects = maxBatch / 2
	// batchBytes is the memory that one read by key aims to stay under, and
	// firstBatch its size until the run knows how heavy its entities are.
	batchBytes = 6 << 20
	firstBatch = 32
	// singleTries is how often a lone key or a range is tried before it counts as failing.
	singleTries = 3
)

// verify reads suspects by key. Those that are not settled yet go on in a later chunk.
func (w *work) verify(ctx context.Context, suspects []suspect) error {
	if err := w.recallPlaces(ctx, suspects); err != nil {
		return err
	}
	if err := w.recallWrites(ctx); err != nil {
		return err
	}
	began, found := time.Now(), &w.result.Findings
	found.Verdicts = slices.Grow(found.Verdicts, len(suspects))
	for len(suspects) > 0 {
		w.unsettled = nil
		for rest := suspects; len(rest) > 0; {
			n := min(len(rest), w.batchSize())
			if err := w.readOrSplit(ctx, rest[:n]); err != nil {
				return err
			}
			if rest = rest[n:]; len(rest) > 0 && rest[0].Reads == 0 && (len(w.unsettled) >= checkSuspects || time.Since(began) > checkTime) {
				w.verifyLater(rest, maxBatch, 0)
				break
			}
		}
		if suspects = w.unsettled; len(suspects) <= firstBatch {
			w.endTurn()
		}
		if len(suspects) > 0 && w.plan.Settle > 0 {
			w.follow(kindSettle, task{Suspects: suspects}).Delay = nextRead(suspects[0].Reads, w.plan.Settle)
			break
		}
	}
	return nil
}

// recallPlaces adds the places of rows that earlier runs found, so that a verdict covers them.
func (w *work) recallPlaces(ctx context.Context, suspects []suspect) error {
	if !w.locates() || len(suspects) == 0 || suspects[0].Reads > 0 {
		return nil
	}
	keys := make([]model.Key, len(suspects))
	for i := range suspects {
		keys[i] = suspects[i].Key
	}
	places, err := w.store.Places(ctx, w.Check.Name, keys)
	for i := range suspects {
		for _, place := range places[suspects[i].Key] {
			suspects[i].addPlace(place)
		}
	}
	return err
}

func (w *work) batchSize() int {
	size := firstBatch
	if weight := w.weight.Load(); weight > 0 {
		size = max(1, min(maxBatch, int(batchBytes/weight)))
	}
	return w.sides[model.Source].pace.size(w.sides[model.Target].pace.size(size))
}

// readOrSplit reads suspects. Where that fails, it halves them until it has the keys
// that fail alone. It goes level by level, so that good keys answer in between.
func (w *work) readOrSplit(ctx context.Context, suspects []suspect) error {
	for queue := [][]suspect{suspects}; len(queue) > 0; queue = queue[1:] {
		some := queue[0]
		err := w.readOnce(ctx, some)
		switch _, blamed := errors.AsType[rowsError](err); {
		case err == nil:
		case !blamed:
			return err
		case len(some) > 1:
			queue = append(queue, some[:len(some)/2], some[len(some)/2:])
		default:
			w.unread(some[0].Key, err.Error())
		}
	}
	return nil
}

func (w *work) readOnce(ctx context.Context, suspects []suspect) error {
	b := newBatch()
	defer b.release()
	for i := range suspects {
		b.add(suspects[i].Key, suspects[i].Places)
	}
	if b.snapshot, b.tries = suspects[0].Reads > 0, 1; len(suspects) == 1 {
		b.tries = singleTries
	}
	b.keepRaw[model.Target] = w.plan.Repair != nil && b.snapshot // No first read settles a difference.
	w.maybeGlance(b)
	began := w.now()
	if err := w.read(ctx, &w.effort, b); err != nil {
		return err
	}
	w.weighGlance(b)
	// The estimate rises at once and falls slowly, since too large a batch costs memory.
	weight := int64(b.size()/len(suspects)) + 1
	w.weight.Store(max(weight, (3*w.weight.Load()+weight)/4))

	now := w.now()
	var patients []*patient
	for i := range suspects {
		s := &suspects[i]
		switch r, settled := s.observe(w.judge(&b.readings[i], now)); {
		case !settled:
			w.unsettled = append(w.unsettled, *s)
		case w.plan.Repair != nil && len(r.open) > 0:
			patients = append(patients, &patient{reading: &b.readings[i], suspect: s, ruling: r})
		case !w.confirmLost(s.Key, r, began):
			w.rule(s.Key, r, began, store.Equal)
		}
	}
	return w.mend(ctx, patients, began)
}

// rule records how an id ends.
func (w *work) rule(key model.Key, r ruling, readAt time.Time, resolution store.Resolution) {
	count(&w.result.Counts, r.outcome)
	found := &w.result.Findings
	verdict := store.Verdict{Key: key, ReadAt: readAt, Open: r.open, InFlight: r.inFlight, Resolution: resolution}
	switch r.outcome {
	case InFlight:
		found.Unsettled = append(found.Unsettled, store.Unsettled{Key: key, Outcome: string(InFlight)})
		return
	case Outside:
		verdict.Resolution = store.Remapped
		w.outside.add([]byte(key), nil)
	}
	found.Verdicts = append(found.Verdicts, verdict)
}

func (w *work) unread(key model.Key, why string) {
	count(&w.result.Counts, Unread)
	w.trouble = why
	w.result.Findings.Unsettled = append(w.result.Findings.Unsettled,
		store.Unsettled{Key: key, Outcome: string(Unread), Detail: model.Storable([]byte(why), 1000)})
}

func count(c *store.Counts, o Outcome) {
	switch o {
	case Match:
		c.Match++
	case Absent:
		c.Absent++
	case Different:
		c.Different++
	case Missing:
		c.Missing++
	case Extra:
		c.Extra++
	case Invalid:
		c.Invalid++
	case InFlight:
		c.InFlight++
	case Unread:
		c.Unread++
	case Outside:
		c.Selected--
	}
}

// verifyLater hands suspects to chunks of their own, of at most size each.
func (w *work) verifyLater(suspects []suspect, size, strikes int) {
	for some := range slices.Chunk(suspects, size) {
		w.follow(kindCheck, task{Suspects: some}).Strikes = strikes
	}
}
