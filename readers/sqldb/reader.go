package sqldb

import (
	"slices"
	"strings"

	"crosscheck/readers"
)

// reader is a shape, compiled. It implements readers.Reader and readers.Lister.
type reader struct {
	*store
	// nodes holds the root first, and every parent before its children.
	nodes     []*node
	root      *node
	address   []Term
	addressAt []int
	// deletedAt is the root's cell that is 1 where its Where fails, or -1.
	deletedAt int
	grouped   bool
	weight    weight
	spellings spellings
}

// node is one table of a shape.
type node struct {
	table    *readers.Table
	index    int
	name     string // Quoted.
	parent   *node
	children []*node
	// cells is what to select: the table's Columns, then what only the reader needs.
	cells   []string
	orderBy string
	// own[i] joins to theirs[i], a column of the parent, read in its cell linkAt[i].
	own, theirs []Term
	linkAt      []int
	// uniqueParent is set if no two rows of the parent table agree on theirs.
	uniqueParent bool
	// key orders the table's rows, to slice and page them. Unless it is unique, it
	// may repeat or hold nulls.
	key       []Term
	uniqueKey bool
	changed   Term
}

func newReader(s *store, shape *readers.Shape) *reader {
	r := &reader{store: s, addressAt: shape.Address, deletedAt: -1, grouped: shape.Grouped}
	r.root = r.addNode(shape.Root, nil)
	for _, i := range shape.Address {
		r.address = append(r.address, r.term(r.root, shape.Root.Columns[i]))
	}
	if !r.root.uniqueKey || r.grouped { // Slices of the address never cut a group.
		r.root.key, r.root.uniqueKey = r.address, false
	}
	if shape.Root.Where != "" {
		r.deletedAt = r.root.cell("CASE WHEN " + enclose(shape.Root.Where) + " THEN 0 ELSE 1 END")
	}
	return r
}

func (r *reader) addNode(table *readers.Table, parent *node) *node {
	n := &node{table: table, index: len(r.nodes), name: r.syntax.Table(table.Schema.Name), parent: parent}
	r.nodes = append(r.nodes, n)
	for _, column := range table.Columns {
		n.cells = append(n.cells, r.term(n, column).SQL)
	}
	for _, name := range uniqueKey(table.Schema) {
		n.key, n.uniqueKey = append(n.key, r.stored(n, name)), true
	}
	if table.Changed != nil {
		n.changed = r.term(n, table.Changed.Column)
	}
	if parent != nil {
		r.link(n)
		n.orderBy = r.ordering(n)
	}
	for _, child := range table.Children {
		n.children = append(n.children, r.addNode(child, n))
	}
	return n
}

func (r *reader) link(n *node) {
	var names []string
	for _, join := range n.table.Join {
		theirs := r.stored(n.parent, join.Parent)
		n.own, n.theirs = append(n.own, r.stored(n, join.Column)), append(n.theirs, theirs)
		n.linkAt = append(n.linkAt, n.parent.cell(theirs.Read))
		names = append(names, n.parent.table.Schema.Column(join.Parent).Name)
	}
	n.uniqueParent = n.parent.table.Schema.Unique(names...)
	if !n.uniqueKey {
		n.key = n.own
	}
}

// ordering breaks ties by the key, so that every read gives the same order.
func (r *reader) ordering(n *node) string {
	if len(n.table.OrderBy) == 0 {
		return ""
	}
	var terms []string
	for _, order := range n.table.OrderBy {
		term := r.stored(n, order.Column).SQL
		if order.Descending {
			term += " DESC"
		}
		terms = append(terms, term)
	}
	if n.uniqueKey {
		terms = append(terms, sqlOf(n.key)...)
	}
	return " ORDER BY " + strings.Join(terms, ", ")
}

func (r *reader) term(n *node, column *readers.Column) Term {
	if column.SQL == "" {
		return r.stored(n, column.Name)
	}
	term := r.dialect.Term(enclose(column.SQL), column.Type)
	term.Exact = false // An expression's collation is not always known.
	return term
}

func (r *reader) stored(n *node, name string) Term {
	column := n.table.Schema.Column(name)
	term := r.dialect.Term(n.name+"."+r.syntax.Column(column.Name), column.Type)
	term.indexed = n.table.Schema.Indexed(column.Name)
	return term
}

// uniqueKey returns the primary key, or else columns that could be it, or nil.
func uniqueKey(schema *readers.Schema) []string {
	if len(schema.PrimaryKey) > 0 {
		return schema.PrimaryKey
	}
	for _, index := range schema.Indexes {
		if index.Unique && index.NotNull {
			return index.Columns
		}
	}
	return nil
}

// cell returns the position of an expression in the select list, adding it if need be.
func (n *node) cell(sql string) int {
	if i := slices.Index(n.cells, sql); i >= 0 {
		return i
	}
	n.cells = append(n.cells, sql)
	return len(n.cells) - 1
}

// joinsAlike reports whether each join column compares as its parent's does.
func (n *node) joinsAlike() bool {
	return slices.EqualFunc(n.own, n.theirs, func(a, b Term) bool { return a.Class == b.Class })
}

// joinsExactly reports whether a row always spells its join columns as its parent does.
func (n *node) joinsExactly() bool { return n.joinsAlike() && exact(n.own) }

// copies returns the join columns in which a child of the root repeats the given
// terms of the root, or nil unless it repeats them all.
func (n *node) copies(terms []Term) []Term {
	if n.parent == nil || n.parent.parent != nil {
		return nil
	}
	var copies []Term
	for _, term := range terms {
		i := slices.IndexFunc(n.theirs, func(t Term) bool { return t.SQL == term.SQL })
		if i < 0 || n.own[i].Type.Kind != term.Type.Kind {
			return nil
		}
		copies = append(copies, n.own[i])
	}
	return copies
}

// direct returns the columns by which a filter can find the table's rows with no
// join, or nil. A row then belongs to the parent that is spelled as it is. Were
// both k1 and K1 parents, it would belong to both: hence the need for uniqueness.
func (n *node) direct(f filter) []Term {
	if !n.joinsAlike() || !n.uniqueParent && !exact(n.own) {
		return nil
	}
	return n.copies(f.terms)
}

func exact(terms []Term) bool {
	return !slices.ContainsFunc(terms, func(t Term) bool { return !t.Exact })
}
