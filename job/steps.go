package job

import (
	"math/bits"

	"crosscheck/internal/store"
)

const (
	// pairSize is about how many stored ids one chunk pairs or splits.
	pairSize = 100_000
	// pairBytes is about the most that their keys take. A chunk holds them several times over.
	pairBytes = 3 << 20
	// pairSlots bounds the chunks of that size that hold their buckets in memory at once. One whose
	// ids must all be read by key takes tens of megabytes, until it has committed.
	pairSlots = 3
	// maxBucket is how many stored ids a bucket may hold on average, to be paired in memory.
	maxBucket = 150_000
	// maxFanOut bounds the buckets that one chunk writes to. Without it, packs would
	// number chunks times buckets, which grows as the square of the data.
	maxFanOut = 128
	// listBuckets is the number of buckets for a selection whose size is not known.
	listBuckets = 16
)

// limits bounds the second step's chunks.
type limits struct{ pairSize, maxBucket int64 }

// bucketsFor returns the number of buckets that one pass deals so many stored ids into.
func (l limits) bucketsFor(ids int64) int {
	return min(maxFanOut, 1<<bits.Len64(uint64(ids/l.pairSize)))
}

// splitPacks returns how many packs one chunk splits. The fewest ids that a full chunk
// of the first step puts in a pack are its scanSize over maxFanOut.
func (l limits) splitPacks() int { return int(l.pairSize*maxFanOut/scanSize) + 1 }

// pairsAtOnce returns how many chunks share the memory for pairing. Where all ids are read
// by key, one takes it all: the more are sorted together, the more index pages they share.
func pairsAtOnce(mode store.Mode) int {
	if mode == store.Sweep {
		return pairSlots
	}
	return 1
}

// next says what follows when a run's chunks have run out. Buckets that came out
// too large are split, as often as it takes, before they are paired.
func (l limits) next(stage store.Stage, mode store.Mode) store.Transition {
	t := store.Transition{Step: store.StepCompare, Buckets: stage.Buckets}
	if stage.Step == store.StepCompare || stage.IDs == 0 {
		return t
	}
	kind, each := kindPair, stage.IDs/int64(stage.Buckets)+1
	size := min(l.pairSize*pairSlots/int64(pairsAtOnce(mode)), pairBytes/max(1, stage.KeyBytes))
	span := int(max(1, size/each))
	if each > l.maxBucket {
		kind, t.Step, t.Buckets, span = kindSplit, store.StepSelect, stage.Buckets*l.bucketsFor(each), 1
	}
	for first := 0; first < stage.Buckets; first += span {
		packs := store.PackRange{Buckets: stage.Buckets, First: first, Last: min(first+span, stage.Buckets) - 1}
		t.Chunks = append(t.Chunks, newChunk(kind, task{Packs: packs}))
	}
	return t
}
