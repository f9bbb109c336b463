package sqldb

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"

	"crosscheck/model"
)

// rowOverhead is what a buffer spends on a row besides its encoding.
const rowOverhead = 32

var linkSeed = maphash.MakeSeed()

// buffer holds one table's rows, encoded, at a fraction of their size as Values.
// It finds them by link through a hash table of its own, as a map would allocate
// for every key. Rows are numbered from 1, so that 0 can mean none.
type buffer struct {
	data []byte
	// Row i's link is data[ends[2i-2]:ends[2i-1]], and its cells run on to ends[2i].
	ends []int
	// heads holds each bucket's first row, and next each row's successor.
	heads, next []int32
}

func (b *buffer) reset() { b.data, b.ends = b.data[:0], append(b.ends[:0], 0) }

func (b *buffer) rows() int { return len(b.ends) / 2 }

func (b *buffer) size() int { return len(b.data) + b.rows()*rowOverhead }

func (b *buffer) add(link, cells []model.Value) {
	for i := range link {
		b.data = appendLink(b.data, &link[i])
	}
	middle := len(b.data)
	b.data = model.Encode(b.data, cells...)
	b.ends = append(b.ends, middle, len(b.data))
}

// appendLink leaves out Kind and Prec, which a derived table may change.
func appendLink(dst []byte, v *model.Value) []byte {
	return model.Encode(dst, model.Value{Kind: min(v.Kind, model.Text), I: v.I, Nanos: v.Nanos, B: v.B})
}

func (b *buffer) link(row int) []byte { return b.data[b.ends[2*row-2]:b.ends[2*row-1]] }

func (b *buffer) encoded(row int) []byte { return b.data[b.ends[2*row-1]:b.ends[2*row]] }

// cells appends a row's cells to dst. They point into the buffer.
func (b *buffer) cells(dst []model.Value, row int) []model.Value {
	dst, _ = model.Decode(dst, b.encoded(row)) // It decodes what add encoded.
	return dst
}

// index chains the rows from the last, so that each chain is in the server's order.
func (b *buffer) index() {
	b.heads = zeroed(b.heads, 1<<bits.Len(uint(b.rows())))
	b.next = zeroed(b.next, b.rows()+1)
	for row := b.rows(); row > 0; row-- {
		head := b.bucket(b.link(row))
		b.next[row], *head = *head, int32(row)
	}
}

func (b *buffer) bucket(link []byte) *int32 {
	return &b.heads[maphash.Bytes(linkSeed, link)&uint64(len(b.heads)-1)]
}

// find appends to dst the rows that have a link.
func (b *buffer) find(dst []int, link []byte) []int {
	for row := int(*b.bucket(link)); row != 0; row = int(b.next[row]) {
		if bytes.Equal(b.link(row), link) {
			dst = append(dst, row)
		}
	}
	return dst
}

func zeroed(s []int32, n int) []int32 {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}
