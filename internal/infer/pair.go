package infer

import (
	"cmp"
	"slices"
	"strings"

	"crosscheck/model"
)

// pair is a column of the source, and the place in the target that holds the same.
type pair struct {
	source, target *leaf
	reading
	evidence
	name  float64
	coded bool   // Its translation table was learnt from records.
	field *field // Set once it is in the model.
}

func newPair(source, target *leaf, context []string) (p *pair, ok bool) {
	p = &pair{source: source, target: target, name: source.resembles(target, context)}
	// Only a document can be compared with an object or list as a whole.
	if target.rows != nil || target.container() && typeOf(source.Node) != model.TypeJSON {
		return p, false
	}
	p.reading, p.evidence, ok = bestReading(source, target)
	return p, p.name >= strongName && p.share < 1-sure && p.translate() || ok
}

// named reports whether the names alone make the pair. Every table has an id, so that name needs the values too.
func (p *pair) named() bool {
	return p.name >= strongName && (!strings.EqualFold(p.target.Name, "id") || p.entities == 0 || p.share > 1-sure)
}

// holds reports whether there is reason enough for the pair. The less alike the names, the more values it takes.
func (p *pair) holds() bool {
	const fewValues, manyValues = 2, 5
	switch {
	case p.named():
		return true
	case p.name >= likelyName:
		return p.entities == 0 || p.confirms()
	case p.name > 0:
		return p.confirms() && p.distinct >= fewValues
	default:
		return p.confirms() && p.distinct >= manyValues
	}
}

func (p *pair) rank() float64 {
	rank := p.name + 2*p.share - 0.01*float64(len(p.source.via))
	if p.named() {
		rank += 10
	}
	return rank
}

// level is how the rows of a table pair with the target's row, or with the elements of a list.
type level struct {
	table    *table
	pairs    []*pair
	lists    []*list
	withheld []*pair
	left     []*leaf // The target's places that nothing pairs with.
}

// list pairs a list or map of the target with child rows, or with a column that holds several values.
type list struct {
	target *leaf
	*level
	key     *pair // Of a map.
	inPlace bool
	split   string
}

// pairLevel pairs what it can, given the pairs that are fixed already.
func pairLevel(t *table, sources, targets []*leaf, context []string, fixed ...*pair) *level {
	v := &level{table: t, pairs: fixed}
	for _, target := range targets {
		if l := bestList(t, sources, target, context); l != nil && !v.covers(target) {
			v.lists = append(v.lists, l)
		}
	}
	var candidates []*pair
	for _, target := range targets {
		for _, source := range sources {
			if p, ok := newPair(source, target, context); ok && p.holds() {
				candidates = append(candidates, p)
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b *pair) int { return cmp.Compare(b.rank(), a.rank()) })
	for _, p := range candidates {
		used := slices.ContainsFunc(v.pairs, func(q *pair) bool { return q.source == p.source })
		// The target may hold a value twice, as a column and in its document.
		isCopy := p.confirms() && (p.name >= likelyName || p.source.isKey) || p.named() && p.entities == 0
		if !v.covers(p.target) && (!used || isCopy) {
			v.pairs = append(v.pairs, p)
		}
	}
	slices.SortStableFunc(v.pairs[len(fixed):], func(a, b *pair) int { return slices.Index(sources, a.source) - slices.Index(sources, b.source) })
	v.left = slices.DeleteFunc(slices.Clone(targets), func(l *leaf) bool { return v.covers(l) || len(l.Names()) > 0 })
	return v
}

func (v *level) covers(target *leaf) bool {
	return slices.ContainsFunc(v.pairs, func(p *pair) bool { return target.inside(p.target) }) ||
		slices.ContainsFunc(v.lists, func(l *list) bool { return target.inside(l.target) })
}

// score grows with the pairs, and with the proof for each.
func (v *level) score() (score float64) {
	for _, p := range v.pairs {
		score += p.name/2 + p.share
	}
	for _, l := range v.lists {
		score += l.score()
	}
	return score
}

// mostlyPaired reports whether at least half of the target's places have a pair that no value speaks against.
func (v *level) mostlyPaired() bool {
	good := 0
	for _, l := range v.lists {
		if l.mostlyPaired() {
			good++
		}
	}
	for _, p := range v.pairs {
		if p.confirms() || p.entities == 0 {
			good++
		}
	}
	return good > 0 && 2*good >= len(v.pairs)+len(v.lists)+len(v.left)
}

// bestList returns what fills a list or map of the target, or nil.
func bestList(t *table, sources []*leaf, target *leaf, context []string) (best *list) {
	if !target.container() {
		return nil
	}
	elements, most := target.elements(), 0.0
	for _, child := range t.children {
		name := tablesAlike(subject(child.Schema.Name), stem(words(target.Name)), context)
		l := childList(child, target, elements, context)
		if l == nil || !l.mostlyPaired() && (name < strongName || !target.repeats()) {
			continue
		}
		if score := l.score() + name; score > most {
			best, most = l, score
		}
	}
	if best != nil || !target.repeats() || target.Kind != model.List || len(elements) != 1 || elements[0].container() {
		return best
	}
	for _, source := range sources {
		if members, split := source.members(); members != nil {
			if p, ok := newPair(members, elements[0], context); ok && p.holds() && p.rank() > most {
				best, most = &list{target: target, level: &level{table: t, pairs: []*pair{p}}, inPlace: true, split: split}, p.rank()
			}
		}
	}
	return best
}

func childList(child *table, target *leaf, elements []*leaf, context []string) *list {
	l, sources := &list{target: target}, child.leaves(nil)
	context = slices.Concat(context, subject(child.Schema.Name), words(target.Name))
	if target.Kind == model.Map {
		keys := &leaf{Node: target.Keys(), label: "key"}
		for _, source := range sources {
			p, ok := newPair(source, keys, context)
			if ok && len(source.via) == 0 && p.confirms() && p.fromTarget.Template == "" && (l.key == nil || p.share > l.key.share) {
				l.key = p
			}
		}
		if l.key == nil {
			return nil
		}
		sources = slices.DeleteFunc(sources, func(s *leaf) bool { return s == l.key.source })
	}
	if l.level = pairLevel(child, sources, elements, context); len(l.pairs)+len(l.lists) == 0 {
		return nil
	}
	return l
}
