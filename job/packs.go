package job

import (
	"bytes"
	"encoding/binary"
	"iter"

	"github.com/zeebo/xxh3"

	"crosscheck/internal/store"
	"crosscheck/model"
)

// sight is what a scan saw of an id on one side. Several sights combine as bits.
type sight uint8

const (
	sawEntity  sight = 1 << iota // With a fingerprint.
	sawSuspect                   // An entity that no fingerprint can vouch for.
	sawDeleted
	sawExpired
	sawOutside
)

// mark is what a scan stores with an id.
type mark struct {
	sight       sight
	fingerprint []byte
	place       []byte // A target row's encoded address, if the check locates rows.
}

// packer fills the packs of one bucket and role.
type packer struct {
	open store.Pack
	full []store.Pack
}

func (p *packer) add(key []byte, m *mark) {
	o := &p.open
	keys, marks := len(o.Keys), len(o.Marks)
	o.Keys = append(append(o.Keys, key...), model.KeySeparator...)
	if m != nil {
		o.Marks = appendPart(appendPart(append(o.Marks, byte(m.sight)), m.fingerprint), m.place)
	}
	if len(o.Keys)+len(o.Marks) > store.PackBytes && o.IDs > 0 {
		full := *o
		full.Keys, full.Marks = bytes.Clone(o.Keys[:keys]), bytes.Clone(o.Marks[:marks])
		p.full = append(p.full, full)
		o.IDs, o.Keys, o.Marks = 0, append(o.Keys[:0], o.Keys[keys:]...), append(o.Marks[:0], o.Marks[marks:]...)
	}
	o.IDs++
}

// appendTo appends the packs that hold anything.
func (p *packer) appendTo(packs []store.Pack) []store.Pack {
	if p.open.IDs == 0 {
		return packs
	}
	return append(append(packs, p.full...), p.open)
}

func appendPart(dst, part []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(part))), part...)
}

func cutPart(b []byte) (part, rest []byte) {
	length, n := binary.Uvarint(b)
	return b[n : n+int(length)], b[n+int(length):]
}

// entries yields a pack's keys, each with its mark, or nil if the pack has none.
func entries(p *store.Pack) iter.Seq2[[]byte, *mark] {
	return func(yield func([]byte, *mark) bool) {
		var m *mark
		if len(p.Marks) > 0 {
			m = &mark{}
		}
		keys, marks := p.Keys, p.Marks
		for range p.IDs {
			end := bytes.IndexByte(keys, model.KeySeparator[0])
			if m != nil {
				m.sight = sight(marks[0])
				m.fingerprint, marks = cutPart(marks[1:])
				m.place, marks = cutPart(marks)
			}
			if !yield(keys[:end], m) {
				return
			}
			keys = keys[end+1:]
		}
	}
}

// sorter deals ids of one role into the buckets of their keys. The number of buckets is
// a power of two, so that a bucket's ids fall into few of any larger number.
type sorter struct {
	seed    uint64
	buckets int
	// A sorter that splits a bucket only ever sees every stride'th.
	stride  int
	role    store.Role
	packers []packer
}

func newSorter(seed uint64, buckets, stride int, role store.Role) *sorter {
	return &sorter{seed: seed, buckets: buckets, stride: stride, role: role, packers: make([]packer, buckets/stride)}
}

func (s *sorter) add(key []byte, m *mark) {
	bucket := int(xxh3.HashSeed(key, s.seed) & uint64(s.buckets-1))
	p := &s.packers[bucket/s.stride]
	p.open.Buckets, p.open.Bucket, p.open.Role = s.buckets, bucket, s.role
	p.add(key, m)
}

// reset forgets what a failed read added.
func (s *sorter) reset() { clear(s.packers) }

// appendTo appends the packs that hold anything.
func (s *sorter) appendTo(packs []store.Pack) []store.Pack {
	for i := range s.packers {
		packs = s.packers[i].appendTo(packs)
	}
	return packs
}
