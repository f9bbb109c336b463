package customers

import "math/rand/v2"

// purpose separates a customer's random streams, so that a draw for one shifts none for another.
type purpose uint64

const (
	forCustomer purpose = iota
	forFault
	forSpelling
	purposes
)

func (d Dataset) random(i int, p purpose) *rand.Rand {
	return rand.New(rand.NewPCG(mix(d.Seed), mix(uint64(i)*uint64(purposes)+uint64(p))))
}

// mix is the SplitMix64 step: close inputs give unrelated outputs.
func mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func pick[T any](r *rand.Rand, choices []T) T {
	return choices[r.IntN(len(choices))]
}

func shuffle[T any](r *rand.Rand, items []T) {
	r.Shuffle(len(items), func(a, b int) { items[a], items[b] = items[b], items[a] })
}
