package compare

import (
	"bytes"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"
	"golang.org/x/text/cases"

	"crosscheck/model"
)

func (r *rule) equal(a, b *model.Value) bool {
	switch {
	case a.Kind == model.Invalid || b.Kind == model.Invalid:
		return false
	case a.Kind == model.Null || b.Kind == model.Null:
		return a.Kind == b.Kind
	}
	switch a.Kind {
	case model.Text:
		padded := a.Prec == model.Padded || b.Prec == model.Padded
		return bytes.Equal(a.B, b.B) || bytes.Equal(r.fold(a.B, padded), r.fold(b.B, padded))
	case model.Int, model.Number:
		return r.equalNumbers(a, b)
	case model.Instant:
		return r.equalInstants(a, b)
	case model.Time:
		if max(a.I, b.I) <= 0 { // A negative time is cut towards zero.
			return r.equalTimes(time.Unix(0, -a.I), time.Unix(0, -b.I), a.Prec, b.Prec)
		}
		return r.equalTimes(time.Unix(0, a.I), time.Unix(0, b.I), a.Prec, b.Prec)
	case model.Date:
		return a.UTC().Sub(b.UTC()).Abs() <= r.slack
	case model.Object:
		return r.equalObjects(a, b)
	case model.List:
		return r.equalLists(a.Items, b.Items)
	case model.Map:
		return r.equalMaps(a.Items, b.Items)
	default:
		return a.I == b.I && bytes.Equal(a.B, b.B)
	}
}

func (r *rule) equalObjects(a, b *model.Value) bool {
	for i, field := range r.fields {
		if field != nil && !field.equal(&a.Items[i], &b.Items[i]) {
			return false
		}
	}
	return true
}

func (r *rule) equalLists(a, b []model.Value) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if !r.of.equal(&a[i], &b[i]) {
			return !r.Ordered && r.pairsAll(a, b)
		}
	}
	return true
}

// pairsAll reports whether each element of two unordered lists can have an equal partner.
func (r *rule) pairsAll(a, b []model.Value) bool {
	if len(a) <= smallList && r.pairsAtOnce(a, b) {
		return true
	}
	a, b = r.sift(a, b)
	return len(a) == len(b) && !slices.Contains(r.of.pair(a, b), unpaired)
}

// pairsAtOnce gives each element of a small list the first partner that is free. That is nearly always enough.
func (r *rule) pairsAtOnce(a, b []model.Value) bool {
	var taken [smallList]bool
	for i := range a {
		j := 0
		for j < len(b) && (taken[j] || !r.of.equal(&a[i], &b[j])) {
			j++
		}
		if j == len(b) {
			return false
		}
		taken[j] = true
	}
	return true
}

func (r *rule) equalMaps(a, b []model.Value) bool {
	if len(a) != len(b) {
		return false
	}
	for i := 0; i < len(a); i += 2 {
		if !bytes.Equal(a[i].B, b[i].B) || !r.of.equal(&a[i+1], &b[i+1]) {
			return false
		}
	}
	return true
}

// fold returns the part of a text that counts.
func (r *rule) fold(text []byte, padded bool) []byte {
	if padded {
		text = bytes.TrimRight(text, " ")
	}
	if r.Trim {
		text = bytes.TrimSpace(text)
	}
	switch {
	case !r.IgnoreCase:
		return text
	case !slices.ContainsFunc(text, func(b byte) bool { return b >= utf8.RuneSelf }):
		return bytes.ToLower(text)
	default:
		return cases.Fold().Bytes(text)
	}
}

func (r *rule) equalNumbers(a, b *model.Value) bool {
	if a.Kind == b.Kind && a.I == b.I && bytes.Equal(a.B, b.B) {
		return true
	}
	switch {
	case a.Prec == 32 || b.Prec == 32:
		// A double is narrowed as a writer would narrow it, and anything else is rounded once.
		if a.Float(32) == b.Float(32) || a.Prec+b.Prec == 96 && float32(a.Float(int(a.Prec))) == float32(b.Float(int(b.Prec))) {
			return bothFinite(a, b, 32)
		}
	case a.Prec == 64 || b.Prec == 64:
		if a.Float(64) == b.Float(64) {
			return bothFinite(a, b, 64)
		}
	}
	if r.tolerance == nil {
		return false
	}
	var gap apd.Decimal
	_, err := apd.BaseContext.Sub(&gap, a.Decimal(), b.Decimal())
	return err == nil && gap.Form == apd.Finite && gap.Abs(&gap).Cmp(r.tolerance) <= 0
}

// bothFinite keeps a number that is too large for the float from equalling infinity.
func bothFinite(a, b *model.Value, bits int) bool {
	f, g := a.Float(bits), b.Float(bits)
	return f-f == 0 && g-g == 0 //nolint:staticcheck,gocritic // Only a finite number minus itself is zero.
}

func (r *rule) equalInstants(a, b *model.Value) bool {
	if a.I == b.I && a.Nanos == b.Nanos {
		return true
	}
	for _, altA := range readings(a) {
		for _, altB := range readings(b) {
			if r.equalTimes(a.UTC().Add(altA), b.UTC().Add(altB), a.Prec, b.Prec) {
				return true
			}
		}
	}
	return false
}

func readings(v *model.Value) [2]time.Duration {
	return [2]time.Duration{0, time.Duration(v.Alt) * time.Minute}
}

// equalTimes compares at the coarser precision, whether its writer cut or rounded.
func (r *rule) equalTimes(a, b time.Time, precA, precB int8) bool {
	if precA > precB {
		a, b, precA = b, a, precB
	}
	unit := model.Unit(precA)
	return a.Equal(b.Truncate(unit)) || a.Equal(b.Round(unit)) || a.Sub(b).Abs() <= r.slack
}
