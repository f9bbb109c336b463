package model

import (
	"bytes"
	"cmp"
	"math"
	"strconv"

	"github.com/cockroachdb/apd/v3"
)

const (
	intDigits     = 18  // Whole numbers up to this long are held as Int.
	plainExponent = 400 // Past this, which no float64 reaches, numerals keep their exponent.
	maxNumeral    = 10_000
	intLimit      = 1e18
)

// Float returns f, a float of the given width, as a raw Number.
func (a *Arena) Float(f float64, bits int8) Value {
	text := a.Buffer(24)
	switch {
	case math.IsInf(f, 1):
		text = append(text, "Infinity"...)
	case math.IsInf(f, -1):
		text = append(text, "-Infinity"...)
	default:
		text = strconv.AppendFloat(text, f, 'f', -1, int(bits))
	}
	return Value{Kind: Number, Prec: bits, B: text}
}

// IntOf returns i in its mapped form.
func IntOf(i int64) (v Value) {
	v.SetInt(i)
	return v
}

// SetInt is IntOf in place.
func (v *Value) SetInt(i int64) {
	if v.SetNumbers(Int, 0, i, 0); i <= -intLimit || intLimit <= i {
		v.SetBytes(Number, 0, strconv.AppendInt(nil, i, 10))
	}
}

// ParseNumber returns a numeral's exact value, divided by ten to the power of
// scale, in its mapped form: equal numbers get equal Values. The result may
// point into text.
func ParseNumber(text []byte, scale int) (v Value, ok bool) {
	ok = v.SetNumeral(text, scale)
	return v, ok
}

// SetNumeral is ParseNumber in place. If it fails, it leaves v as it is.
func (v *Value) SetNumeral(text []byte, scale int) bool {
	// A long numeral may equal one that keeps its exponent, so it is reduced like those.
	if scale == 0 && (len(text) <= plainExponent || len(text) > maxNumeral) && v.setPlain(text) {
		return true
	}
	if len(text) > maxNumeral {
		return false
	}
	d, _, err := apd.NewFromString(string(text))
	if err != nil || misplacedSign(text) {
		return false
	}
	if d.Form == apd.Finite {
		d.Exponent -= int32(scale)
		d.Reduce(d)
		if -plainExponent <= d.Exponent && d.Exponent <= plainExponent {
			return v.setPlain(d.Append(nil, 'f'))
		}
	}
	v.SetBytes(Number, 0, d.Append(nil, 'e'))
	return true
}

// misplacedSign finds what apd lets pass: a sign that starts neither the numeral nor its exponent.
func misplacedSign(text []byte) bool {
	for i := 1; i < len(text); i++ {
		if (text[i] == '-' || text[i] == '+') && text[i-1] != 'e' && text[i-1] != 'E' {
			return true
		}
	}
	return false
}

// setPlain reads -12.50 and the like: no exponent, plus sign or leading zero.
func (v *Value) setPlain(text []byte) bool {
	digits := text
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		digits = text[1:]
	}
	var whole int64
	n := 0
	for ; n < len(digits) && digits[n]-'0' <= 9; n++ {
		whole = whole*10 + int64(digits[n]-'0')
	}
	if n == 0 || n > 1 && digits[0] == '0' {
		return false
	}
	end := n
	if n < len(digits) {
		if digits[n] != '.' {
			return false
		}
		for i := n + 1; i < len(digits); i++ {
			if digits[i]-'0' > 9 {
				return false
			}
			if digits[i] != '0' {
				end = i + 1
			}
		}
	}
	if end > n || n > intDigits {
		v.SetBytes(Number, 0, text[:len(text)-len(digits)+end])
		return true
	}
	if negative {
		whole = -whole
	}
	v.SetNumbers(Int, 0, whole, 0)
	return true
}

// Whole reports whether a mapped number has no fraction.
func (v *Value) Whole() bool {
	if v.Kind == Int || !bytes.ContainsAny(v.B, ".eNI") {
		return true
	}
	d := v.Decimal()
	return d.Form == apd.Finite && d.Exponent >= 0
}

// Decimal returns an Int's or a Number's exact value.
func (v *Value) Decimal() *apd.Decimal {
	if v.Kind == Int {
		return apd.New(v.I, 0)
	}
	d, _, err := apd.NewFromString(string(v.B))
	if err != nil {
		return &apd.Decimal{Form: apd.NaN}
	}
	return d
}

// Float returns the float of the given width that is nearest to an Int or a Number.
func (v *Value) Float(bits int) float64 {
	f, _ := strconv.ParseFloat(v.String(), bits) // Out of range gives an infinity.
	return f
}

func (v *Value) numeric() bool { return v.Kind == Int || v.Kind == Number }

func orderNumbers(a, b *Value) int {
	if a.Kind == Int && b.Kind == Int {
		return cmp.Compare(a.I, b.I)
	}
	if a.Kind == b.Kind && bytes.Equal(a.B, b.B) {
		return 0
	}
	x, y := a.Decimal(), b.Decimal()
	if x.Form == apd.Finite && y.Form == apd.Finite {
		return x.Cmp(y) // CmpTotal would set a stored 7.00 apart from 7.
	}
	return x.CmpTotal(y)
}
