package job

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"

	"crosscheck/compare"
	"crosscheck/internal/store"
)

// meeting is all that the first step stored about one id.
type meeting struct {
	key         []byte
	fingerprint []byte // The first that a scan stored.
	sights      [2]sight
	// agreed holds if a second fingerprint agrees with the first.
	agreed, listed bool
}

// meet gathers the entries of each id. The packs come sorted by bucket.
func meet(packs []store.Pack, comparer *compare.Comparer) []meeting {
	var perRole [store.NumberOfRoles]int
	for i := range packs {
		perRole[packs[i].Role] += packs[i].IDs
	}
	most := max(perRole[store.Scanned], perRole[store.Scanned+1], perRole[store.Listed]/2) // Most listed ids repeat.
	all := meetingTable{list: make([]meeting, 0, most+most/16)}
	for len(packs) > 0 {
		end := slices.IndexFunc(packs, func(p store.Pack) bool { return p.Bucket != packs[0].Bucket })
		if end < 0 {
			end = len(packs)
		}
		all.open(store.CountIDs(packs[:end]))
		for i := range packs[:end] {
			for key, seen := range entries(&packs[i]) {
				all.of(key).add(packs[i].Role, seen, comparer)
			}
		}
		packs = packs[end:]
	}
	return all.list
}

func (m *meeting) add(role store.Role, seen *mark, comparer *compare.Comparer) {
	if seen == nil {
		m.listed = true
		return
	}
	side := role - store.Scanned
	switch {
	case seen.sight != sawEntity:
	case m.sights[side]&sawEntity != 0:
		m.sights[side] |= sawSuspect // The key repeats.
	case m.fingerprint == nil:
		m.fingerprint = seen.fingerprint
	case role == store.Scanned:
		m.agreed = comparer.Agree(seen.fingerprint, m.fingerprint)
	default:
		m.agreed = comparer.Agree(m.fingerprint, seen.fingerprint)
	}
	m.sights[side] |= seen.sight
}

var meetingSeed = maphash.MakeSeed()

// meetingTable finds the meetings of one bucket by key, in slots that hold no pointers.
type meetingTable struct {
	list []meeting
	// slots is an open-addressed table, with room to spare.
	slots []slot
}

type slot struct {
	hash  uint32
	place int32 // In the list, counted from 1.
}

// open turns to a bucket with so many entries.
func (ms *meetingTable) open(entries int) {
	size := 1 << bits.Len(uint(entries+entries/4))
	ms.slots = slices.Grow(ms.slots[:0], size)[:size]
	clear(ms.slots)
}

// of returns a key's meeting, which is valid until the next call.
func (ms *meetingTable) of(key []byte) *meeting {
	hash := maphash.Bytes(meetingSeed, key)
	for at := hash >> 32; ; at++ {
		s := &ms.slots[at&uint64(len(ms.slots)-1)]
		if s.place == 0 {
			ms.list = append(ms.list, meeting{key: key})
			*s = slot{uint32(hash), int32(len(ms.list))}
			return &ms.list[s.place-1]
		}
		if s.hash == uint32(hash) && bytes.Equal(ms.list[s.place-1].key, key) {
			return &ms.list[s.place-1]
		}
	}
}
