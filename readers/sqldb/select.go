package sqldb

import "slices"

// filter chooses rows of the root table.
type filter struct {
	terms []Term
	// condition is given terms, or the columns in which a child repeats them.
	condition func(s *statement, terms []Term) string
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
		return n.name + whereAll(f.condition(s, f.terms))
	}
	if terms := n.direct(f); terms != nil {
		return n.name + whereAll(f.condition(s, terms), enclose(n.table.Where))
	}
	return s.joined(n, f)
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
