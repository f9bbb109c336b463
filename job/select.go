package job

import (
	"bytes"
	"context"
	"errors"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// scanSize is about how many entities a chunk scans, and listSize how many ids it lists.
	scanSize = 10_000
	listSize = 50_000
	// recheckShare bounds the open discrepancies, and the unsettled ids, that a
	// scheduled window reads again.
	recheckShare = 1000
)

// scan stores the ids in a part of one side, with their fingerprints.
func (w *work) scan(ctx context.Context, t task) error {
	s := w.sides[t.Side]
	ids := w.sorter(store.Scanned + store.Role(t.Side))
	marker := marker{runner: w.runner, side: t.Side, prints: w.Comparer.Fingerprinter(w.plan.Seed, w.plan.Loose)}
	size := s.pace.size(scanSize)
	var rest []readers.Part
	err := s.read(ctx, &w.effort, size, singleTries, func(walker *mapping.Walker) (stats readers.Stats, err error) {
		ids.reset()
		rest, stats, err = s.reader.Scan(ctx, t.Part, size, func(record *readers.Record) {
			if entity := walker.Map(record); entity.State != mapping.Foreign {
				ids.add(entity.Key, marker.mark(entity))
			}
			walker.Reset()
		})
		return stats, err
	})
	if _, blamed := errors.AsType[rowsError](err); blamed {
		return w.narrow(ctx, t, 0, err.Error())
	}
	w.keep(ids)
	for _, part := range rest {
		w.follow(kindScan, task{Side: t.Side, Part: part})
	}
	return err
}

// narrow divides a part that cannot be scanned or, at last, counts it as unread.
func (w *work) narrow(ctx context.Context, t task, strikes int, why string) error {
	s := w.sides[t.Side]
	var parts []readers.Part
	err := s.read(ctx, &w.effort, 1, singleTries, func(*mapping.Walker) (_ readers.Stats, err error) {
		parts, err = s.reader.Narrow(ctx, t.Part)
		return readers.Stats{}, err
	})
	if _, blamed := errors.AsType[rowsError](err); err != nil && !blamed {
		return err
	}
	if len(parts) == 0 {
		w.result.UnreadRanges++
		w.trouble = why
	}
	for _, part := range parts {
		w.follow(kindScan, task{Side: t.Side, Part: part}).Strikes = strikes
	}
	return nil
}

// marker makes the marks of one side's scanned entities.
type marker struct {
	*runner
	side   model.Side
	prints *compare.Fingerprinter
	last   mark
}

// mark is valid until the next call.
func (k *marker) mark(e *mapping.Entity) *mark {
	m := &k.last
	m.sight, m.fingerprint, m.place = sawSuspect, m.fingerprint[:0], m.place[:0]
	located := k.side == model.Target && k.locates()
	if located {
		m.place = model.Encode(m.place, e.Address...)
	}
	switch {
	case e.State == mapping.Outside:
		m.sight = sawOutside
	case e.State == mapping.Deleted:
		m.sight = sawDeleted
	case k.side == model.Source && k.expired(&e.Value, k.plan.Clock):
		m.sight = sawExpired
	case located && !k.sides[model.Target].Belongs(e.Value.Items, e.Address):
	default:
		var ok bool
		if m.fingerprint, ok = k.prints.Append(m.fingerprint, &e.Value); ok {
			m.sight = sawEntity
		}
	}
	return m
}

// list stores the ids in a part of a window or a sample.
func (w *work) list(ctx context.Context, t task) error {
	s := w.sides[model.Source]
	ids := w.sorter(store.Listed)
	size := s.pace.size(listSize)
	var rest []readers.Part
	err := s.read(ctx, &w.effort, size, singleTries, func(walker *mapping.Walker) (stats readers.Stats, err error) {
		ids.reset()
		var last []byte
		rest, stats, err = s.reader.(readers.Lister).List(ctx, t.Part, size, func(address []model.Value) {
			if key := walker.Key(address); key != nil && !bytes.Equal(key, last) {
				ids.add(key, nil)
				last = append(last[:0], key...)
			}
		})
		return stats, err
	})
	if _, blamed := errors.AsType[rowsError](err); blamed {
		return fatalError{err} // No id can stand for what the window would miss.
	}
	w.keep(ids)
	for _, part := range rest {
		w.follow(kindList, task{Part: part})
	}
	return err
}

// doubts selects ids that earlier runs left open or unsettled: all of them for a sweep,
// since fingerprints resolve nothing, the stalest for a scheduled window, and the open
// ones for a repair.
func (w *work) doubts(ctx context.Context, t task) (err error) {
	var keys []model.Key
	var more bool
	if mode := w.plan.Mode; mode == store.Sweep || mode == store.Repair {
		keys, more, err = w.store.Doubtful(ctx, w.Check.Name, t.After, listSize, mode == store.Sweep)
	} else {
		keys, err = w.store.Stalest(ctx, w.Check.Name, recheckShare)
	}
	ids := w.sorter(store.Listed)
	for _, key := range keys {
		ids.add([]byte(key), nil)
	}
	if w.keep(ids); more {
		w.follow(kindDoubts, task{After: keys[len(keys)-1]})
	}
	return err
}

// split deals a bucket that has grown too large into the run's new, finer buckets.
func (w *work) split(ctx context.Context, t task) error {
	spent := t.Packs
	packs, more, err := w.store.Packs(ctx, w.claim.Run, &spent, w.limits.splitPacks())
	var sorters [store.NumberOfRoles]*sorter
	for i := range packs {
		role := packs[i].Role
		if sorters[role] == nil {
			sorters[role] = newSorter(w.plan.Seed, w.claim.Buckets, spent.Buckets, role)
		}
		for key, m := range entries(&packs[i]) {
			sorters[role].add(key, m)
		}
	}
	for _, ids := range sorters {
		if ids != nil {
			w.result.Packs = ids.appendTo(w.result.Packs)
		}
	}
	if w.result.Spent = &spent; more {
		w.follow(kindSplit, t)
	}
	return err
}

func (w *work) sorter(role store.Role) *sorter {
	return newSorter(w.plan.Seed, w.claim.Buckets, 1, role)
}

func (w *work) keep(ids *sorter) {
	w.result.Packs = ids.appendTo(nil)
	w.result.Stored = int64(store.CountIDs(w.result.Packs))
}
