package model

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// Masked stands in for the value of a masked field.
const Masked = "***"

// String returns the value as exact text; containers read as JSON.
func (v Value) String() string { return string(v.AppendText(nil)) }

// AppendText appends what String returns.
func (v *Value) AppendText(dst []byte) []byte {
	switch v.Kind {
	case Text, Number, JSON:
		return append(dst, v.B...)
	case Int:
		return strconv.AppendInt(dst, v.I, 10)
	case Bool:
		return strconv.AppendBool(dst, v.I != 0)
	case Bytes:
		return hex.AppendEncode(append(dst, "0x"...), v.B)
	case UUID:
		return append(dst, uuid.UUID(v.B).String()...)
	case Instant:
		return v.UTC().AppendFormat(dst, time.RFC3339Nano)
	case Local:
		return v.UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999999")
	case Date:
		return v.UTC().AppendFormat(dst, time.DateOnly)
	case Time:
		return appendTime(dst, time.Duration(v.I))
	case Invalid:
		if len(v.Items) > 0 {
			return v.Items[0].AppendText(dst)
		}
		return append(dst, "(invalid)"...)
	default:
		return v.AppendJSON(dst, nil)
	}
}

func appendTime(dst []byte, d time.Duration) []byte {
	if d < 0 {
		dst, d = append(dst, '-'), -d
	}
	dst = fmt.Appendf(dst, "%02d", d/time.Hour)
	return time.Time{}.Add(d%time.Hour).AppendFormat(dst, ":04:05.999999999")
}

// AppendJSON appends the value as JSON. Given the value's field, objects get
// their field names and masked values are hidden.
func (v *Value) AppendJSON(dst []byte, f *Field) []byte {
	switch {
	case v.Kind == Null:
		return append(dst, "null"...)
	case f != nil && (f.Mask && v.Kind != Object && v.Kind != List || v.Kind == Invalid && f.Hides()):
		return quote(dst, []byte(Masked))
	case v.Kind == List || v.Kind == Map || v.Kind == Object:
		return v.appendContainer(dst, f)
	case v.Kind == Int || v.Kind == Bool || v.Kind == JSON || v.Kind == Number && jsontext.Value(v.B).IsValid():
		return v.AppendText(dst)
	case v.Kind == Text:
		return quote(dst, v.B)
	default:
		return quote(dst, v.AppendText(nil))
	}
}

func (v *Value) appendContainer(dst []byte, f *Field) []byte {
	brackets := "[]"
	if v.Kind == Map || v.Kind == Object && f != nil {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := 0; i < len(v.Items); i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		var inner *Field
		if f != nil {
			inner = f.Of
		}
		if v.Kind == Map {
			dst = append(quote(dst, v.Items[i].AppendText(nil)), ':')
			i++
		} else if v.Kind == Object && f != nil {
			inner = f.Fields[i]
			dst = append(quote(dst, []byte(inner.Name)), ':')
		}
		dst = v.Items[i].AppendJSON(dst, inner)
	}
	return append(dst, brackets[1])
}

func quote(dst, text []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, text) // It only fails on bad UTF-8, which it replaces.
	return dst
}

// Storable returns text that Postgres accepts: NUL and bytes that are not UTF-8
// are escaped as \x00, and anything past limit bytes is cut and counted.
func Storable(text []byte, limit int) string {
	return escape(text, limit, func(r rune) bool { return r == 0 })
}

func escape(text []byte, limit int, refuse func(rune) bool) string {
	var out strings.Builder
	out.Grow(min(len(text), limit))
	for rest := text; len(rest) > 0; {
		r, n := utf8.DecodeRune(rest)
		switch {
		case out.Len()+n > limit:
			fmt.Fprintf(&out, "… (%d bytes)", len(text))
			return out.String()
		case refuse(r) || r == utf8.RuneError && n == 1:
			fmt.Fprintf(&out, `\x%02x`, rest[0])
		default:
			out.Write(rest[:n])
		}
		rest = rest[n:]
	}
	return out.String()
}
