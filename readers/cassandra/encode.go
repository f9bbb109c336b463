package cassandra

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/gocql/gocql"

	"crosscheck/model"
)

// The bits that Java writes for NaN. Go's differ, and would hash to another token.
const (
	floatNaN  = 0x7fc00000
	doubleNaN = 0x7ff8000000000000
)

// encode appends a key's value after its length. It returns false for a value that
// the type cannot hold, on which the server would fail the whole query.
func (c *codec) encode(dst []byte, v *model.Value) ([]byte, bool) {
	start := len(dst) + 4
	dst, ok := c.encodeContent(append(dst, 0, 0, 0, 0), v)
	binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	return dst, ok
}

func (c *codec) encodeContent(dst []byte, v *model.Value) ([]byte, bool) {
	switch {
	case v.Kind == model.Null: // The empty value reads as null, and its row must be found again.
		return dst, !c.verbatim() && !c.late && len(c.inner) == 0
	case !comparableKinds(v.Kind, c.kind):
		return dst, false
	case numeric(c.kind):
		return c.encodeNumber(dst, v)
	case len(c.inner) > 0:
		return c.encodeItems(dst, v.Items)
	default:
		return c.encodeScalar(dst, v)
	}
}

func numeric(kind model.Kind) bool { return kind == model.Int || kind == model.Number }

func comparableKinds(a, b model.Kind) bool { return a == b || numeric(a) && numeric(b) }

func (c *codec) encodeScalar(dst []byte, v *model.Value) ([]byte, bool) {
	switch c.wire {
	case gocql.TypeBlob:
		return append(dst, v.B...), true
	case gocql.TypeVarchar:
		return append(dst, v.B...), utf8.Valid(v.B)
	case gocql.TypeAscii:
		return append(dst, v.B...), !slices.ContainsFunc(v.B, func(b byte) bool { return b >= utf8.RuneSelf })
	case gocql.TypeUUID, gocql.TypeTimeUUID:
		return append(dst, v.B...), len(v.B) == c.size && (c.wire == gocql.TypeUUID || v.B[6]>>4 == 1)
	case gocql.TypeInet:
		address, err := netip.ParseAddr(string(v.B))
		return append(dst, address.AsSlice()...), err == nil && address.Zone() == ""
	case gocql.TypeBoolean:
		return append(dst, byte(v.I)), true
	case gocql.TypeTimestamp:
		millis := v.UTC().UnixMilli()
		return binary.BigEndian.AppendUint64(dst, uint64(millis)), time.UnixMilli(millis).Equal(v.UTC())
	case gocql.TypeDate:
		return binary.BigEndian.AppendUint32(dst, uint32(v.I+epochDay)), -epochDay <= v.I && v.I < epochDay
	case gocql.TypeTime:
		return binary.BigEndian.AppendUint64(dst, uint64(v.I)), 0 <= v.I && v.I < int64(24*time.Hour)
	default: // No key holds a duration.
		return dst, false
	}
}

func (c *codec) encodeNumber(dst []byte, v *model.Value) ([]byte, bool) {
	switch {
	case c.wire == gocql.TypeDecimal:
		out := appendDecimal(dst, v)
		return out, len(out) > len(dst)
	case c.kind == model.Number:
		return c.encodeFloat(dst, v)
	case v.Kind == model.Int && c.size > 0:
		return appendSigned(dst, v.I, c.size)
	}
	n, ok := whole(v)
	switch {
	case ok && c.size == 0:
		return appendVarint(dst, n), true
	case ok && n.IsInt64():
		return appendSigned(dst, n.Int64(), c.size)
	default:
		return dst, false
	}
}

func (c *codec) encodeFloat(dst []byte, v *model.Value) ([]byte, bool) {
	f := v.Float(int(c.prec))
	single, double := math.Float32bits(float32(f)), math.Float64bits(f)
	if math.IsNaN(f) {
		single, double = floatNaN, doubleNaN
	}
	inRange := !math.IsInf(f, 0) || bytes.HasSuffix(v.B, []byte("Infinity"))
	if c.wire == gocql.TypeFloat {
		return binary.BigEndian.AppendUint32(dst, single), inRange
	}
	return binary.BigEndian.AppendUint64(dst, double), inRange
}

// encodeItems takes items in the order that decode gives them.
func (c *codec) encodeItems(dst []byte, items []model.Value) ([]byte, bool) {
	if c.wire == gocql.TypeTuple || c.wire == gocql.TypeUDT {
		return c.encodeFields(dst, items)
	}
	ok := len(items)%len(c.inner) == 0 && c.wire != wireVector
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(items)/len(c.inner)))
	for i := 0; ok && i < len(items); i++ {
		dst, ok = c.inner[i%len(c.inner)].encode(dst, &items[i])
	}
	return dst, ok
}

func (c *codec) encodeFields(dst []byte, items []model.Value) ([]byte, bool) {
	stride := 1
	if c.wire == gocql.TypeUDT {
		stride = 2
	}
	ok := len(items) <= stride*len(c.inner)
	for i := 0; ok && i < len(items)/stride; i++ {
		switch v := &items[(i+1)*stride-1]; {
		case stride == 2 && !bytes.Equal(items[2*i].B, c.fields[i].B):
			ok = false
		case v.Kind == model.Null:
			dst = binary.BigEndian.AppendUint32(dst, math.MaxUint32)
		default:
			dst, ok = c.inner[i].encode(dst, v)
		}
	}
	return dst, ok
}

// unfitForKey names what keeps values of the type from being encoded exactly as they
// are stored, or returns "". Inside a container a decimal's scale cannot be searched.
func (c *codec) unfitForKey() string {
	if c.wire == wireVector {
		return "a vector"
	}
	for _, inner := range c.inner {
		if inner.wire == gocql.TypeDecimal {
			return "a decimal inside a collection, tuple or UDT"
		}
		if what := inner.unfitForKey(); what != "" {
			return what
		}
	}
	return ""
}

func appendCell(dst []byte, value cell) []byte {
	return append(binary.BigEndian.AppendUint32(dst, uint32(len(value))), value...)
}
