package compare

import (
	"math/bits"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"crosscheck/model"
)

// longList is the length from which sifting saves more than it costs.
const longList = 64

// siftSeed keeps crafted lists from cancelling out.
var siftSeed = rand.Uint64()

// sift returns the elements of two unordered lists that may take part in a difference.
//
// It deals them into bins by what pairs them, so that no element has a possible partner
// or a namesake in another bin. Bins with the same fingerprints on both sides drop out.
func (r *rule) sift(a, b []model.Value) (_, _ []model.Value) {
	if min(len(a), len(b)) < longList {
		return a, b
	}
	by := r.of
	if r.match != nil {
		by = r.match
	}
	type bin struct {
		sums    [2]xxh3.Uint128
		invalid bool
	}
	bins := make([]bin, 1<<bits.Len(uint(len(a)/smallList)))
	// Every process must choose the same bins, or they could name a difference differently.
	coarse, exact := Fingerprinter{isLoose: by.lenient(a, b)}, Fingerprinter{seed: siftSeed}
	lists, binOf := [2][]model.Value{a, b}, [2][]uint32{make([]uint32, len(a)), make([]uint32, len(b))}
	for side, list := range lists {
		for i := range list {
			sum, _ := coarse.sum(by, &list[i])
			binOf[side][i] = uint32(sum.Lo) & uint32(len(bins)-1)
			into := &bins[binOf[side][i]]
			sum, valid := exact.sum(r.of, &list[i])
			into.sums[side], into.invalid = plus(into.sums[side], sum), into.invalid || !valid
		}
	}
	var left [2][]model.Value
	for side, list := range lists {
		for i := range list {
			if from := &bins[binOf[side][i]]; from.invalid || from.sums[0] != from.sums[1] {
				left[side] = append(left[side], list[i])
			}
		}
	}
	return left[0], left[1]
}
