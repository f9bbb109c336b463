package job

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosscheck/internal/store"
	"crosscheck/model"
	"crosscheck/readers"
)

// Start starts a run, or resumes or joins the last one for the same request, and
// has the engine work on it. It returns at once.
func (e *Engine) Start(ctx context.Context, request Request) (*store.Run, error) {
	o, err := request.understand(e.Config)
	if err != nil {
		return nil, err
	}
	checker, err := e.Databases.Prepare(ctx, o.check, e.Store.Secret)
	if err != nil {
		return nil, err
	}
	if request.Prepared != nil {
		request.Prepared(checker)
	}
	return e.start(ctx, checker, o)
}

func (e *Engine) start(ctx context.Context, c *Checker, o *order) (*store.Run, error) {
	p := newPlan(c, o)
	if err := p.Repair.equip(ctx, c); err != nil {
		return nil, err
	}
	d := o.draft()
	d.Definition = digest(p.Check, p.Databases)
	d.Fields, d.Masked = o.check.Model.Paths()
	if err := e.firstStep(ctx, c, o, p, d); err != nil {
		return nil, err
	}
	var err error
	if d.Plan, err = json.Marshal(p); err != nil {
		return nil, err
	}
	id, resumed, err := e.Store.Start(ctx, d)
	if err != nil {
		return nil, e.unlessRival(ctx, d.Check, storeError(err))
	}
	var note string
	if resumed {
		// The definition is the same, but the seed and the settle time are the run's own.
		equipped := p.Repair
		if p, err = e.storedPlan(ctx, id); err != nil {
			return nil, storeError(err)
		}
		p.Repair = equipped
		if note, err = e.keepLongerSettle(ctx, id, p, o.settle); err != nil {
			return nil, storeError(err)
		}
	}
	run, err := e.join(ctx, id, &runner{Checker: c, plan: p, queued: !resumed && len(d.Chunks) > 0}, resumed)
	if err != nil {
		return nil, err
	}
	if run.Note = cmp.Or(note, run.Note); run.Repair != nil {
		run.Repair.OverCap = o.overCap
	}
	return run, nil
}

// keepLongerSettle has a resumed run settle for as long as either it or its new caller
// asked, since the shorter time could report writes that are on their way.
func (e *Engine) keepLongerSettle(ctx context.Context, id int64, p *plan, asked time.Duration) (note string, err error) {
	switch {
	case asked == p.Settle:
		return "", nil
	case asked < p.Settle:
		return fmt.Sprintf("the run keeps its settle time of %v", p.Settle), nil
	}
	note = fmt.Sprintf("the run began with a settle time of %v; workers that join it now take %v", p.Settle, asked)
	p.Settle = asked
	encoded, err := json.Marshal(p)
	if err != nil {
		return "", err
	}
	return note, e.Store.Replan(ctx, id, encoded)
}

// Resume sets a failed or cancelled run going again, or joins a running one, under the
// plan that it started with. If check is not empty, it must be the run's.
func (e *Engine) Resume(ctx context.Context, check string, id int64) (*store.Run, error) {
	run, err := e.Store.Run(ctx, id)
	switch {
	case err != nil:
		return nil, err
	case check != "" && run.Check != check:
		return nil, badRequest("run %d belongs to check %s, not %s", id, run.Check, check)
	case run.Status == store.Completed:
		run.Resumed = true
		return run, nil
	}
	var checker *Checker
	p, err := e.storedPlan(ctx, id)
	if err == nil {
		checker, err = e.prepare(ctx, p)
	}
	if err == nil {
		err = e.unlessRival(ctx, run.Check, e.Store.Resume(ctx, id))
	}
	if errors.Is(err, store.ErrTooOld) || errors.Is(err, errElsewhere) {
		return nil, badRequest("run %d cannot be resumed: %v", id, err)
	} else if err != nil {
		return nil, err
	}
	return e.join(ctx, id, &runner{Checker: checker, plan: p}, true)
}

func (e *Engine) join(ctx context.Context, id int64, r *runner, resumed bool) (*store.Run, error) {
	e.attend(id, r)
	run, err := e.Store.Run(ctx, id)
	if err != nil {
		return nil, storeError(err)
	}
	run.Resumed = resumed
	return run, nil
}

