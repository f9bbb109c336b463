package model

import "unsafe"

const (
	firstBlock = 64
	byteBlock  = 64 << 10
	valueBlock = 1 << 10
)

// Arena allocates the memory of values, and hands it out again after Reset.
// The zero Arena is ready. It is not safe for concurrent use.
type Arena struct {
	bytes  blocks[byte]
	values blocks[Value]
}

// Reset invalidates everything that the arena handed out.
func (a *Arena) Reset() {
	a.bytes.reset()
	a.values.reset()
}

// Size returns the bytes handed out since the last Reset.
func (a *Arena) Size() int { return a.bytes.total + a.values.total*int(unsafe.Sizeof(Value{})) }

// Values returns n values with arbitrary content: the caller sets every one.
func (a *Arena) Values(n int) []Value { return a.values.take(n, valueBlock) }

// Buffer returns an empty slice with room for n bytes, to append to.
func (a *Arena) Buffer(n int) []byte { return a.bytes.take(n, byteBlock)[:0] }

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

// blocks is a bump allocator. Requests above a block's size go to the heap, so
// that one huge record does not stay in a reused arena.
type blocks[T any] struct {
	all   [][]T
	next  int
	free  []T
	total int
}

func (b *blocks[T]) reset() { b.next, b.free, b.total = 0, nil, 0 }

func (b *blocks[T]) take(n, block int) []T {
	b.total += n
	if n > block {
		return make([]T, n)
	}
	for n > len(b.free) {
		if b.next == len(b.all) {
			b.all = append(b.all, make([]T, max(n, min(block, firstBlock<<min(2*b.next, 16)))))
		}
		b.free = b.all[b.next]
		b.next++
	}
	taken := b.free[:n:n]
	b.free = b.free[n:]
	return taken
}
