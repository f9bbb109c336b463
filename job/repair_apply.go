package job

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"crosscheck/compare"
	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// mend repairs, or plans to repair, the entities that one read has settled, and rules on them.
func (w *work) mend(ctx context.Context, patients []*patient, readAt time.Time) error {
	if len(patients) == 0 {
		return nil
	}
	if err := w.recallKnown(ctx, patients); err != nil {
		return err
	}
	target := w.sides[model.Target]
	walker := target.walkers.Get().(*mapping.Walker)
	for _, p := range patients {
		p.left, p.checkedAt = p.open, readAt
		w.prescribe(p, walker)
	}
	target.walkers.Put(walker)
	w.result.Repairs.Masked = w.plan.Repair.masked
	if w.plan.Repair.Apply {
		for _, last := range []bool{false, true} {
			if err := w.treat(ctx, patients, last); err != nil {
				return err
			}
		}
	}
	for _, p := range patients {
		w.discharge(p)
	}
	return nil
}

// recallKnown loads the earlier discrepancies that matter: a delete or a clearing
// needs one, and Cassandra takes its write times from them.
func (w *work) recallKnown(ctx context.Context, patients []*patient) error {
	timed := w.sides[model.Target].db.Driver == config.Cassandra
	destroys := func(f store.Finding) bool { return f.Kind == compare.Extra || f.Kind == compare.Invalid }
	var keys []model.Key
	for _, p := range patients {
		if timed || slices.ContainsFunc(p.open, clears) || w.plan.Repair.Delete && slices.ContainsFunc(p.open, destroys) {
			keys = append(keys, p.key)
		}
	}
	if len(keys) == 0 {
		return nil
	}
	known, err := w.store.Known(ctx, w.Check.Name, w.claim.Run, keys)
	for _, p := range patients {
		p.known = known[p.key]
	}
	return err
}

// treat makes one round of writes, and reads their entities back.
func (w *work) treat(ctx context.Context, patients []*patient, last bool) error {
	var steps []*step
	var treated []*patient
	for _, p := range patients {
		before := len(steps)
		for _, s := range p.steps {
			if s.last && last && slices.ContainsFunc(p.left, func(f store.Finding) bool { return f.Kind != compare.Extra }) {
				s.refuse(whyMisplacedStays)
			}
			if s.last == last && s.Outcome == "" {
				steps = append(steps, s)
			}
		}
		if len(steps) > before {
			treated = append(treated, p)
		}
	}
	if len(steps) == 0 {
		return nil
	}
	if err := w.write(ctx, steps); err != nil {
		return err
	}
	failed, err := w.readBack(ctx, treated, false)
	if err == nil && len(failed) > 0 {
		// An application may have written both sides since they were read.
		_, err = w.readBack(ctx, failed, true)
	}
	return err
}

// write makes writes within the target's limits, each only once its audit row is committed.
func (w *work) write(ctx context.Context, steps []*step) error {
	r, done := w.plan.Repair, &w.result.Repairs
	writes, fixes := make([]*readers.Write, len(steps)), make([]*store.Fix, len(steps))
	for i, s := range steps {
		writes[i], fixes[i] = &s.Write, new(s.Fix) // The copy outlives the batch's memory.
	}
	var batch store.FixBatch
	var storeErr error
	err := w.sides[model.Target].read(ctx, &w.effort, len(writes), 1, func(*mapping.Walker) (readers.Stats, error) {
		if batch.ID == 0 {
			batch, storeErr = w.store.Announce(ctx, w.Check.Name, w.claim, r.masked, fixes)
		}
		if storeErr == nil {
			storeErr = w.store.MayWrite(ctx, w.claim)
		}
		if storeErr != nil {
			return readers.Stats{}, nil
		}
		return r.writer.Write(ctx, writes)
	})
	if _, blamed := errors.AsType[rowsError](err); blamed {
		return fatalError{errors.New(err.Error())}
	}
	if errors.Is(storeErr, store.ErrTakenOver) {
		// Claiming the chunk again at once would stop the other worker in its turn.
		err = sleep(ctx, readers.QueryTimeout)
	}
	for i, s := range steps {
		s.audited, fixes[i].Changes = fixes[i], nil
	}
	done.Announced = append(done.Announced, batch)
	return cmp.Or(err, storeErr)
}