func storeError(err error) error { return fmt.Errorf("store: %w", err) }

func (o *order) draft() *store.Draft {
	d := &store.Draft{Check: o.check.Name, Mode: o.mode, StartedBy: o.startedBy, From: o.from, To: o.to, Tick: o.tick}
	d.Request = digest(o.mode, o.from, o.to, o.sample, o.mode == store.Window && !o.tick.IsZero())
	return d
}

// firstStep gives a draft the chunks, or the ids, that its selection starts from.
func (e *Engine) firstStep(ctx context.Context, c *Checker, o *order, p *plan, d *store.Draft) error {
	source := c.sides[model.Source]
	rows := source.Shape.Root.Schema.Rows
	switch {
	case o.mode == store.Repair:
		return e.planRepair(ctx, c, o, p, d)
	case o.mode == store.Keys:
		keys, err := c.parseKeys(o.keys)
		d.Request = digest(d.Request, keys)
		e.listKeys(keys, p, d)
		return err
	case o.mode == store.Sweep && !c.listsSource():
		p.Loose = c.findLoose(ctx, &effort{reserve: e.Store.Reserve})
		d.Expected = 2 * rows
		d.Buckets = e.limits.bucketsFor(d.Expected)
		for _, which := range bothSides {
			d.Chunks = append(d.Chunks, newChunk(kindScan, task{Side: which}))
		}
	default:
		parts, err := c.parts(ctx, o, rows)
		if err != nil {
			return err
		}
		d.Buckets = listBuckets
		for _, part := range parts {
			d.Chunks = append(d.Chunks, newChunk(kindList, task{Part: part}))
		}
	}
	if o.mode == store.Sweep || !o.tick.IsZero() {
		d.Chunks = append(d.Chunks, newChunk(kindDoubts, task{}))
	}
	return nil
}

// listsSource reports whether a sweep is quicker with the target read by key: when only
// the source's ids count, and the target has many times as many.
func (c *Checker) listsSource() bool {
	const scansPerLookup = 5
	source, target := c.sides[model.Source], c.sides[model.Target]
	_, lists := source.reader.(readers.Lister)
	rows := source.Shape.Root.Schema.Rows
	return lists && !c.Check.Extras && !c.locates() && rows > 0 && target.Shape.Root.Schema.Rows > scansPerLookup*rows
}

// parts returns the parts of the source that list a run's ids.
func (c *Checker) parts(ctx context.Context, o *order, rows int64) (parts []readers.Part, err error) {
	source := c.sides[model.Source]
	lister, ok := source.reader.(readers.Lister)
	switch {
	case !ok:
		return nil, badRequest("a %s source cannot select a %s", source.db.Driver, o.mode)
	case o.from != nil || o.to != nil:
		parts, err = lister.Changed(ctx, o.from, o.reach())
	case o.mode == store.Sweep:
		parts, err = lister.Sample(ctx, 1)
	default:
		// The table's size is only an estimate, so this lists several times too many.
		parts, err = lister.Sample(ctx, min(1, float64(5*o.sample+1000)/float64(rows+1)))
	}
	if err != nil {
		return nil, fmt.Errorf("connection %s: %w", source.db.Name, err)
	}
	return parts, nil
}

// parseKeys returns the distinct keys, in order.
func (c *Checker) parseKeys(texts []string) (keys []model.Key, err error) {
	keys = make([]model.Key, len(texts))
	for i, text := range texts {
		if keys[i], err = c.ParseKey(text); err != nil {
			return nil, err
		}
	}
	slices.Sort(keys)
	return slices.Compact(keys), nil
}

func (e *Engine) listKeys(keys []model.Key, p *plan, d *store.Draft) {
	d.Buckets = e.limits.bucketsFor(int64(len(keys)))
	ids := newSorter(p.Seed, d.Buckets, 1, store.Listed)
	for _, key := range keys {
		ids.add([]byte(key), nil)
	}
	d.Packs = ids.appendTo(nil)
}
