package compare

import (
	"slices"

	"github.com/zeebo/xxh3"

	"crosscheck/model"
)

const (
	unpaired = -1
	// smallList is the length up to which trying every pair beats hashing.
	smallList = 8
	// smallGroup is the size up to which a group is paired whatever the budget, so
	// that one crowded group cannot leave the others unpaired.
	smallGroup = 32
	// pairBudget bounds the comparisons spent on elements that only differ within
	// precision or tolerance, and that sorting did not pair.
	pairBudget = 20_000_000
)

// pair pairs as many equal elements as it can. It returns, for each element of
// a, the position of its partner in b, or unpaired.
//
// Equality within a precision or tolerance is not transitive, so this is a
// bipartite matching. Long lists are first split into groups that agree on
// everything exact and are close in the rest, which leaves one or two elements
// in nearly every group.
func (r *rule) pair(a, b []model.Value) []int {
	links := slices.Repeat([]int{unpaired}, len(a)+len(b))
	p := pairing{rule: r, a: a, b: b, ofA: links[:len(a)], ofB: links[len(a):], budget: pairBudget}
	if len(a) <= smallList && len(b) <= smallList {
		p.complete(firstPositions[:len(a)], firstPositions[:len(b)])
		return p.ofA
	}
	lenient := r.lenient(a, b)
	axes := r.axes(lenient, nil)
	// A cut along one axis can open gaps along another, so each gets a second turn.
	axes = append(axes, axes[:max(0, len(axes)-1)]...)
	for _, group := range r.group(a, b, lenient) {
		p.divide(group, axes)
	}
	return p.ofA
}

var firstPositions = [smallList]int{0, 1, 2, 3, 4, 5, 6, 7}

// group sorts both lists' positions into groups, such that equal elements share one.
func (r *rule) group(a, b []model.Value, lenient []bool) [][2][]int {
	f := Fingerprinter{isLoose: lenient}
	groups := make([][2][]int, 0, len(a))
	index := make(map[xxh3.Uint128]int, len(a))
	for side, list := range [][]model.Value{a, b} {
		for i := range list {
			sum, valid := f.sum(r, &list[i])
			if !valid {
				continue
			}
			g, found := index[sum]
			if !found {
				g, index[sum] = len(groups), len(groups)
				groups = append(groups, [2][]int{})
			}
			groups[g][side] = append(groups[g][side], i)
		}
	}
	return groups
}

// lenient marks the fields in which these lists may be equal without being the same.
func (r *rule) lenient(a, b []model.Value) []bool {
	var marks []bool
	var precision []int8
	const unseen = -128
	visit := func(field *rule, v *model.Value) {
		for len(marks) <= field.id {
			marks, precision = append(marks, false), append(precision, unseen)
		}
		hinted := v.Prec != 0
		switch v.Kind {
		case model.Text:
			hinted = v.Prec == model.Padded
		case model.Instant, model.Time:
			hinted = v.Alt != 0 || precision[field.id] != unseen && precision[field.id] != v.Prec
			precision[field.id] = v.Prec
		}
		marks[field.id] = marks[field.id] || hinted || field.tolerance != nil
	}
	for _, list := range [][]model.Value{a, b} {
		for i := range list {
			r.each(&list[i], visit)
		}
	}
	return marks
}

type pairing struct {
	rule     *rule
	a, b     []model.Value
	ofA, ofB []int
	budget   int
	visited  []int // For each element of b, the last search that reached it.
	search   int
}

// divide cuts a group along each axis in turn, and pairs the pieces.
func (p *pairing) divide(group [2][]int, axes []axis) {
	as, bs := group[0], group[1]
	switch {
	case len(as) == 0 || len(bs) == 0:
	case len(axes) == 0 || len(as) <= smallList && len(bs) <= smallList:
		p.merge(as, bs)
		p.complete(as, bs)
	default:
		for _, piece := range axes[0].cut([2][]model.Value{p.a, p.b}, group) {
			p.divide(piece, axes[1:])
		}
	}
}

// merge pairs a group in sorted order, which is enough when one field is lenient.
func (p *pairing) merge(as, bs []int) {
	slices.SortFunc(as, func(i, j int) int { return p.rule.order(&p.a[i], &p.a[j]) })
	slices.SortFunc(bs, func(i, j int) int { return p.rule.order(&p.b[i], &p.b[j]) })
	for len(as) > 0 && len(bs) > 0 {
		i, j := as[0], bs[0]
		switch {
		case p.rule.equal(&p.a[i], &p.b[j]):
			p.ofA[i], p.ofB[j] = j, i
			as, bs = as[1:], bs[1:]
		case p.rule.order(&p.a[i], &p.b[j]) < 0:
			as = as[1:]
		default:
			bs = bs[1:]
		}
	}
}

// complete extends the pairing of a group to a largest one, by augmenting paths.
func (p *pairing) complete(as, bs []int) {
	free := 0
	for _, j := range bs {
		if p.ofB[j] == unpaired {
			free++
		}
	}
	for _, i := range as {
		if free > 0 && p.ofA[i] == unpaired {
			if p.search++; p.augment(i, bs) {
				free--
			}
		}
	}
}

func (p *pairing) augment(i int, bs []int) bool {
	if len(bs) > smallGroup {
		if p.budget -= len(bs); p.budget < 0 {
			return false
		}
	}
	for _, j := range bs {
		if p.ofB[j] == unpaired && p.rule.equal(&p.a[i], &p.b[j]) {
			p.ofA[i], p.ofB[j] = j, i
			return true
		}
	}
	if p.visited == nil {
		p.visited = make([]int, len(p.b))
	}
	for _, j := range bs {
		if p.ofB[j] == unpaired || p.visited[j] == p.search || !p.rule.equal(&p.a[i], &p.b[j]) {
			continue
		}
		if p.visited[j] = p.search; p.augment(p.ofB[j], bs) {
			p.ofA[i], p.ofB[j] = j, i
			return true
		}
	}
	return false
}

// order is model.Order over the fields that take part.
func (r *rule) order(a, b *model.Value) int {
	if a.Kind != model.Object || b.Kind != model.Object {
		return model.Order(a, b)
	}
	for i, field := range r.fields {
		if field != nil {
			if c := field.order(&a.Items[i], &b.Items[i]); c != 0 {
				return c
			}
		}
	}
	return 0
}
