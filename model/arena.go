package model

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"
)

const (
	firstBlock = 64
	byteBlock  = 64 << 10
	valueBlock = 1 << 10
	// largestBlock is how many times the usual size a block may have.
	largestBlock = 8
	// keptBlocks is how many blocks of each sort an arena keeps to itself.
	keptBlocks = 8
)

// spares holds the blocks that arenas needed only for a while.
type spares struct{ usual, huge sync.Pool }

var spareBytes, spareValues spares

// Arena allocates the memory of values, and hands it out again after Reset.
// The zero Arena is ready. It is not safe for concurrent use.
type Arena struct {
	bytes  blocks[byte]
	values blocks[Value]
}

// Reset invalidates everything that the arena handed out.
func (a *Arena) Reset() {
	a.bytes.reset(&spareBytes)
	a.values.reset(&spareValues)
}

// Size returns the bytes handed out since the last Reset.
func (a *Arena) Size() int { return a.bytes.total + a.values.total*int(unsafe.Sizeof(Value{})) }

// Values returns n values with arbitrary content: the caller sets every one.
func (a *Arena) Values(n int) []Value { return a.values.take(n, valueBlock, &spareValues) }

// Buffer returns an empty slice with room for n bytes, to append to.
func (a *Arena) Buffer(n int) []byte { return a.bytes.take(n, byteBlock, &spareBytes)[:0] }

// Copy returns a copy of b.
func (a *Arena) Copy(b []byte) []byte { return append(a.Buffer(len(b)), b...) }

// Clone returns a deep copy of v that lives until the arena's next Reset.
func (a *Arena) Clone(v Value) Value {
	a.own(&v)
	return v
}

func (a *Arena) own(v *Value) {
	if len(v.B) > 0 {
		v.B = a.Copy(v.B)
	}
	if len(v.Items) > 0 {
		v.Items = append(a.Values(len(v.Items))[:0], v.Items...)
		for i := range v.Items {
			a.own(&v.Items[i])
		}
	}
}

// blocks is a bump allocator.
type blocks[T any] struct {
	all   []*[]T
	huge  []*[]T // Each is for one request.
	next  int
	free  []T
	total int
}

func (b *blocks[T]) reset(spare *spares) {
	for _, block := range b.huge {
		spare.huge.Put(block)
	}
	b.huge = nil
	if b.next, b.free, b.total = 0, nil, 0; len(b.all) > keptBlocks {
		for _, block := range b.all[keptBlocks:] {
			spare.usual.Put(block)
		}
		b.all = slices.Delete(b.all, keptBlocks, len(b.all))
	}
}

func (b *blocks[T]) take(n, block int, spare *spares) []T {
	if b.total += n; n > len(b.free) {
		if n > largestBlock*block {
			return b.takeHuge(n, spare)
		}
		b.refill(n, block, spare)
	}
	taken := b.free[:n:n]
	b.free = b.free[n:]
	return taken
}

func (b *blocks[T]) takeHuge(n int, spare *spares) []T {
	block, _ := spare.huge.Get().(*[]T)
	if block == nil || len(*block) < n {
		block = new(make([]T, n+n/16))
	}
	b.huge = append(b.huge, block)
	return (*block)[:n:n]
}

// refill moves on to the next block, which it replaces if that has no room for n.
func (b *blocks[T]) refill(n, block int, spare *spares) {
	if b.next == len(b.all) {
		var shared *[]T
		if b.next >= keptBlocks {
			shared, _ = spare.usual.Get().(*[]T)
		}
		b.all = append(b.all, shared)
	}
	if next := &b.all[b.next]; *next == nil || len(**next) < n {
		*next = new(make([]T, max(1<<bits.Len(uint(n-1)), min(block, firstBlock<<min(2*b.next, 16)))))
	}
	b.free = *b.all[b.next]
	b.next++
}
