package job

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// reading is what one read by key found of an entity.
type reading struct {
	key model.Key
	// places holds encoded target addresses to look at, besides where the entity belongs.
	places [][]byte
	// values are the key's. They are nil for a stray key, or one that the model no longer has.
	values []model.Value
	rows   [2][]row
}

// row is a mapped record.
type row struct {
	state   mapping.State
	value   model.Value
	address []model.Value
	// stamp changes whenever the stored record, or its write time, does.
	stamp uint64
	raw   model.Value // Only if the batch keeps it.
}

// batch reads entities by key. What it found lives until its release.
type batch struct {
	readings []reading
	snapshot bool
	keepRaw  [2]bool // By side.
	tries    int

	index  map[model.Key]*reading
	arenas [2]model.Arena
}

var batches = sync.Pool{New: func() any { return &batch{index: map[model.Key]*reading{}} }}

func newBatch() *batch { return batches.Get().(*batch) }

func (b *batch) release() {
	clear(b.readings)
	clear(b.index)
	b.arenas[0].Reset()
	b.arenas[1].Reset()
	b.readings, b.snapshot, b.keepRaw = b.readings[:0], false, [2]bool{}
	batches.Put(b)
}

func (b *batch) add(key model.Key, places [][]byte) {
	b.readings = append(b.readings, reading{key: key, places: places})
}

func (b *batch) indexReadings() {
	for i := range b.readings {
		b.index[b.readings[i].key] = &b.readings[i]
	}
}

// size returns the memory that the batch's entities take.
func (b *batch) size() int { return b.arenas[0].Size() + b.arenas[1].Size() }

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
	return together(ctx,
		func(ctx context.Context) error { return c.readSide(ctx, e, b, model.Source) },
		func(ctx context.Context) error { return c.readSide(ctx, e, b, model.Target) })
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
	s, arena := c.sides[which], &b.arenas[which]
	arena.Reset()
	addresses := make([][]model.Value, 0, len(b.readings))
	for i := range b.readings {
		addresses = c.addresses(addresses, &b.readings[i], which)
	}
	if len(addresses) == 0 {
		return nil
	}
	return s.read(ctx, e, len(b.readings), b.tries, func(w *mapping.Walker) (readers.Stats, error) {
		arena.Reset()
		for i := range b.readings {
			b.readings[i].rows[which] = nil
		}
		var encoded []byte
		_, versioned := s.reader.(readers.Writer)
		return s.reader.Get(ctx, addresses, b.snapshot, func(record *readers.Record) {
			entity := w.Map(record)
			r := b.index[model.Key(entity.Key)]
			if r == nil || entity.State == mapping.Foreign {
				return // The store took another key for one of ours.
			}
			stored := record.Row
			if versioned { // That item may hold TTLs, which change by themselves.
				stored.Items = stored.Items[:len(stored.Items)-1]
			}
			encoded = model.Encode(encoded[:0], stored)
			found := row{
				state: entity.State, value: arena.Clone(entity.Value), stamp: xxh3.Hash(encoded) + record.Version,
				address: arena.Clone(model.Value{Items: entity.Address}).Items,
			}
			if b.keepRaw[which] {
				found.raw = arena.Clone(record.Row)
			}
			r.rows[which] = append(r.rows[which], found)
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
