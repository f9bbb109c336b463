// Package model holds the neutral types, values and keys that both sides of a
// check map to. It does no I/O.
package model

import (
	"bytes"
	"cmp"
	"time"
	"unsafe"
)

// Kind tells which fields of a Value hold its content.
type Kind uint8

// The kinds of value. Readers produce them as a store holds them ("raw");
// mapping turns raw values into the one canonical spelling of each ("mapped").
const (
	Null    Kind = iota
	Text         // B in UTF-8. Prec is 0, Padded or Quoted.
	Bytes        // B.
	Int          // I. Mapped: every whole number of up to 18 digits, and Prec as for Number.
	Number       // B, a decimal numeral, NaN, Infinity or -Infinity. Prec is 32 or 64 for a float, else 0.
	Bool         // I is 0 or 1.
	Instant      // I seconds and Nanos since the epoch. Prec counts the fraction digits that the store keeps.
	Local        // Raw only: a wall clock without a zone, held like an Instant in UTC.
	Date         // I days since the epoch.
	Time         // I nanoseconds since midnight, which may be negative or over a day. Prec as for Instant.
	UUID         // B, 16 bytes.
	JSON         // B, JSON text. Mapped: in canonical form.
	List         // Items.
	Map          // Items, keys and values in turn: a JSON object, a map or a UDT. Mapped: Text keys, sorted.
	Object       // Items by position: a raw row's columns, or a mapped object's fields.
	Invalid      // B says why, and holds no record data. Items[0], if present, is the value as stored.
)

// Values of Prec, besides fraction digits and float widths.
const (
	Padded  int8 = 1  // Text from a CHAR column, whose trailing spaces mean nothing.
	Quoted  int8 = 2  // Text that was a string inside a JSON document.
	Minutes int8 = -1 // A time kept to the minute.
)

// Value is one raw or mapped value. The zero Value is null. B and Items often
// point into a buffer that its producer reuses: see Arena.Clone.
type Value struct {
	Kind  Kind
	Prec  int8
	Alt   int16 // Minutes from an Instant to its other reading, in an hour that a zone repeats or skips.
	Nanos int32
	I     int64
	B     []byte
	Items []Value
}

// SetBytes, SetNumbers and SetItems overwrite v. Assigning a literal would build it on
// the stack in small pieces and copy it in large ones, which stalls the processor: in
// the loops that run for every cell, that is a tenth of a sweep.

// SetBytes makes v a value that is held in B.
func (v *Value) SetBytes(kind Kind, prec int8, b []byte) {
	v.Kind, v.Prec, v.Alt, v.Nanos, v.I, v.B, v.Items = kind, prec, 0, 0, 0, b, nil
}

// SetNumbers makes v a value that is held in I and Nanos.
func (v *Value) SetNumbers(kind Kind, prec int8, i int64, nanos int32) {
	v.Kind, v.Prec, v.Alt, v.Nanos, v.I, v.B, v.Items = kind, prec, 0, nanos, i, nil, nil
}

// SetItems makes v a value that is held in Items.
func (v *Value) SetItems(kind Kind, items []Value) {
	v.Kind, v.Prec, v.Alt, v.Nanos, v.I, v.B, v.Items = kind, 0, 0, 0, 0, nil, items
}

// TextOf returns s as Text.
func TextOf(s string) Value { return Value{Kind: Text, B: []byte(s)} }

// BoolOf returns b as a Bool.
func BoolOf(b bool) Value {
	if b {
		return Value{Kind: Bool, I: 1}
	}
	return Value{Kind: Bool}
}

// InstantOf returns t as an Instant kept to the given fraction digits.
func InstantOf(t time.Time, digits int8) Value {
	return Value{Kind: Instant, I: t.Unix(), Nanos: int32(t.Nanosecond()), Prec: digits}
}

// InvalidOf marks a stored value as unusable. The reason must not quote it.
func InvalidOf(reason string, stored ...Value) Value {
	return Value{Kind: Invalid, B: []byte(reason), Items: stored}
}

// Held returns the memory that the values inside v take, apart from their bytes.
func (v *Value) Held() int {
	size := len(v.Items) * int(unsafe.Sizeof(*v))
	for i := range v.Items {
		if len(v.Items[i].Items) > 0 {
			size += v.Items[i].Held()
		}
	}
	return size
}

// HoldsInvalid reports whether v, or any value inside it, is Invalid.
func (v *Value) HoldsInvalid() bool {
	for i := range v.Items {
		if v.Items[i].HoldsInvalid() {
			return true
		}
	}
	return v.Kind == Invalid
}

// UTC returns an Instant, a Local or a Date as a time in UTC.
func (v *Value) UTC() time.Time {
	if v.Kind == Date {
		return time.Unix(v.I*SecondsPerDay, 0).UTC()
	}
	return time.Unix(v.I, int64(v.Nanos)).UTC()
}

// Order is a total order on values, by content alone. It is ascending for
// times and numbers, but is not any store's order.
func Order(a, b *Value) int {
	if a.numeric() && b.numeric() {
		return orderNumbers(a, b)
	}
	if c := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.I, b.I), cmp.Compare(a.Nanos, b.Nanos)); c != 0 {
		return c
	}
	if c := bytes.Compare(a.B, b.B); c != 0 {
		return c
	}
	for i := range min(len(a.Items), len(b.Items)) { // slices.CompareFunc would copy each item to the heap.
		if c := Order(&a.Items[i], &b.Items[i]); c != 0 {
			return c
		}
	}
	return cmp.Compare(len(a.Items), len(b.Items))
}
