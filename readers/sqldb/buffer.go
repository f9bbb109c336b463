package sqldb

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"

	"crosscheck/model"
)

var linkSeed = maphash.MakeSeed()

// buffer holds one table's rows, and finds them by link.
//
// Rows that share a link mostly arrive together, and in the order of their parents.
// So they are indexed by run, and a search first tries the run after the last one found.
type buffer struct {
	cellStore
	links []byte

	// runs begins with an empty one, so that 0 can mean none.
	runs []run
	// slots is an open-addressed table of each link's first run.
	slots []int32
	last  int32
}

// run is a stretch of rows with one link. It starts where the run before it ends.
type run struct {
	linkEnd, rowEnd int
	hash            uint32
	next            int32 // The link's next run.
	first           bool
}

func (b *buffer) reset() {
	b.cellStore.reset()
	b.links, b.runs, b.last = b.links[:0], append(b.runs[:0], run{}), 0
}

func (b *buffer) size() int { return b.bytes + len(b.links) + len(b.runs)*int(unsafe.Sizeof(run{})) }

func (b *buffer) add(link, values []model.Value) {
	b.cellStore.add(values)
	start, latest := len(b.links), int32(len(b.runs)-1)
	for i := range link {
		b.links = appendLink(b.links, &link[i])
	}
	if latest > 0 && bytes.Equal(b.links[start:], b.link(latest)) {
		b.links, b.runs[latest].rowEnd = b.links[:start], b.rows()
		return
	}
	b.runs = append(b.runs, run{linkEnd: len(b.links), rowEnd: b.rows(), hash: uint32(maphash.Bytes(linkSeed, b.links[start:]))})
}

// appendLink leaves out Kind and Prec, which a derived table may change.
func appendLink(dst []byte, v *model.Value) []byte {
	switch {
	case v.Kind == model.Null:
		return append(dst, 0)
	case len(v.B) > 0 && v.Kind != model.Int:
		return append(binary.LittleEndian.AppendUint32(append(dst, 1), uint32(len(v.B))), v.B...)
	default:
		return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(append(dst, 2), uint64(v.I)), uint32(v.Nanos))
	}
}

func (b *buffer) link(r int32) []byte { return b.links[b.runs[r-1].linkEnd:b.runs[r].linkEnd] }

// index chains the runs from the last, so that each link's rows stay in the server's order.
func (b *buffer) index() {
	size := 2 << bits.Len(uint(len(b.runs)))
	b.slots = slices.Grow(b.slots[:0], size)[:size]
	clear(b.slots)
	for r := int32(len(b.runs) - 1); r > 0; r-- {
		slot := b.slot(b.link(r), b.runs[r].hash)
		b.runs[*slot].first = false
		b.runs[r].next, b.runs[r].first, *slot = *slot, true, r
	}
}

// slot returns the slot that holds a link's first run, or else a free one.
func (b *buffer) slot(link []byte, hash uint32) *int32 {
	for at := int(hash); ; at++ {
		slot := &b.slots[at&(len(b.slots)-1)]
		if *slot == 0 || b.runs[*slot].hash == hash && bytes.Equal(b.link(*slot), link) {
			return slot
		}
	}
}

// find appends to dst the rows that have a link.
func (b *buffer) find(dst []int, link []byte) []int {
	r := b.last%max(1, int32(len(b.runs)-1)) + 1
	if int(r) == len(b.runs) || !b.runs[r].first || !bytes.Equal(b.link(r), link) {
		if r = *b.slot(link, uint32(maphash.Bytes(linkSeed, link))); r == 0 {
			return dst
		}
	}
	b.last = r
	return b.chain(dst, r)
}

// chain appends to dst the rows of a run, and of its link's later runs.
func (b *buffer) chain(dst []int, r int32) []int {
	for ; r != 0; r = b.runs[r].next {
		dst = slices.Grow(dst, b.runs[r].rowEnd-b.runs[r-1].rowEnd)
		for row := b.runs[r-1].rowEnd; row < b.runs[r].rowEnd; row++ {
			dst = append(dst, row)
		}
	}
	return dst
}