// readBack reads patients again, and returns those that still differ where they were
// written. Without both, the target is held against the source as it was.
func (w *work) readBack(ctx context.Context, patients []*patient, both bool) (failed []*patient, err error) {
	b := newBatch()
	defer b.release()
	b.snapshot, b.tries = true, singleTries
	for _, p := range patients {
		b.readings = append(b.readings, reading{key: p.key, places: p.suspect.Places, values: p.values})
		b.readings[len(b.readings)-1].rows[model.Source] = p.rows[model.Source]
	}
	began := w.now()
	if both {
		err = w.read(ctx, &w.effort, b)
	} else {
		b.indexReadings()
		err = w.readSide(ctx, &w.effort, b, model.Target)
	}
	if _, blamed := errors.AsType[rowsError](err); blamed {
		w.trouble = err.Error()
		return nil, nil // They stay open, and so count as not repaired.
	} else if err != nil {
		return nil, err
	}
	now := w.now()
	for i, p := range patients {
		before := len(p.left)
		p.left, p.checkedAt = p.remaining(w.judge(&b.readings[i], now).findings, w.Check.Model.Fields), began
		if len(p.left) == before {
			failed = append(failed, p)
		} else if !both {
			p.mended = slices.ContainsFunc(p.steps, func(s *step) bool { return s.Done })
		}
	}
	return failed, nil
}

// remaining returns the settled findings that a new read does not clear. If a written
// field differs in a new way, the write has not worked, and nothing is cleared.
func (p *patient) remaining(now []store.Finding, fields []*model.Field) (left []store.Finding) {
	for _, f := range now {
		switch i := slices.IndexFunc(p.open, func(open store.Finding) bool { return open.Path == f.Path }); {
		case i >= 0:
			left = append(left, p.open[i])
		case !slices.Contains(p.inFlight, f.Path) && p.wrote(f.Path, fields):
			return p.left
		}
	}
	return left
}

// wrote reports whether a path is the whole entity's, or in a field that was to be written.
func (p *patient) wrote(path string, fields []*model.Field) bool {
	i := slices.IndexFunc(fields, func(f *model.Field) bool { return inField(path, f.Name) })
	return i < 0 || !slices.Contains(p.held, fields[i].Name) &&
		slices.ContainsFunc(p.open, func(f store.Finding) bool { return f.Path == "" || inField(f.Path, fields[i].Name) })
}

// discharge records how a patient and its steps have ended.
func (w *work) discharge(p *patient) {
	done := &w.result.Repairs
	outcome := p.fate(w.plan.Repair.Apply)
	for _, s := range p.steps {
		if s.Done || outcome == store.FixPlanned && s.Outcome == "" {
			countWrite(&done.Counts, s.Fix.Action)
		}
		if s.audited != nil {
			s.audited.Outcome, s.audited.Detail = p.fateOf(s, outcome)
		} else {
			s.Outcome = cmp.Or(s.Outcome, store.FixPlanned)
			done.Unwritten = append(done.Unwritten, new(s.Fix))
		}
	}
	countEntity(&done.Counts, outcome)
	resolution := store.Equal
	if p.mended {
		resolution = store.Repaired
	}
	p.open = p.left
	w.rule(p.key, p.ruling, p.checkedAt, resolution)
}

func (p *patient) fate(applied bool) store.RepairOutcome {
	switch {
	case !slices.ContainsFunc(p.steps, func(s *step) bool { return s.Outcome != store.FixRefused }):
		return store.FixRefused
	case !applied:
		return store.FixPlanned
	case len(p.left) > 0:
		return store.FixNotRepaired
	case p.mended:
		return store.FixRepaired
	default:
		return store.FixOvertaken
	}
}

// fateOf returns how one write has ended, given how its entity has.
func (p *patient) fateOf(s *step, entity store.RepairOutcome) (_ store.RepairOutcome, why string) {
	own := func(f store.Finding) bool { return (f.Kind == compare.Extra) == (s.Write.Action == readers.Delete) }
	switch {
	case entity != store.FixNotRepaired || !s.Done:
		return entity, s.Failure
	case !slices.ContainsFunc(p.left, own):
		return store.FixRepaired, ""
	case len(p.held) > 0:
		return entity, "some of its fields keep changing"
	default:
		return entity, "the write was taken, but did not read back: a tombstone, a later write or a trigger hides it"
	}
}

func countWrite(c *store.RepairCounts, action string) {
	switch action {
	case actionInsert:
		c.Inserts++
	case actionUpdate:
		c.Updates++
	case actionReplace:
		c.Replaces++
	case actionDelete:
		c.Deletes++
	}
}

func countEntity(c *store.RepairCounts, outcome store.RepairOutcome) {
	switch outcome {
	case store.FixPlanned:
		c.Planned++
	case store.FixRefused:
		c.Refused++
	case store.FixRepaired:
		c.Repaired++
	case store.FixOvertaken:
		c.Overtaken++
	case store.FixNotRepaired:
		c.NotRepaired++
	}
}
