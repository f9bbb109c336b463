package compare

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"crosscheck/model"
)

// SumSize is the length of a fingerprint without loose fields.
const SumSize = 16

// Fingerprinter sums up entities, so that a sweep can pair them without their
// values. Fingerprints that Comparer.Agree accepts imply equal entities; others
// prove nothing. It is not safe for concurrent use.
//
// A fingerprint is a seeded 128-bit hash of length-prefixed values. An unordered
// list stands as its length and the 128-bit sum of its elements' hashes, in which
// duplicates count. The values of loose fields, in which the sides are often equal
// without being the same, are left out of the hash and follow it, to be compared by
// the usual rules.
type Fingerprinter struct {
	root    *rule
	seed    uint64
	isLoose []bool // By rule id; may be short.

	buf      []byte
	loose    []model.Value // A rule's id and a value, in turn.
	elements []element
	invalid  bool
}

// element is a list element's hash, and its range of Fingerprinter.loose.
type element struct {
	sum      xxh3.Uint128
	from, to int
}

// Fingerprinter returns a Fingerprinter. The ids in loose come from Loose.
func (c *Comparer) Fingerprinter(seed uint64, loose []int) *Fingerprinter {
	f := &Fingerprinter{root: c.root, seed: seed, isLoose: make([]bool, len(c.rules))}
	for _, id := range loose {
		f.isLoose[id] = !c.rules[id].Mask // Fingerprints are stored.
	}
	return f
}

// Append appends an entity's fingerprint. An invalid entity has none.
func (f *Fingerprinter) Append(dst []byte, entity *model.Value) (_ []byte, ok bool) {
	sum, ok := f.sum(f.root, entity)
	if !ok {
		return dst, false
	}
	return model.Encode(appendSum(dst, sum), f.loose...), true
}

// Agree reports whether two fingerprints prove their entities equal.
func (c *Comparer) Agree(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	if !bytes.Equal(a[:SumSize], b[:SumSize]) {
		return false
	}
	var roomA, roomB [16]model.Value
	x, errA := model.Decode(roomA[:0], a[SumSize:])
	y, errB := model.Decode(roomB[:0], b[SumSize:])
	if errA != nil || errB != nil || len(x) != len(y) {
		return false
	}
	for i := 0; i < len(x); i += 2 {
		if x[i].I != y[i].I || !c.rules[x[i].I].equal(&x[i+1], &y[i+1]) {
			return false
		}
	}
	return true
}

// Loose adds to ids the fields in which two equal entities are not the same.
func (c *Comparer) Loose(ids []int, source, target *model.Value) []int {
	var f Fingerprinter
	balance := make([]uint64, len(c.rules))
	c.root.each(source, func(r *rule, v *model.Value) { sum, _ := f.sum(r, v); balance[r.id] += sum.Lo })
	c.root.each(target, func(r *rule, v *model.Value) { sum, _ := f.sum(r, v); balance[r.id] -= sum.Lo })
	for id, rest := range balance {
		if rest != 0 && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (f *Fingerprinter) sum(r *rule, v *model.Value) (_ xxh3.Uint128, valid bool) {
	f.buf, f.loose, f.invalid = f.buf[:0], f.loose[:0], false
	f.value(r, v)
	return xxh3.Hash128Seed(f.buf, f.seed), !f.invalid
}

func (f *Fingerprinter) value(r *rule, v *model.Value) {
	if f.setsAside(r) && v.Kind != model.Null && v.Kind != model.Invalid {
		f.looseValue(r, v)
		return
	}
	f.buf = append(f.buf, byte(v.Kind))
	switch v.Kind {
	case model.Null:
	case model.Invalid:
		f.invalid = true
	case model.Text:
		f.bytes(r.fold(v.B, v.Prec == model.Padded))
	case model.Int, model.Bool, model.Date, model.Time, model.Instant:
		f.buf = appendNumbers(f.buf, v)
	case model.Object:
		f.object(r, v.Items)
	case model.List:
		f.list(r, v.Items)
	case model.Map:
		f.buf = binary.AppendUvarint(f.buf, uint64(len(v.Items)))
		for i := 0; i < len(v.Items); i += 2 {
			f.bytes(v.Items[i].B)
			f.value(r.of, &v.Items[i+1])
		}
	default:
		f.bytes(v.B)
	}
}

// object is value for each field, with the commonest cases taken in the loop.
func (f *Fingerprinter) object(r *rule, values []model.Value) {
	buf := f.buf
	for i, field := range r.fields {
		switch v := &values[i]; {
		case field == nil:
		case v.Kind == model.Text && v.Prec != model.Padded && !field.folds && !f.setsAside(field):
			buf = appendBytes(append(buf, byte(v.Kind)), v.B)
		case (v.Kind == model.Int || v.Kind == model.Instant) && !f.setsAside(field):
			buf = appendNumbers(append(buf, byte(v.Kind)), v)
		default:
			f.buf = buf
			f.value(field, v)
			buf = f.buf
		}
	}
	f.buf = buf
}

func (f *Fingerprinter) setsAside(r *rule) bool { return r.id < len(f.isLoose) && f.isLoose[r.id] }

func (f *Fingerprinter) bytes(b []byte) { f.buf = appendBytes(f.buf, b) }

func appendBytes(dst, b []byte) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(b))), b...)
}

