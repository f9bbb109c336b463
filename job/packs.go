package job

import (
	"encoding/binary"
	"iter"
	"strings"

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

// packer fills one pack.
type packer struct{ store.Pack }

func (p *packer) add(key []byte, m *mark) {
	p.IDs++
	p.Keys = append(append(p.Keys, key...), model.KeySeparator...)
	if m != nil {
		p.Marks = appendPart(appendPart(append(p.Marks, byte(m.sight)), m.fingerprint), m.place)
	}
}

func appendPart(dst, part []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(part))), part...)
}

func cutPart(b []byte) (part, rest []byte) {
	length, n := binary.Uvarint(b)
	return b[n : n+int(length)], b[n+int(length):]
}

// entries yields a pack's keys, each with its mark, or nil if the pack has none.
func entries(p *store.Pack) iter.Seq2[model.Key, *mark] {
	return func(yield func(model.Key, *mark) bool) {
		var m *mark
		if len(p.Marks) > 0 {
			m = &mark{}
		}
		keys, marks := string(p.Keys), p.Marks
		for range p.IDs {
			end := strings.IndexByte(keys, model.KeySeparator[0])
			if m != nil {
				m.sight = sight(marks[0])
				m.fingerprint, marks = cutPart(marks[1:])
				m.place, marks = cutPart(marks)
			}
			if !yield(model.Key(keys[:end]), m) {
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
	p.Bucket = bucket
	p.add(key, m)
}

// reset forgets what a failed read added.
func (s *sorter) reset() { clear(s.packers) }

// packs returns the packs that hold anything, and how many ids that is.
func (s *sorter) packs() (packs []store.Pack, ids int64) {
	for _, p := range s.packers {
		if p.IDs > 0 {
			p.Buckets, p.Role = s.buckets, s.role
			packs, ids = append(packs, p.Pack), ids+int64(p.IDs)
		}
	}
	return packs, ids
}
