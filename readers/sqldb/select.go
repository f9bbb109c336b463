package sqldb

import (
	"slices"

	"crosscheck/model"
)

// filter chooses rows of the root table.
type filter struct {
	terms []Term
	// condition is given terms, or the columns in which a child repeats them.
	condition func(s *statement, terms []Term) string
	// apart, if set, lists the addresses that condition finds, of which no two can find the same row.
	apart [][]model.Value
}

// at chooses the rows at some addresses, of which either all or none hold a null.
func (r *reader) at(addresses [][]model.Value) filter {
	f := filter{terms: r.address, condition: func(s *statement, terms []Term) string { return s.among(terms, addresses) }}
	if r.syntax.Apart != nil && !hasNull(addresses[0]) && r.syntax.Apart(&r.address[0].Type, addresses) {
		f.apart = addresses
	}
	return f
}

// rows returns the query for a table's rows below the chosen root rows. Each row
// starts with its link: the join columns of its parent. Unless join is set, a
// child's own columns stand in for those where they can.
func (s *statement) rows(n *node, f filter, join bool) string {
	if n.parent == nil || !join && n.direct(f) != nil {
		return "SELECT " + list(slices.Concat(readOf(n.own), n.cells)) + " FROM " + s.source(n, f) + n.orderBy
	}
	return "SELECT " + list(slices.Concat(aliases(readAlias, len(n.own)), n.cells)) + " FROM " + s.joined(n, f) + n.orderBy
}

// source returns the cheapest FROM and WHERE that find a table's rows.
func (s *statement) source(n *node, f filter) string {
	if n.parent == nil {
		return s.chosen(n, f, f.terms, "")
	}
	if terms := n.direct(f); terms != nil {
		return s.chosen(n, f, terms, enclose(n.table.Where))
	}
	return s.joined(n, f)
}

// chosen joins to a list of addresses where it can: the server need not look for repeats
// in it, as it does under IN. Without an index, it might read the table again for each.
func (s *statement) chosen(n *node, f filter, terms []Term, where string) string {
	if f.apart != nil && terms[0].indexed {
		if keys := s.unnest(terms, f.apart); keys != "" {
			return keys + " " + s.syntax.Join + " " + n.name + " ON " + terms[0].SQL + " = " + ListedKey + whereAll(where)
		}
	}
	return n.name + whereAll(f.condition(s, terms), where)
}

// joined lets the server join a table to its parent's rows. Each level has one real
// table, so that the user's unqualified names resolve. A row comes once for each
// spelling of its parent's columns, however many parents share that.
func (s *statement) joined(n *node, f filter) string {
	columns := aliased(valueAlias, sqlOf(n.theirs)) + ", " + aliased(readAlias, readOf(n.theirs))
	if repeats := n.parent.parent != nil || !n.uniqueParent; repeats {
		columns = "DISTINCT " + columns
		if !exact(n.theirs) {
			columns += ", " + aliased(spellingAlias, each(n.theirs, func(t Term) string { return t.Spelling }))
		}
	}
	parents := "SELECT " + columns + " FROM " + s.source(n.parent, f)
	return joinTo(parents, s.syntax.Join, n.name, n.own) + whereAll(enclose(n.table.Where))
}