func appendNumbers(dst []byte, v *model.Value) []byte {
	return binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(dst, uint64(v.I)), uint32(v.Nanos))
}

// looseValue sets a value aside. Of a text, only the trailing spaces are in doubt.
func (f *Fingerprinter) looseValue(r *rule, v *model.Value) {
	const marker = 0xff
	f.buf = append(f.buf, marker)
	aside := *v
	if v.Kind == model.Text {
		f.bytes(r.fold(v.B, true))
		aside.B = v.B[len(bytes.TrimRight(v.B, " ")):]
	}
	f.loose = append(f.loose, model.Value{Kind: model.Int, I: int64(r.id)}, aside)
}

func (f *Fingerprinter) list(r *rule, items []model.Value) {
	f.buf = binary.AppendUvarint(f.buf, uint64(len(items)))
	if r.Ordered || len(items) == 1 {
		for i := range items {
			f.value(r.of, &items[i])
		}
		return
	}
	start, first, firstLoose := len(f.buf), len(f.elements), len(f.loose)
	var total xxh3.Uint128
	for i := range items {
		from := len(f.loose)
		f.value(r.of, &items[i])
		sum := xxh3.Hash128Seed(f.buf[start:], f.seed)
		total = plus(total, sum)
		if f.buf = f.buf[:start]; len(f.loose) > from {
			f.elements = append(f.elements, element{sum, from, len(f.loose)})
		}
	}
	if f.buf = appendSum(f.buf, total); len(f.elements) > first {
		f.orderLoose(f.elements[first:], firstLoose)
		f.elements = f.elements[:first]
	}
}

// orderLoose puts the loose values of a list's elements in an order that both sides share.
func (f *Fingerprinter) orderLoose(elements []element, first int) {
	slices.SortFunc(elements, f.orderElements)
	end := len(f.loose)
	for _, e := range elements {
		f.loose = append(f.loose, f.loose[e.from:e.to]...)
	}
	f.loose = append(f.loose[:first], f.loose[end:]...)
}

func (f *Fingerprinter) orderElements(a, b element) int {
	if a.sum != b.sum {
		return cmp.Or(cmp.Compare(a.sum.Hi, b.sum.Hi), cmp.Compare(a.sum.Lo, b.sum.Lo))
	}
	return model.Order(&model.Value{Items: f.loose[a.from:a.to]}, &model.Value{Items: f.loose[b.from:b.to]})
}

func plus(a, b xxh3.Uint128) xxh3.Uint128 {
	low, carry := bits.Add64(a.Lo, b.Lo, 0)
	return xxh3.Uint128{Hi: a.Hi + b.Hi + carry, Lo: low}
}

func appendSum(dst []byte, sum xxh3.Uint128) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, sum.Hi), sum.Lo)
}
