package mapping

import (
	"errors"
	"fmt"
	"slices"

	"crosscheck/compare"
	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// Patcher runs a map backwards: it changes a stored row until it maps to a given
// entity, and changes nothing else. After the last Learn it is safe for concurrent use.
type Patcher struct {
	*Mapper
	// Columns lists the root's columns that a patch may set.
	Columns []int

	fieldColumns []int
	comparers    map[*node]*compare.Comparer
	usual        examples
	learns       bool
}

// Patch is a row as it should be.
type Patch struct {
	// Row holds a value for each of the root's columns, and Columns lists those to write.
	Row     []model.Value
	Columns []int
	// Lossy is set if the row held a document that could not be read, and is dropped.
	Lossy bool
}

// Patcher returns the map's inverse, or names the entries that have none.
func (m *Mapper) Patcher() (*Patcher, config.Problems) {
	p := &Patcher{Mapper: m, comparers: map[*node]*compare.Comparer{}}
	var problems config.Problems
	for _, n := range m.root.fields {
		p.invert(n, n.field.Name, &problems)
	}
	p.Columns = slices.Concat(p.fieldColumns, m.Shape.Address)
	for _, s := range m.scopes {
		p.Columns = append(p.Columns, s.column)
	}
	slices.Sort(p.Columns)
	p.Columns = slices.Compact(p.Columns)
	return p, problems
}

func (p *Patcher) invert(n *node, name string, problems *config.Problems) {
	if why := p.noInverse(n); why != "" {
		problems.Add(n.at, "repair cannot write %s: %s", name, why)
		return
	}
	p.comparers[n] = compare.New(&model.Model{Fields: []*model.Field{n.field}}, nil)
	if n.column != noColumn {
		p.fieldColumns = append(p.fieldColumns, n.column)
		p.learns = p.learns || holdsJSON(&p.Shape.Root.Columns[n.column].Type) && (len(n.path) > 0 || n.field.Type != model.TypeText)
	}
	for _, field := range n.fields {
		p.invert(field, name+"."+field.field.Name, problems)
	}
	if n.of != nil {
		p.invert(n.of, name, problems)
	}
}

func (p *Patcher) noInverse(n *node) string {
	switch {
	case n.rows:
		return "it is read from joined rows, and repair writes one row for each entity"
	case n.column != noColumn && p.Shape.Root.Columns[n.column].SQL != "":
		return "a sql expression has no inverse"
	}
	first := map[string]string{}
	for _, from := range sortedKeys(n.values) {
		if to := n.values[from]; to != nil {
			if other, taken := first[*to]; taken {
				return fmt.Sprintf("values has no inverse, as %q and %q both become %q", other, from, *to)
			}
			first[*to] = from
		}
	}
	return ""
}

// patching is one call of Patch.
type patching struct {
	*Patcher
	walker *Walker
	Patch
	old *model.Value
	own *examples // Gathered from old when first needed.
	err error
}

// Patch returns the row that maps to source. old is the stored row, or nil. With
// insert, the row is put where the entity belongs. Fields named in held stay as they
// are. No error quotes a value.
func (p *Patcher) Patch(w *Walker, old []model.Value, source *model.Value, insert bool, held []string) (Patch, error) {
	if source.HoldsInvalid() {
		return Patch{}, errors.New("the source holds an invalid value")
	}
	w.Reset()
	s := patching{Patcher: p, walker: w, old: &model.Value{Kind: model.Object, Items: old}}
	s.Row = make([]model.Value, len(p.Shape.Root.Columns))
	if copy(s.Row, old); insert {
		s.place(source)
	}
	row := model.Value{Kind: model.Object, Items: s.Row}
	for i := len(p.model.Key); i < len(p.root.fields); i++ {
		if n := p.root.fields[i]; !slices.Contains(held, n.field.Name) {
			s.field(n, row, nil, &source.Items[i], old == nil)
		}
	}
	if s.err != nil {
		return Patch{}, s.err
	}
	if insert {
		s.Patch.Columns = p.Columns
	} else if slices.ContainsFunc(s.Patch.Columns, func(c int) bool { return slices.Contains(p.Shape.Address, c) }) {
		return Patch{}, errors.New("the patch would change the row's key")
	}
	return s.Patch, s.mapsBack(source, held)
}

// place gives a new row its address and its scope.
func (s *patching) place(source *model.Value) {
	addresses := s.Addresses(nil, source.Items)
	if len(addresses) == 0 {
		s.fail("the target's key columns cannot hold the entity's key, or a field that locates it is null")
		return
	}
	for i, column := range s.Shape.Address {
		s.Row[column] = addresses[0][i]
	}
	for _, scope := range s.scopes {
		switch {
		case slices.Contains(s.fieldColumns, scope.column):
		case len(scope.values) == 1:
			s.Row[scope.column] = scope.values[0]
		case scope.pinned || !slices.Contains(s.Shape.Address, scope.column):
			s.fail("scope allows several values of %s, and no field says which a new row gets", s.Shape.Root.Columns[scope.column].Name)
		}
	}
}

func (s *patching) mapsBack(source *model.Value, held []string) error {
	entity := s.walker.Map(&readers.Record{Row: model.Value{Kind: model.Object, Items: s.Row}})
	switch {
	case entity.State != Present:
		return errors.New("the patched row would be outside the target's scope")
	case entity.Value.Kind != model.Object:
		return errors.New("the patched row would be invalid")
	}
	for i, n := range s.root.fields {
		if !s.equal(n, &source.Items[i], &entity.Value.Items[i]) && !slices.Contains(held, n.field.Name) {
			return fmt.Errorf("%s would not read back equal to the source", n.field.Name)
		}
	}
	return nil
}

func (s *patching) fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

func (p *Patcher) equal(n *node, a, b *model.Value) bool {
	pair := []model.Value{*a, *b}
	return p.comparers[n].FieldEqual(0, &model.Value{Items: pair[:1]}, &model.Value{Items: pair[1:]})
}

// mapped returns what a node reads from v.
func (s *patching) mapped(n *node, v model.Value) (out model.Value) {
	clear(s.walker.parsed[:]) // It goes by address, and a patched value keeps its own.
	v = s.unquoted(v)
	s.walker.eval(n, &v, &out)
	return out
}

// field returns v, which is a row or a value of type t, changed so that n reads want
// from it. Inside a document t is nil, and v is JSON text, or null if it is absent.
// A fresh v gets its empty lists too, as its application would have written them.
func (s *patching) field(n *node, v model.Value, t *readers.Type, want *model.Value, fresh bool) model.Value {
	if have := s.mapped(n, v); s.equal(n, want, &have) && (!fresh || n.of == nil || len(n.split) > 0) {
		return v
	}
	if n.column == noColumn {
		return s.descend(n, n.path, v, t, want)
	}
	v.Items[n.column] = s.descend(n, n.path, v.Items[n.column], &s.Shape.Root.Columns[n.column].Type, want)
	if !slices.Contains(s.Patch.Columns, n.column) {
		s.Patch.Columns = append(s.Patch.Columns, n.column)
	}
	return v
}

// descend is field, for what is left of a node's path.
func (s *patching) descend(n *node, path []string, v model.Value, t *readers.Type, want *model.Value) model.Value {
	switch arrived := len(path) == 0; {
	case arrived && n.fields != nil:
		fresh := v.Kind == model.Null
		for i, field := range n.fields {
			v = s.field(field, v, t, fieldOf(want, i), fresh && want.Kind != model.Null)
		}
		return v
	case arrived && n.of == nil:
		return s.scalar(n, v, t, want)
	case arrived && len(n.split) > 0 && (t != nil || !startsWith(v, '[')):
		return s.joinParts(n, v, t, want)
	case t != nil && holdsJSON(t):
		return model.Value{Kind: t.Kind, B: s.descend(n, path, s.document(v), nil, want).B}
	case t == nil && startsWith(v, '"'): // A document inside a string.
		return jsonString(s.descend(n, path, s.document(s.unquoted(v)), nil, want).B)
	case !arrived:
		parts := s.open(v, t, containerFor(path[0], v, t))
		if part := parts.find(path[0]); part == nil {
			s.fail("%s has no place in the target", n.field.Name)
		} else {
			part.value = s.descend(n, path[1:], part.value, part.stored, want)
		}
		return parts.close()
	case n.field.Type == model.TypeList:
		return s.list(n, s.open(v, t, model.List), want.Items).close()
	default:
		return s.entries(n, s.open(v, t, model.Map), want.Items).close()
	}
}

func fieldOf(object *model.Value, i int) *model.Value {
	if object.Kind != model.Object {
		return &null
	}
	return &object.Items[i]
}
