package job

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"crosscheck/internal/store"
	"crosscheck/model"
)

const (
	// minCheckSize is the fewest ids worth a chunk of their own.
	minCheckSize = 250
	// pairSlots bounds the chunks that hold their buckets in memory at once. One whose
	// ids must all be read by key takes tens of megabytes, until it has committed.
	pairSlots = 3
)

// meeting is all that the first step stored about one id.
type meeting struct {
	key          model.Key
	fingerprints [2][]byte
	sights       [2]sight
	listed       bool
}

// pair brings together what the first step stored about the ids of some buckets. It
// counts those that the scans settle, and has the others read by key.
func (w *work) pair(ctx context.Context, t task) error {
	if err := w.takeTurn(ctx, w.pairing); err != nil {
		return err
	}
	spent := t.Packs
	packs, _, err := w.store.Packs(ctx, w.claim.Run, &spent, math.MaxInt32)
	if err != nil {
		return err
	}
	selected := packer{open: store.Pack{Buckets: spent.Buckets, Bucket: spent.First, Role: store.Selected}}
	var doubtful []model.Key
	for _, m := range w.sample(meet(packs, spent), spent) {
		outcome := w.foresee(&m)
		if outcome == Outside {
			continue
		}
		if selected.add([]byte(m.key), nil); outcome == "" {
			doubtful = append(doubtful, m.key)
		} else {
			count(&w.result.Counts, outcome)
		}
	}
	// Sorted keys are mostly neighbours in an index, and share its pages.
	slices.Sort(doubtful)
	suspects := make([]suspect, len(doubtful))
	for i, key := range doubtful {
		suspects[i].Key = key
	}
	if w.locates() {
		addPlaces(suspects, packs)
	}
	r := &w.result
	r.Packs = selected.appendTo(nil)
	r.Spent, r.Paired, r.Counts.Selected = &spent, spent.Last-spent.First+1, int64(store.CountIDs(r.Packs))
	if len(suspects) <= minCheckSize && w.claim.Strikes == 0 {
		w.endTurn()
		return w.verify(ctx, suspects)
	}
	// With whole rounds of chunks, a process's slots finish together.
	rounds := (len(suspects) + checkSize*mainSlots/2) / (checkSize * mainSlots)
	chunks := max(rounds*mainSlots, min(mainSlots, len(suspects)/minCheckSize), 1)
	w.verifyLater(suspects, w.sides[model.Source].pace.size(len(suspects)/chunks+1), 0)
	return nil
}

// meet gathers the entries of each id. The packs come sorted by bucket.
func meet(packs []store.Pack, r store.PackRange) []meeting {
	var perRole [store.NumberOfRoles]int
	for i := range packs {
		perRole[packs[i].Role] += packs[i].IDs
	}
	most := slices.Max(perRole[:])
	meetings := make([]meeting, 0, most+most/16)
	index := make(map[model.Key]int32, most/(r.Last-r.First+1))
	for i := range packs {
		pack := &packs[i]
		if i > 0 && pack.Bucket != packs[i-1].Bucket {
			clear(index)
		}
		for key, seen := range entries(pack) {
			at, found := index[key]
			if !found {
				at = int32(len(meetings))
				index[key], meetings = at, append(meetings, meeting{key: key})
			}
			m := &meetings[at]
			if seen == nil {
				m.listed = true
				continue
			}
			side := pack.Role - store.Scanned
			if m.sights[side]&seen.sight&sawEntity != 0 {
				m.sights[side] |= sawSuspect // The key repeats.
			}
			m.sights[side] |= seen.sight
			m.fingerprints[side] = seen.fingerprint
		}
	}
	return meetings
}

// foresee returns the outcome that the scans prove for an id, or "" if it takes a read by key.
func (w *work) foresee(m *meeting) Outcome {
	source, target := m.sights[model.Source], m.sights[model.Target]
	switch {
	case m.listed:
		return ""
	case source == sawOutside || target == sawOutside:
		return Outside
	case source == sawEntity && target == sawEntity:
		if w.Comparer.Agree(m.fingerprints[model.Source], m.fingerprints[model.Target]) {
			return Match
		}
		return ""
	case w.claim.UnreadRanges > 0:
		return "" // That a scan did not see the id means nothing.
	case source == 0 && !w.Check.Extras:
		return Outside
	case source&^(sawDeleted|sawExpired) == 0 && target&^sawDeleted == 0:
		return Absent
	default:
		return ""
	}
}

// sample keeps these buckets' share of a sample: the ids that a seeded hash puts first.
func (w *work) sample(meetings []meeting, r store.PackRange) []meeting {
	if w.plan.Sample == 0 {
		return meetings
	}
	share := w.plan.Sample*(r.Last+1)/r.Buckets - w.plan.Sample*r.First/r.Buckets
	rank := func(m meeting) uint64 { return xxh3.HashStringSeed(string(m.key), ^w.plan.Seed) }
	slices.SortFunc(meetings, func(a, b meeting) int { return cmp.Compare(rank(a), rank(b)) })
	return meetings[:min(share, len(meetings))]
}

// addPlaces tells suspects, which are sorted, where the scan saw their target rows.
func addPlaces(suspects []suspect, packs []store.Pack) {
	for i := range packs {
		if packs[i].Role != store.Scanned+store.Role(model.Target) {
			continue
		}
		for key, seen := range entries(&packs[i]) {
			at, found := slices.BinarySearchFunc(suspects, key, func(s suspect, key model.Key) int { return cmp.Compare(s.Key, key) })
			if found {
				suspects[at].Places = append(suspects[at].Places, bytes.Clone(seen.place))
			}
		}
	}
}
