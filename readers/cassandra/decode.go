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

// decode returns a value that may point into b and into the arena. Nil is null, and
// so is the empty value of a type such as int, as every driver has it.
func (c *codec) decode(arena *model.Arena, b cell) model.Value {
	switch {
	case b != nil && c.verbatim():
		return model.Value{Kind: c.kind, B: b}
	case len(b) == 0:
		return model.Value{}
	case c.size == 0 || c.size == len(b):
		if v, ok := c.decodeContent(arena, b); ok {
			return v
		}
	}
	return model.InvalidOf("the stored bytes are not a valid "+c.name, model.Value{Kind: model.Bytes, B: b})
}

func (c *codec) decodeContent(arena *model.Arena, b cell) (model.Value, bool) {
	switch c.wire {
	case gocql.TypeUUID, gocql.TypeTimeUUID:
		return model.Value{Kind: model.UUID, B: b}, true
	case gocql.TypeBoolean:
		return model.BoolOf(b[0] != 0), true
	case gocql.TypeFloat:
		return arena.Float(float64(math.Float32frombits(binary.BigEndian.Uint32(b))), 32), true
	case gocql.TypeDouble:
		return arena.Float(math.Float64frombits(binary.BigEndian.Uint64(b)), 64), true
	case gocql.TypeVarint:
		return decodeVarint(arena, b), true
	case gocql.TypeDecimal:
		return decodeDecimal(arena, b)
	case gocql.TypeTimestamp:
		return model.InstantOf(time.UnixMilli(signed(b)), c.prec), true
	case gocql.TypeDate:
		return model.Value{Kind: model.Date, I: int64(binary.BigEndian.Uint32(b)) - epochDay}, true
	case gocql.TypeInet:
		address, ok := netip.AddrFromSlice(b)
		return model.Value{Kind: model.Text, B: address.AppendTo(arena.Buffer(45))}, ok
	case gocql.TypeDuration:
		return decodeDuration(arena, b)
	case gocql.TypeList, gocql.TypeSet, gocql.TypeMap:
		return c.decodeCollection(arena, b)
	case gocql.TypeTuple:
		return c.decodeTuple(arena, b)
	case gocql.TypeUDT:
		return c.decodeUDT(arena, b)
	case wireVector:
		return c.decodeVector(arena, b)
	default: // The integers of a fixed size, and time.
		return model.Value{Kind: c.kind, Prec: c.prec, I: signed(b)}, true
	}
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
	x, y := c.decode(&arena, a), c.decode(&arena, b)
	return x.Kind == model.Number && y.Kind == model.Number && bytes.Equal(appendDecimal(nil, &x), appendDecimal(nil, &y))
}

func (c *codec) decodeCollection(arena *model.Arena, b cell) (model.Value, bool) {
	in := input{rest: b}
	n := in.int32() * len(c.inner)
	if n < 0 || n > len(in.rest)/4 {
		return model.Value{}, false
	}
	items := arena.Values(n)
	for i := range items {
		items[i] = c.inner[i%len(c.inner)].decode(arena, in.cell())
	}
	return model.Value{Kind: c.kind, Items: items}, in.finished()
}

func (c *codec) decodeTuple(arena *model.Arena, b cell) (model.Value, bool) {
	in := input{rest: b}
	items := arena.Values(len(c.inner))
	for i, field := range c.inner {
		items[i] = model.Value{}
		if len(in.rest) > 0 {
			items[i] = field.decode(arena, in.cell())
		}
	}
	return model.Value{Kind: model.List, Items: items}, in.finished()
}

// decodeUDT allows for ALTER TYPE: an older value lacks the last fields, and one
// newer than the schema that was described has more, which nothing maps.
func (c *codec) decodeUDT(arena *model.Arena, b cell) (model.Value, bool) {
	in := input{rest: b}
	items := arena.Values(2 * len(c.inner))[:0]
	for i := 0; len(in.rest) > 0; i++ {
		if field := in.cell(); i < len(c.inner) {
			items = append(items, c.fields[i], c.inner[i].decode(arena, field))
		}
	}
	return model.Value{Kind: model.Map, Items: items}, in.finished()
}

func (c *codec) decodeVector(arena *model.Arena, b cell) (model.Value, bool) {
	if c.dimension > len(b) {
		return model.Value{}, false
	}
	in, element := input{rest: b}, c.inner[0]
	items := arena.Values(c.dimension)
	for i := range items {
		size := element.packedSize()
		if size == 0 {
			size = int(in.vint())
		}
		items[i] = element.decode(arena, in.take(size))
	}
	return model.Value{Kind: model.List, Items: items}, in.finished()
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
