package job

import (
	"bytes"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// A glance is a read by key that keeps only each record's fingerprint and encoding. Holding
// all entities as values, to find nearly all the same, would take a fifth of a window's CPU time.

// glancePause is how many batches do without a glance, after one that was in vain.
const glancePause = 32

// shelved is a record whose entity may yet be needed.
type shelved struct {
	reading *reading
	row     []byte
	deleted bool
	version uint64
}

// maybeGlance has a batch take a glance, if that is likely to settle most of it.
func (w *work) maybeGlance(b *batch) {
	if mode := w.plan.Mode; mode == store.Sweep || mode == store.Repair || b.snapshot || w.locates() || w.glancePause.Add(-1) >= 0 {
		return
	}
	for _, which := range bothSides {
		b.glance[which] = w.Comparer.Fingerprinter(w.plan.Seed, nil)
	}
}

// weighGlance has the next batches do without, if a glance settled too little to pay.
func (w *work) weighGlance(b *batch) {
	same := 0
	for i := range b.readings {
		if b.readings[i].same() {
			same++
		}
	}
	if b.glance[model.Source] != nil && 3*same < 2*len(b.readings) {
		w.glancePause.Store(glancePause)
	}
}

// unproven stands for the fingerprint of an entity that has none, or that has several records.
var unproven = []byte{0}

func (b *batch) shelve(r *reading, which model.Side, record *readers.Record, entity *mapping.Entity) {
	arena := &b.arenas[which]
	b.spared[which] += entity.Value.Held()
	b.shelved[which] = append(b.shelved[which], shelved{r, arena.Copy(b.encode(which, record.Row)), record.Deleted, record.Version})
	fingerprint, ok := b.glance[which].Append(arena.Buffer(compare.SumSize), &entity.Value)
	if !ok || entity.State != mapping.Present || r.prints[which] != nil {
		fingerprint = unproven
	}
	r.prints[which] = fingerprint
}

// same reports whether a glance has proven the entity equal.
func (r *reading) same() bool {
	return r.values != nil && len(r.prints[model.Source]) == compare.SumSize && bytes.Equal(r.prints[model.Source], r.prints[model.Target])
}

// unshelve gives their rows to the readings that a glance has not proven equal.
func (b *batch) unshelve(s *side) error {
	walker := s.walkers.Get().(*mapping.Walker)
	defer s.walkers.Put(walker)
	defer walker.Reset()
	for _, kept := range b.shelved[s.which] {
		if kept.reading.same() {
			continue
		}
		row, err := model.Decode(nil, kept.row)
		if err != nil {
			return err
		}
		record := &readers.Record{Row: row[0], Deleted: kept.deleted, Version: kept.version}
		b.keep(kept.reading, s, record, walker.Map(record))
	}
	return nil
}
