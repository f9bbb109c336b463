package job

import (
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"crosscheck/compare"
	"crosscheck/internal/store"
	"crosscheck/model"
)

func TestIDsMeetOnceAndMatchOnlyIfBothScansAgree(t *testing.T) {
	t.Parallel()
	comparer := compare.New(&model.Model{}, nil)
	rapid.Check(t, func(t *rapid.T) {
		const buckets = 4
		stored := map[string]*[store.Listed + 1][]byte{} // The first byte of each fingerprint, by role.
		var byBucket [buckets][]store.Pack
		for range rapid.IntRange(0, 8).Draw(t, "chunks") {
			role := store.Role(rapid.IntRange(0, int(store.Listed)).Draw(t, "role"))
			ids := newSorter(1, buckets, 1, role)
			for _, n := range rapid.SliceOfN(rapid.IntRange(0, 60), 0, 40).Draw(t, "ids") {
				key, m := fmt.Sprint("k", n), &mark{sight: sawEntity, fingerprint: make([]byte, compare.SumSize)}
				if m.fingerprint[0] = rapid.ByteMax(1).Draw(t, "fingerprint"); stored[key] == nil {
					stored[key] = new([store.Listed + 1][]byte)
				}
				if stored[key][role] = append(stored[key][role], m.fingerprint[0]); role == store.Listed {
					m = nil
				}
				ids.add([]byte(key), m)
			}
			for _, pack := range ids.appendTo(nil) {
				byBucket[pack.Bucket] = append(byBucket[pack.Bucket], pack)
			}
		}
		var packs []store.Pack
		for _, some := range byBucket {
			packs = append(packs, some...)
		}

		w := &work{claim: &store.Claim{UnreadRanges: 1}} // Then only a match is foreseen.
		for _, m := range meet(packs, comparer) {
			seen := stored[string(m.key)]
			require.NotNil(t, seen, "%s meets twice", m.key)
			delete(stored, string(m.key))
			source, target := seen[model.Source], seen[model.Target]
			same := len(source) == 1 && len(target) == 1 && source[0] == target[0] && len(seen[store.Listed]) == 0
			require.Equal(t, same, w.foresee(&m) == Match, "%s: %v", m.key, seen)
		}
		require.Empty(t, stored)
	})
}

func TestChunksTakeEachBucketOnceWithinTheMemoryForPairing(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		stage := store.Stage{Step: store.StepSelect, Buckets: 1 << rapid.IntRange(0, 10).Draw(t, "bits"), IDs: rapid.Int64Range(1, 1e8).Draw(t, "ids")}
		stage.KeyBytes = rapid.Int64Range(0, 800).Draw(t, "bytes")
		mode := rapid.SampledFrom([]store.Mode{store.Sweep, store.Window}).Draw(t, "mode")
		next := 0
		for _, chunk := range (limits{pairSize, maxBucket}).next(stage, mode).Chunks {
			var todo task
			require.NoError(t, json.Unmarshal(chunk.Task, &todo))
			require.Equal(t, next, todo.Packs.First)
			next = todo.Packs.Last + 1
			if buckets := int64(next - todo.Packs.First); buckets > 1 {
				require.Equal(t, kindPair, chunk.Kind)
				ids := stage.IDs * buckets / int64(stage.Buckets)
				require.LessOrEqual(t, ids*int64(pairsAtOnce(mode)), int64(pairSlots*pairSize))
				require.LessOrEqual(t, ids*stage.KeyBytes, int64(pairBytes))
			}
		}
		require.Equal(t, stage.Buckets, next)
	})
}
