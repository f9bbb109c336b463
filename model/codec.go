package model

import (
	"encoding/binary"
	"errors"
)

// ErrCorrupt reports bytes that Encode did not write.
var ErrCorrupt = errors.New("corrupt encoded values")

// Which parts follow a value's kind in its encoding.
const (
	hasHints = 1 << (4 + iota)
	hasI
	hasB
	hasItems
)

// Encode appends the values to dst, losing nothing. Stored cursors, places and
// keys hold this encoding.
func Encode(dst []byte, values ...Value) []byte {
	for i := range values {
		v := &values[i]
		head := len(dst)
		dst = append(dst, byte(v.Kind))
		if v.Prec != 0 || v.Alt != 0 || v.Nanos != 0 {
			dst[head] |= hasHints
			dst = binary.AppendVarint(binary.AppendVarint(append(dst, byte(v.Prec)), int64(v.Alt)), int64(v.Nanos))
		}
		if v.I != 0 {
			dst[head] |= hasI
			dst = binary.AppendVarint(dst, v.I)
		}
		if len(v.B) > 0 {
			dst[head] |= hasB
			dst = append(binary.AppendVarint(dst, int64(len(v.B))), v.B...)
		}
		if len(v.Items) > 0 {
			dst[head] |= hasItems
			dst = Encode(binary.AppendVarint(dst, int64(len(v.Items))), v.Items...)
		}
	}
	return dst
}

// Decode appends to dst the values that Encode wrote. They point into b.
func Decode(dst []Value, b []byte) ([]Value, error) {
	d := decoder{rest: b}
	for len(d.rest) > 0 {
		dst = append(dst, d.value())
	}
	return dst, d.err
}

type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) value() Value {
	head := d.byte()
	v := Value{Kind: Kind(head & (hasHints - 1))}
	if head&hasHints != 0 {
		v.Prec, v.Alt, v.Nanos = int8(d.byte()), int16(d.int()), int32(d.int())
	}
	if head&hasI != 0 {
		v.I = d.int()
	}
	if head&hasB != 0 {
		n := d.length()
		v.B, d.rest = d.rest[:n:n], d.rest[n:]
	}
	if head&hasItems != 0 {
		v.Items = make([]Value, d.length())
		for i := range v.Items {
			v.Items[i] = d.value()
		}
	}
	return v
}

func (d *decoder) fail() int {
	d.rest, d.err = nil, ErrCorrupt
	return 0
}

func (d *decoder) byte() byte {
	if len(d.rest) == 0 {
		return byte(d.fail())
	}
	b := d.rest[0]
	d.rest = d.rest[1:]
	return b
}

func (d *decoder) int() int64 {
	i, n := binary.Varint(d.rest)
	if n <= 0 {
		return int64(d.fail())
	}
	d.rest = d.rest[n:]
	return i
}

func (d *decoder) length() int {
	n := d.int()
	if n < 0 || n > int64(len(d.rest)) {
		return d.fail()
	}
	return int(n)
}
