package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// read reads a batch from both sides at once or, if the source says where the target's rows are, in turn.
func (c *Checker) read(ctx context.Context, e *effort, b *batch) error {
	b.indexReadings()
	for i := range b.readings {
		r := &b.readings[i]
		if values, err := mapping.ParseKey(&c.Check.Model, r.key.Exact(), time.UTC); err == nil && model.KeyOf(values) == r.key {
			r.values = values
		}
	}
	if c.locates() {
		if err := c.readSide(ctx, e, b, model.Source); err != nil {
			return err
		}
		return c.readSide(ctx, e, b, model.Target)
	}
	err := together(ctx,
		func(ctx context.Context) error { return c.readSide(ctx, e, b, model.Source) },
		func(ctx context.Context) error { return c.readSide(ctx, e, b, model.Target) })
	if err != nil || b.glance[model.Source] == nil {
		return err
	}
	return errors.Join(b.unshelve(c.sides[model.Source]), b.unshelve(c.sides[model.Target]))
}

// together runs two functions at once, and returns the first error. The second runs
// on the caller's goroutine, and a panic of the first is raised there too.
func together(ctx context.Context, first, second func(context.Context) error) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	run := func(f func(context.Context) error) {
		if err := f(ctx); err != nil {
			cancel(err)
		}
	}
	crash := make(chan any, 1)
	go func() {
		defer func() { crash <- recover() }()
		run(first)
	}()
	run(second)
	if reason := <-crash; reason != nil {
		panic(reason)
	}
	return context.Cause(ctx)
}

func (c *Checker) readSide(ctx context.Context, e *effort, b *batch, which model.Side) error {
	s := c.sides[which]
	addresses := make([][]model.Value, 0, len(b.readings))
	for i := range b.readings {
		addresses = c.addresses(addresses, &b.readings[i], which)
	}
	if len(addresses) == 0 {
		return nil
	}
	return s.read(ctx, e, len(b.readings), b.tries, func(w *mapping.Walker) (readers.Stats, error) {
		b.forget(which)
		return s.reader.Get(ctx, addresses, b.snapshot, func(record *readers.Record) {
			entity := w.Map(record)
			switch r := b.index[model.Key(entity.Key)]; {
			case r == nil || entity.State == mapping.Foreign: // The store took another key for one of ours.
			case b.glance[which] != nil:
				b.shelve(r, which, record, entity)
			default:
				b.keep(r, s, record, entity)
			}
			w.Reset()
		})
	})
}

// addresses appends the addresses at which a side may hold an entity.
func (c *Checker) addresses(dst [][]model.Value, r *reading, which model.Side) [][]model.Value {
	s, first := c.sides[which], len(dst)
	add := func(address []model.Value) {
		same := func(other []model.Value) bool { return sameAddress(address, other) }
		if len(address) == len(s.Shape.Address) && !slices.ContainsFunc(dst[first:], same) {
			dst = append(dst, address)
		}
	}
	if side, address, stray := r.key.Stray(); stray && side == which {
		add(address)
	}
	if r.values == nil {
		return dst
	}
	if dst = s.Addresses(dst, r.values); which == model.Source || !c.locates() {
		return dst
	}
	for _, source := range r.rows[model.Source] {
		if source.value.Kind == model.Object {
			for _, address := range s.Addresses(nil, source.value.Items) {
				add(address)
			}
		}
	}
	for _, place := range r.places {
		if address, err := model.Decode(nil, place); err == nil {
			add(address)
		}
	}
	return dst
}

func sameAddress(a, b []model.Value) bool {
	return model.Order(&model.Value{Items: a}, &model.Value{Items: b}) == 0
}
