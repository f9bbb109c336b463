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

// minCheckSize is the fewest ids worth a chunk of their own.
const minCheckSize = 250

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
	var doubtful [][]byte
	meetings := w.sample(meet(packs, w.Comparer), spent)
	for i := range meetings {
		m := &meetings[i]
		outcome := w.foresee(m)
		if outcome == Outside {
			continue
		}
		if selected.add(m.key, nil); outcome == "" {
			doubtful = append(doubtful, m.key)
		} else {
			count(&w.result.Counts, outcome)
		}
	}
	// Sorted keys are mostly neighbours in an index, and share its pages.
	slices.SortFunc(doubtful, bytes.Compare)
	suspects := make([]suspect, len(doubtful))
	for i, key := range doubtful {
		suspects[i].Key = model.Key(key)
	}
	if w.locates() && w.plan.Mode == store.Sweep {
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

// foresee returns the outcome that the scans prove for an id, or "" if it takes a read by key.
func (w *work) foresee(m *meeting) Outcome {
	source, target := m.sights[model.Source], m.sights[model.Target]
	switch {
	case m.listed:
		return ""
	case source == sawOutside || target == sawOutside:
		return Outside
	case source == sawEntity && target == sawEntity:
		if m.agreed {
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
	rank := func(m meeting) uint64 { return xxh3.HashSeed(m.key, ^w.plan.Seed) }
	slices.SortFunc(meetings, func(a, b meeting) int { return cmp.Compare(rank(a), rank(b)) })
	return meetings[:min(share, len(meetings))]
}

// addPlaces tells suspects where the scan saw their target rows.
func addPlaces(suspects []suspect, packs []store.Pack) {
	byKey := make(map[model.Key]*suspect, len(suspects))
	for i := range suspects {
		byKey[suspects[i].Key] = &suspects[i]
	}
	for i := range packs {
		if packs[i].Role != store.Scanned+store.Role(model.Target) {
			continue
		}
		for key, seen := range entries(&packs[i]) {
			if s := byKey[model.Key(key)]; s != nil {
				s.Places = append(s.Places, bytes.Clone(seen.place))
			}
		}
	}
}
