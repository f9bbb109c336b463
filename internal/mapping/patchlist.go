package mapping

import (
	"bytes"
	"slices"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	noPartner = -1
	// pairingBudget bounds the comparisons for one list, which grow as its square.
	pairingBudget = 10_000_000
)

// list changes a list's elements into want. A stored element stays, with all that is
// not mapped in it, if it is equal to a wanted one or is a version of one.
func (s *patching) list(n *node, c *patchParts, want []model.Value) *patchParts {
	have := make([]model.Value, len(c.parts))
	for i := range have {
		have[i] = s.mapped(n.of, c.parts[i].value)
	}
	partners := s.pairElements(n, have, want)
	for i := range want {
		if partners[i] == noPartner {
			partners[i] = len(c.parts)
			c.add("")
		}
		part := &c.parts[partners[i]]
		part.value = s.field(n.of, part.value, part.stored, &want[i], false)
	}
	if !n.field.Ordered {
		slices.Sort(partners)
	}
	kept := make([]patchPart, len(partners))
	for i, j := range partners {
		kept[i] = c.parts[j]
		kept[i].lead = c.parts[i].lead
	}
	c.parts = kept
	return c
}

// pairElements returns, for each wanted element, the stored one that is to become it.
// The most alike pair first.
func (s *patching) pairElements(n *node, have, want []model.Value) []int {
	partners := slices.Repeat([]int{noPartner}, len(want))
	free := make([]int, len(have))
	for j := range free {
		free[j] = j
	}
	budget := pairingBudget
	pair := func(fits func(want, have *model.Value) bool) {
		for i := range want {
			if partners[i] != noPartner {
				continue
			}
			if at := slices.IndexFunc(free, func(j int) bool { budget--; return budget > 0 && fits(&want[i], &have[j]) }); at >= 0 {
				partners[i] = free[at]
				free = slices.Delete(free, at, at+1)
			}
		}
	}
	pair(func(a, b *model.Value) bool { return s.equal(n.of, a, b) })
	// Without match, an element is a version of another if half of its fields agree.
	least := (len(n.of.fields) + 1) / 2
	if len(n.field.Match) > 0 {
		least = len(n.field.Match)
	}
	for agreeing := len(n.of.fields) - 1; agreeing >= max(least, 1); agreeing-- {
		pair(func(a, b *model.Value) bool { return s.agreement(n, a, b) >= agreeing })
	}
	for i := range partners {
		if n.field.Ordered && partners[i] == noPartner && slices.Contains(free, i) {
			partners[i] = i
		}
	}
	if budget <= 0 {
		s.fail("%s has too many elements that differ", n.field.Name)
	}
	return partners
}

// agreement counts the equal fields of two elements. It is zero if a match field differs.
func (s *patching) agreement(list *node, a, b *model.Value) (equal int) {
	for i, field := range list.of.fields {
		if s.equal(field, fieldOf(a, i), fieldOf(b, i)) {
			equal++
		} else if slices.Contains(list.field.Match, field.field.Name) {
			return 0
		}
	}
	return equal
}

// entries changes a map's entries into want. Those that map to null are no part of
// the entity, and stay.
func (s *patching) entries(n *node, c *patchParts, want []model.Value) *patchParts {
	wanted := make(map[string]*model.Value, len(want)/2)
	for pair := range slices.Chunk(want, 2) {
		wanted[string(pair[0].B)] = &pair[1]
	}
	c.parts = slices.DeleteFunc(c.parts, func(p patchPart) bool {
		return wanted[p.name] == nil && s.mapped(n.of, p.value).Kind != model.Null
	})
	stored := make(map[string]bool, len(c.parts))
	for _, part := range c.parts {
		stored[part.name] = true
	}
	for pair := range slices.Chunk(want, 2) {
		if name := string(pair[0].B); !stored[name] {
			c.add(name)
		}
	}
	for i := range c.parts {
		if part := &c.parts[i]; wanted[part.name] != nil {
			part.value = s.field(n.of, part.value, part.stored, wanted[part.name], false)
		}
	}
	return c
}

// joinParts is list, for one that is split from a text.
func (s *patching) joinParts(n *node, v model.Value, t *readers.Type, want *model.Value) model.Value {
	v = s.unquoted(v)
	parts := &null
	if v.Kind == model.Text {
		parts = s.walker.split(&v, n.split)
	}
	texts := &readers.Type{Kind: model.List, Elem: &readers.Type{Kind: model.Text}}
	var joined [][]byte
	for _, part := range s.list(n, s.open(*parts, texts, model.List), want.Items).parts {
		joined = append(joined, part.value.B)
	}
	text := bytes.Join(joined, n.split)
	if t == nil {
		return jsonString(text)
	}
	return model.Value{Kind: model.Text, B: text}
}
