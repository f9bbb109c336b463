package job

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/internal/mapping"
	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

const (
	// A repair may destroy leastDeleteCap rows, or one in deleteShare of the target if that is more.
	leastDeleteCap = 100
	deleteShare    = 100
)

// Repair makes a Request a repair of the check's open discrepancies.
type Repair struct {
	store.RepairOrder
	// MaxDeletes, if not nil, replaces the cap on what the repair may delete or clear.
	MaxDeletes *int64
}

func (r *Repair) validate(narrowed bool) error {
	switch {
	case narrowed:
		return badRequest("a repair takes the open discrepancies, not a window or a sample")
	case r.MaxDeletes != nil && *r.MaxDeletes < 0:
		return badRequest("--max-deletes cannot be negative")
	default:
		return nil
	}
}

// Resumes returns an error unless a run is of the kind that the request asks for, so
// that nobody resumes writing by mistake.
func (r Request) Resumes(run *store.Run) error {
	switch {
	case run.Repair == nil && r.Repair != nil:
		return badRequest("run %d is no repair; resume it with: %s", run.ID, run.ResumeCommand())
	case run.Repair != nil && (r.Repair == nil || r.Repair.RepairOrder != run.Repair.RepairOrder):
		return badRequest("run %d was started otherwise; resume it with: %s", run.ID, run.ResumeCommand())
	default:
		return nil
	}
}

// unlessRival returns the error of starting or resuming a run, reworded if another repair is in its way.
func (e *Engine) unlessRival(ctx context.Context, check string, err error) error {
	if rival := e.Store.Rival(ctx, check, err); rival != nil {
		return badRequest("run %d is already repairing %s; finish it with: %s, or stop it with: crosscheck cancel %[1]d",
			rival.ID, check, rival.ResumeCommand())
	}
	return err
}

// repairer is the part of a plan that only a repair has, with the means to carry it out.
type repairer struct {
	store.RepairOrder
	// Copied is the moment that a file or a listing shows. It is zero for a live source.
	Copied time.Time `json:"copied,omitzero"`

	patcher *mapping.Patcher
	writer  readers.Writer
	masked  []string
	entity  *model.Field
}

// equip readies a repair, or names all that keeps the check from being repaired. From
// then on the Checker reads the target through the writer. A nil repairer needs nothing.
func (r *repairer) equip(ctx context.Context, c *Checker) (err error) {
	if r == nil {
		return nil
	}
	target := c.sides[model.Target]
	writable, ok := target.db.Store.(readers.Writable)
	if !ok {
		return badRequest("repair writes to Cassandra and Postgres, not to %s", target.db.Driver)
	}
	var problems config.Problems
	if r.patcher, problems = target.Patcher(); len(problems) > 0 {
		return problems.Err()
	}
	if r.writer, err = writable.OpenWriter(ctx, target.Shape, r.patcher.Columns); err != nil {
		if shapeProblems(err, target.Mapper, &problems) {
			return problems.Err()
		}
		return fmt.Errorf("connection %s: %w", target.db.Name, err)
	}
	if r.patcher.Learns() {
		r.learn(ctx, target)
	}
	_, r.masked = c.Check.Model.Paths()
	r.entity, target.reader = c.Check.Model.Entity(), r.writer
	return nil
}

// learn shows the patcher some of the target's rows, so that new ones are spelled like
// them. If there are none to be had, they get the default spellings.
func (r *repairer) learn(ctx context.Context, target *side) {
	const rows, maxParts, timeLimit = 100, 16, 10 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	walker, seen := target.Walker(), 0
	parts := []readers.Part{nil}
	for n := 0; n < maxParts && len(parts) > 0 && seen < rows; n++ {
		i := rand.N(len(parts))
		rest, _, err := target.reader.Scan(ctx, parts[i], target.pace.size(rows), func(record *readers.Record) {
			r.patcher.Learn(walker, &record.Row)
			seen++
		})
		if err != nil {
			return
		}
		parts = slices.Replace(parts, i, i+1, rest...)
	}
}

