package job

import (
	"sync"

	"github.com/zeebo/xxh3"

	"crosscheck/compare"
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
	// prints holds the fingerprint of a side's only record, if the batch takes a glance. Where
	// they agree, the entity is equal and has no rows.
	prints [2][]byte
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
	glance   [2]*compare.Fingerprinter // Nil, unless nearly all entities are likely to be the same.

	index   map[model.Key]*reading
	arenas  [2]model.Arena
	shelved [2][]shelved
	spared  [2]int // What the shelved entities would take as values.
	scratch [2][]byte
}

var batches = sync.Pool{New: func() any { return &batch{index: map[model.Key]*reading{}} }}

func newBatch() *batch { return batches.Get().(*batch) }

func (b *batch) release() {
	clear(b.readings)
	clear(b.index)
	for _, which := range bothSides {
		b.forget(which)
		b.glance[which], b.scratch[which] = nil, nil
	}
	b.readings, b.snapshot, b.keepRaw = b.readings[:0], false, [2]bool{}
	batches.Put(b)
}

// forget drops what a side's read has found.
func (b *batch) forget(which model.Side) {
	b.arenas[which].Reset()
	clear(b.shelved[which])
	b.shelved[which], b.spared[which] = b.shelved[which][:0], 0
	for i := range b.readings {
		b.readings[i].rows[which], b.readings[i].prints[which] = nil, nil
	}
}

func (b *batch) add(key model.Key, places [][]byte) {
	b.readings = append(b.readings, reading{key: key, places: places})
}

func (b *batch) indexReadings() {
	for i := range b.readings {
		b.index[b.readings[i].key] = &b.readings[i]
	}
}

// size returns the memory that the batch's entities take, or would without a glance.
func (b *batch) size() int {
	return b.arenas[0].Size() + b.arenas[1].Size() + b.spared[0] + b.spared[1]
}

// encode returns a row's encoding, which lasts until the side's next.
func (b *batch) encode(which model.Side, row model.Value) []byte {
	b.scratch[which] = model.Encode(b.scratch[which][:0], row)
	return b.scratch[which]
}

// keep adds a record to its reading's rows.
func (b *batch) keep(r *reading, s *side, record *readers.Record, entity *mapping.Entity) {
	arena, stored := &b.arenas[s.which], record.Row
	if _, versioned := s.reader.(readers.Writer); versioned { // That item may hold TTLs, which change by themselves.
		stored.Items = stored.Items[:len(stored.Items)-1]
	}
	found := row{
		state: entity.State, value: arena.Clone(entity.Value), stamp: xxh3.Hash(b.encode(s.which, stored)) + record.Version,
		address: arena.Clone(model.Value{Items: entity.Address}).Items,
	}
	if b.keepRaw[s.which] {
		found.raw = arena.Clone(record.Row)
	}
	r.rows[s.which] = append(r.rows[s.which], found)
}
