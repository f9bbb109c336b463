package cassandra

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"net/netip"
	"strconv"
	"time"

	"github.com/gocql/gocql"

	"crosscheck/model"
)

// epochDay is how a date stores 1 January 1970.
const epochDay = 1 << 31

// decode sets v to a value that may point into b and into the arena. Nil is null, and
// so is the empty value of a type such as int, as every driver has it.
func (c *codec) decode(v *model.Value, arena *model.Arena, b cell) {
	switch {
	case b != nil && c.verbatim():
		v.SetBytes(c.kind, 0, b)
	case len(b) == 0:
		v.SetNumbers(model.Null, 0, 0, 0)
	case c.size != 0 && c.size != len(b) || !c.decodeContent(v, arena, b):
		*v = model.InvalidOf("the stored bytes are not a valid "+c.name, model.Value{Kind: model.Bytes, B: b})
	}
}

func (c *codec) decodeContent(v *model.Value, arena *model.Arena, b cell) (ok bool) {
	switch ok = true; c.wire {
	case gocql.TypeUUID, gocql.TypeTimeUUID:
		v.SetBytes(model.UUID, 0, b)
	case gocql.TypeBoolean:
		*v = model.BoolOf(b[0] != 0)
	case gocql.TypeFloat:
		*v = arena.Float(float64(math.Float32frombits(binary.BigEndian.Uint32(b))), 32)
	case gocql.TypeDouble:
		*v = arena.Float(math.Float64frombits(binary.BigEndian.Uint64(b)), 64)
	case gocql.TypeVarint:
		*v = decodeVarint(arena, b)
	case gocql.TypeDecimal:
		*v, ok = decodeDecimal(arena, b)
	case gocql.TypeTimestamp:
		t := time.UnixMilli(signed(b))
		v.SetNumbers(model.Instant, c.prec, t.Unix(), int32(t.Nanosecond()))
	case gocql.TypeDate:
		v.SetNumbers(model.Date, 0, int64(binary.BigEndian.Uint32(b))-epochDay, 0)
	case gocql.TypeInet:
		var address netip.Addr
		address, ok = netip.AddrFromSlice(b)
		v.SetBytes(model.Text, 0, address.AppendTo(arena.Buffer(45)))
	case gocql.TypeDuration:
		*v, ok = decodeDuration(arena, b)
	case gocql.TypeList, gocql.TypeSet, gocql.TypeMap:
		ok = c.decodeCollection(v, arena, b)
	case gocql.TypeTuple:
		ok = c.decodeTuple(v, arena, b)
	case gocql.TypeUDT:
		ok = c.decodeUDT(v, arena, b)
	case wireVector:
		ok = c.decodeVector(v, arena, b)
	default: // The integers of a fixed size, and time.
		v.SetNumbers(c.kind, c.prec, signed(b), 0)
	}
	return ok
}

// same reports whether two cells hold one value. A decimal has many spellings.
func (c *codec) same(a, b cell) bool {
	if bytes.Equal(a, b) {
		return (a == nil) == (b == nil) || !c.verbatim()
	}
	if c.wire != gocql.TypeDecimal {
		return false
	}
	var arena model.Arena
	var x, y model.Value
	c.decode(&x, &arena, a)
	c.decode(&y, &arena, b)
	return x.Kind == model.Number && y.Kind == model.Number && bytes.Equal(appendDecimal(nil, &x), appendDecimal(nil, &y))
}

func (c *codec) decodeCollection(v *model.Value, arena *model.Arena, b cell) bool {
	in := input{rest: b}
	n := in.int32() * len(c.inner)
	if n < 0 || n > len(in.rest)/4 {
		return false
	}
	items := arena.Values(n)
	for i := range items {
		c.inner[i%len(c.inner)].decode(&items[i], arena, in.cell())
	}
	v.SetItems(c.kind, items)
	return in.finished()
}

func (c *codec) decodeTuple(v *model.Value, arena *model.Arena, b cell) bool {
	in := input{rest: b}
	items := arena.Values(len(c.inner))
	for i, field := range c.inner {
		items[i] = model.Value{}
		if len(in.rest) > 0 {
			field.decode(&items[i], arena, in.cell())
		}
	}
	v.SetItems(model.List, items)
	return in.finished()
}

// decodeUDT allows for ALTER TYPE: an older value lacks the last fields, and one
// newer than the schema that was described has more, which nothing maps.
func (c *codec) decodeUDT(v *model.Value, arena *model.Arena, b cell) bool {
	in := input{rest: b}
	items := arena.Values(2 * len(c.inner))[:0]
	for i := 0; len(in.rest) > 0; i++ {
		if field := in.cell(); i < len(c.inner) {
			items = items[:2*i+2]
			items[2*i] = c.fields[i]
			c.inner[i].decode(&items[2*i+1], arena, field)
		}
	}
	v.SetItems(model.Map, items)
	return in.finished()
}

func (c *codec) decodeVector(v *model.Value, arena *model.Arena, b cell) bool {
	if c.dimension > len(b) {
		return false
	}
	in, element := input{rest: b}, c.inner[0]
	items := arena.Values(c.dimension)
	for i := range items {
		size := element.packedSize()
		if size == 0 {
			size = int(in.vint())
		}
		element.decode(&items[i], arena, in.take(size))
	}
	v.SetItems(model.List, items)
	return in.finished()
}

// durationUnits divides a duration's months, days and nanoseconds.
var durationUnits = [3][]struct {
	name string
	size uint64
}{
	{{"y", 12}, {"mo", 1}},
	{{"d", 1}},
	{{"h", 3600e9}, {"m", 60e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"ns", 1}},
}

func decodeDuration(arena *model.Arena, b cell) (model.Value, bool) {
	in, text, negative := input{rest: b}, append(arena.Buffer(64), '-'), false
	for _, units := range durationUnits {
		zigzag := in.vint()
		negative = negative || zigzag&1 == 1
		amount := zigzag>>1 + zigzag&1
		for _, unit := range units {
			if amount >= unit.size {
				text = append(strconv.AppendUint(text, amount/unit.size, 10), unit.name...)
				amount %= unit.size
			}
		}
	}
	if len(text) == 1 {
		text = append(text, "0s"...)
	}
	if !negative {
		text = text[1:]
	}
	return model.Value{Kind: model.Text, B: text}, in.finished()
}

// input reads the protocol's primitives. Past the end it gives zeros, and remembers.
type input struct {
	rest   []byte
	failed bool
}

func (in *input) finished() bool { return !in.failed && len(in.rest) == 0 }

func (in *input) take(n int) cell {
	if n < 0 || n > len(in.rest) {
		in.rest, in.failed = nil, true
		return nil
	}
	taken := in.rest[:n:n]
	in.rest = in.rest[n:]
	return taken
}

func (in *input) int32() int { return int(signed(in.take(4))) }

// cell reads a value after its length, which is negative for null.
func (in *input) cell() cell {
	n := in.int32()
	if n < 0 {
		return nil
	}
	return in.take(n)
}

// vint reads an unsigned integer whose leading one bits count its further bytes.
func (in *input) vint() uint64 {
	first := byte(signed(in.take(1)))
	extra := bits.LeadingZeros8(^first)
	n := uint64(first & (0xff >> extra))
	for _, b := range in.take(extra) {
		n = n<<8 | uint64(b)
	}
	return n
}
