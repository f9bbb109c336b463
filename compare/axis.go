package compare

import (
	"cmp"
	"math"
	"slices"

	"crosscheck/model"
)

// axis is a lenient number or time, of which each element of a list has one at most.
type axis struct {
	*rule
	path []int // Through the element's objects.
}

// axes returns the axes at and below r.
func (r *rule) axes(lenient []bool, path []int) (axes []axis) {
	if r.id < len(lenient) && lenient[r.id] && (r.Type.Numeric() || r.Type.Temporal()) {
		return []axis{{r, path}}
	}
	for i, field := range r.fields {
		if field != nil {
			axes = append(axes, field.axes(lenient, append(slices.Clip(path), i))...)
		}
	}
	return axes
}

// cut divides a group of positions in two lists at every gap that no equal values span.
func (x axis) cut(lists [2][]model.Value, group [2][]int) (pieces [][2][]int) {
	type span struct {
		lo, hi         float64
		side, position int
	}
	var tolerance float64
	if x.tolerance != nil {
		tolerance, _ = x.tolerance.Float64() // Out of range gives an infinity.
	}
	spans := make([]span, 0, len(group[0])+len(group[1]))
	for side, members := range group {
		for _, i := range members {
			v := &lists[side][i]
			for _, step := range x.path {
				v = item(v, step)
			}
			at, reach := locate(v)
			reach += tolerance + math.Abs(at)*0x1p-50 // The last term covers rounding here.
			spans = append(spans, span{at - reach, at + reach, side, i})
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	var end float64
	for n, s := range spans {
		if n == 0 || s.lo > end {
			pieces, end = append(pieces, [2][]int{}), s.hi
		}
		members := &pieces[len(pieces)-1][s.side]
		*members, end = append(*members, s.position), max(end, s.hi)
	}
	return pieces
}

// locate places a value on its axis, times in nanoseconds. Values that are equal
// without a tolerance are no further apart than the sum of their reaches.
func locate(v *model.Value) (at, reach float64) {
	const limit = 1e300 // Leaves room to add to it.
	switch v.Kind {
	case model.Int, model.Number:
		if at = v.Float(64); math.IsNaN(at) {
			return limit, 0
		}
		if at = max(-limit, min(at, limit)); v.Prec == 32 {
			return at, math.Abs(at)*0x1p-22 + math.SmallestNonzeroFloat32
		}
		return at, 0
	case model.Instant:
		return float64(v.I)*1e9 + float64(v.Nanos), float64(model.Unit(v.Prec)) + math.Abs(float64(v.Alt))*60e9
	case model.Time:
		return float64(v.I), float64(model.Unit(v.Prec))
	default:
		return float64(v.I) * model.SecondsPerDay * 1e9, 0
	}
}
