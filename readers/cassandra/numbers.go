package cassandra

import (
	"encoding/binary"
	"math/big"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"

	"crosscheck/model"
)

const (
	// plainScale is the most fraction digits that a decimal is written out with.
	plainScale = 400
	// keyScale is the most fraction digits with which a decimal partition key is sought.
	keyScale = 30
	// scaleBytes is the length of the scale that an encoded decimal starts with.
	scaleBytes = 4
)

// signed reads up to eight bytes of two's complement.
func signed(b []byte) int64 {
	if len(b) == 0 {
		return 0
	}
	n := int64(int8(b[0]))
	for _, next := range b[1:] {
		n = n<<8 | int64(next)
	}
	return n
}

// appendSigned appends n in size bytes, and reports whether it fits.
func appendSigned(dst []byte, n int64, size int) ([]byte, bool) {
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], uint64(n))
	return append(dst, b[8-size:]...), signed(b[8-size:]) == n
}

func bigSigned(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

// appendVarint appends the shortest two's complement of n, as Java's BigInteger does.
func appendVarint(dst []byte, n *big.Int) []byte {
	if n.Sign() >= 0 {
		return append(dst, n.FillBytes(make([]byte, n.BitLen()/8+1))...)
	}
	start := len(dst)
	dst = appendVarint(dst, new(big.Int).Not(n))
	for i := start; i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

func decodeVarint(arena *model.Arena, b []byte) model.Value {
	if len(b) <= 8 {
		return model.Value{Kind: model.Int, I: signed(b)}
	}
	n := bigSigned(b)
	if n.IsInt64() {
		return model.Value{Kind: model.Int, I: n.Int64()}
	}
	return model.Value{Kind: model.Number, B: n.Append(arena.Buffer(3*len(b)), 10)}
}

// decodeDecimal keeps the stored scale: 7.50 stays 7.50.
func decodeDecimal(arena *model.Arena, b []byte) (model.Value, bool) {
	if len(b) < 5 {
		return model.Value{}, false
	}
	scale, unscaled := int(signed(b[:4])), b[4:]
	plain := 0 <= scale && scale <= plainScale
	room := 3*len(unscaled) + 14
	if plain {
		room += scale
	}
	text := arena.Buffer(room)
	if len(unscaled) <= 8 {
		text = strconv.AppendInt(text, signed(unscaled), 10)
	} else {
		text = bigSigned(unscaled).Append(text, 10)
	}
	if !plain {
		text = strconv.AppendInt(append(text, 'e'), -int64(scale), 10)
	} else if scale > 0 {
		text = insertPoint(text, scale)
	}
	return model.Value{Kind: model.Number, B: text}, true
}

func insertPoint(text []byte, scale int) []byte {
	first := 0
	if text[0] == '-' {
		first = 1
	}
	for len(text)-first <= scale {
		text = slices.Insert(text, first, '0')
	}
	return slices.Insert(text, len(text)-scale, '.')
}

// reduced returns a finite number as digits without trailing zeros, and their scale.
func reduced(v *model.Value) (unscaled *big.Int, scale int, ok bool) {
	d := v.Decimal()
	if d.Form != apd.Finite {
		return nil, 0, false
	}
	d.Reduce(d)
	if unscaled = d.Coeff.MathBigInt(); d.Negative {
		unscaled.Neg(unscaled)
	}
	return unscaled, -int(d.Exponent), true
}

// whole returns a number that has no fraction.
func whole(v *model.Value) (*big.Int, bool) {
	n, scale, ok := reduced(v)
	if !ok || scale > 0 {
		return nil, false
	}
	return n.Mul(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(-scale)), nil)), true
}

// appendDecimal appends a number's shortest spelling, or nothing if it is not finite.
func appendDecimal(dst []byte, v *model.Value) []byte {
	unscaled, scale, ok := reduced(v)
	if !ok {
		return dst
	}
	return appendScaled(dst, unscaled, scale)
}

func appendScaled(dst []byte, unscaled *big.Int, scale int) []byte {
	return appendVarint(binary.BigEndian.AppendUint32(dst, uint32(scale)), unscaled)
}

// paddedDecimals returns the longer spellings of what appendDecimal wrote.
func paddedDecimals(b cell) []cell {
	if len(b) == 0 {
		return nil
	}
	var spellings []cell
	unscaled := bigSigned(b[4:])
	for scale := int(signed(b[:4])) + 1; -keyScale <= scale && scale <= keyScale; scale++ {
		spellings = append(spellings, appendScaled(nil, unscaled.Mul(unscaled, big.NewInt(10)), scale))
	}
	return spellings
}
