package infer

import (
	"slices"
	"strings"

	"crosscheck/internal/config"
	"crosscheck/internal/sample"
	"crosscheck/model"
	"crosscheck/readers"
)

const maxDepth = 6

// leaf is a place that a map entry can name, on either side.
type leaf struct {
	*sample.Node
	path string
	// label is its name, after those of the objects or looked-up rows that it is in.
	label string

	// In the source: its table, and the lookups that lead there.
	table  *table
	via    []*table
	isKey  bool
	masked bool

	// In the target: the object that it is in and, if it stands for a partition's rows, their columns.
	within *leaf
	rows   []*leaf
	depth  int

	templates []string // Nil until they are looked for.
	cache     map[string][][]model.Value
}

// places returns the columns of the target, and the fields of the objects in them.
func places(columns []*sample.Node) (all []*leaf) {
	for _, n := range columns {
		all = append(all, (&leaf{Node: n, path: config.QuoteSegment(n.Name), label: n.Name}).flatten()...)
	}
	return all
}

func (l *leaf) flatten() []*leaf {
	all := []*leaf{l}
	if l.depth >= maxDepth {
		return all
	}
	for _, name := range l.Names() {
		inner := &leaf{Node: l.Field(name), path: config.QuoteSegment(name), label: name, within: l, depth: l.depth + 1}
		if l.path != "." {
			inner.path = l.path + "." + inner.path
			// A column that holds the whole document adds nothing to the names of its fields.
			if l.within != nil || l.Type != nil {
				inner.label = l.label + "_" + name
			}
		}
		all = append(all, inner.flatten()...)
	}
	return all
}

func (l *leaf) container() bool { return l.Kind == model.List || l.Kind == model.Map }

// repeats reports whether the place is a list or a map, and not an object.
func (l *leaf) repeats() bool { return l.container() && len(l.Names()) == 0 }

// elements returns the places within each element of a list or map.
func (l *leaf) elements() []*leaf {
	if l.rows != nil || l.depth >= maxDepth {
		return l.rows
	}
	return (&leaf{Node: l.Elem(), path: ".", label: l.Name, depth: l.depth + 1}).flatten()
}

func (l *leaf) inside(other *leaf) bool { return l != nil && (l == other || l.within.inside(other)) }

// resembles rates the name of a source column against that of a place in the target.
func (l *leaf) resembles(target *leaf, context []string) float64 {
	rating := alike(words(l.label), words(target.label), context)
	if own := alike(words(l.Name), words(target.Name), context); own >= strongName {
		rating = max(rating, likelyName) // address.city and city, but also audit.name and name.
	}
	// A looked-up name stands for its row: artist is artist.name.
	if len(l.via) > 0 && slices.Contains([]string{"name", "title", "label"}, strings.Join(without(words(l.Name), words(l.table.role)), "")) &&
		alike(words(l.table.role), words(target.label), nil) >= strongName {
		rating = max(rating, strongName)
	}
	return rating - 0.001*float64(len(l.via))*max(0, rating-strongName)
}

// members returns a column of the source as a list, if it may hold one: a SET, a JSON array or text with commas.
func (l *leaf) members() (elements *leaf, split string) {
	switch {
	case len(l.via) > 0:
		return nil, ""
	case l.Kind == model.List:
		return &leaf{Node: l.Elem(), path: l.path, label: l.label, table: l.table}, ""
	case l.Kind != model.Text || l.Type == nil:
		return nil, ""
	case l.Type.Separator == "":
		split = ","
	}
	parts := sample.Each(l.Values, func(v model.Value) (parts []model.Value) {
		for part := range strings.FieldsFuncSeq(string(v.B), func(r rune) bool { return r == ',' }) {
			parts = append(parts, model.TextOf(part))
		}
		return parts
	})
	return &leaf{Node: sample.New(l.Name, &readers.Type{Kind: model.Text}, parts), path: l.path, label: l.label, table: l.table}, split
}