// planRepair has a draft select the open discrepancies, unless what it destroys would pass the cap.
func (e *Engine) planRepair(ctx context.Context, c *Checker, o *order, p *plan, d *store.Draft) (err error) {
	var keys []model.Key
	if o.keys == nil {
		d.Buckets, d.Chunks = listBuckets, []store.Chunk{newChunk(kindDoubts, task{})}
	} else {
		if keys, err = c.parseKeys(o.keys); err != nil {
			return err
		}
		d.Request = digest(d.Request, keys)
		if keys, err = e.Store.OpenAmong(ctx, c.Check.Name, keys); err != nil {
			return storeError(err)
		}
		e.listKeys(keys, p, d)
	}
	d.Request += o.repair.Flags()
	p.Repair.Copied = c.copied
	if o.overCap, err = e.overCap(ctx, c, o.repair, keys); o.repair.Apply && o.overCap != "" {
		return badRequest("nothing was written: %s", o.overCap)
	}
	return err
}

// overCap says why a repair would destroy too much, or returns "".
func (e *Engine) overCap(ctx context.Context, c *Checker, r *Repair, keys []model.Key) (string, error) {
	losses, err := e.Store.Losses(ctx, c.Check.Name, keys)
	if err != nil {
		return "", storeError(err)
	}
	if !r.Delete {
		losses.Rows = 0
	}
	total := losses.Rows + losses.Cleared
	limit := max(leastDeleteCap, cmp.Or(losses.Target, c.sides[model.Target].Shape.Root.Schema.Rows)/deleteShare)
	if r.MaxDeletes != nil {
		limit = *r.MaxDeletes
	}
	if total > limit {
		return fmt.Sprintf("%s, and the cap is %d; make sure that the source is whole and the map right, then pass --max-deletes %d",
			spellLosses(losses), limit, total), nil
	}
	if losses.Rows == 0 || r.MaxDeletes != nil {
		return "", nil
	}
	keyless, err := e.Store.Keyless(ctx, c.Check.Name)
	if err != nil {
		return "", storeError(err)
	} else if keyless == 0 {
		return "", nil
	}
	return fmt.Sprintf("%d source records have a key that cannot be read, so rows that look extra may be theirs; "+
		"correct them and run the check again, pass --max-deletes %d, or leave out --delete", keyless, total), nil
}

func spellLosses(l store.Losses) string {
	var parts []string
	if l.Rows > 0 {
		parts = append(parts, fmt.Sprintf("%d rows would be deleted or replaced", l.Rows))
	}
	if l.Cleared > 0 {
		parts = append(parts, fmt.Sprintf("%d entities would lose a value or an element", l.Cleared))
	}
	return strings.Join(parts, ", ")
}

// mending is what a chunk of a repair keeps besides its result.
type mending struct {
	// firstRead is when the suspects were first read, in microseconds of the store's clock.
	firstRead int64
	// retried lists the chunks, this one or those that it came from, that had an attempt
	// which never committed. lost holds what those attempts may have written.
	retried []int64
	lost    map[model.Key][]*store.Fix
}

func (w *work) inherit(t task) {
	w.firstRead, w.retried = cmp.Or(t.FirstRead, w.claim.At.UnixMicro()), t.Retried
	if r := w.plan.Repair; r != nil && r.Apply && w.claim.Attempts > 1 {
		w.retried = append(w.retried, w.claim.ID)
	}
}

func (w *work) recallWrites(ctx context.Context) error {
	if len(w.retried) == 0 {
		return nil
	}
	batches, err := w.store.Unconfirmed(ctx, w.claim.Run, w.retried)
	w.result.Repairs.Recalled, w.lost = batches, map[model.Key][]*store.Fix{}
	for _, b := range batches {
		for _, fix := range b.Fixes {
			earlier := slices.DeleteFunc(w.lost[fix.Key], func(f *store.Fix) bool { return f.Action == fix.Action })
			w.lost[fix.Key] = append(earlier, fix)
		}
	}
	return err
}

// confirmLost takes a read that finds no difference as the read back of a lost attempt's
// writes, and reports whether there were any.
func (w *work) confirmLost(key model.Key, r ruling, readAt time.Time) bool {
	fixes := w.lost[key]
	if len(fixes) == 0 || r.outcome != Match && r.outcome != Absent {
		return false
	}
	for _, fix := range fixes {
		fix.Outcome, fix.Detail = store.FixRepaired, "read back after its worker was lost"
		countWrite(&w.result.Repairs.Counts, fix.Action)
	}
	r.outcome = map[string]Outcome{actionInsert: Missing, actionUpdate: Different, actionReplace: Invalid, actionDelete: Extra}[fixes[0].Action]
	w.result.Repairs.Counts.Repaired++
	w.rule(key, r, readAt, store.Repaired)
	return true
}
