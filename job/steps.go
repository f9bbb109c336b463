package job

import (
	"math/bits"

	"crosscheck/internal/store"
)

const (
	// pairSize is about how many stored ids one chunk pairs or splits.
	pairSize = 100_000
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

// next says what follows when a run's chunks have run out. Buckets that came out
// too large are split, as often as it takes, before they are paired.
func (l limits) next(stage store.Stage) store.Transition {
	t := store.Transition{Step: store.StepCompare, Buckets: stage.Buckets}
	if stage.Step == store.StepCompare || stage.IDs == 0 {
		return t
	}
	kind, each := kindPair, stage.IDs/int64(stage.Buckets)+1
	span := int(max(1, l.pairSize/each))
	if each > l.maxBucket {
		kind, t.Step, t.Buckets = kindSplit, store.StepSelect, stage.Buckets*l.bucketsFor(each)
	}
	for first := 0; first < stage.Buckets; first += span {
		packs := store.PackRange{Buckets: stage.Buckets, First: first, Last: min(first+span, stage.Buckets) - 1}
		t.Chunks = append(t.Chunks, newChunk(kind, task{Packs: packs}))
	}
	return t
}
