package mapping

import (
	"slices"
	"strings"
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
	"crosscheck/readers"
)

// addressPart computes one column of a record's address: from a field of the
// entity or, for a scope column in the primary key, from the scope.
type addressPart struct {
	*node
	stored *readers.Type
	index  int // Of the entity's field.
	fixed  []model.Value
}

// scope admits the rows whose column holds one of the values.
type scope struct {
	column int
	values []model.Value
	// pinned is set if the column is part of the address. Other scopes' rows then
	// have ids of their own, which may be spelled like ours.
	pinned bool
}

// addresses compiles the key, locate and scope into Shape.Address.
func (c *compiler) addresses(side *config.Side) {
	root := c.Shape.Root
	add := func(part addressPart, column int) {
		part.stored = &root.Columns[column].Type
		c.address, c.Shape.Address = append(c.address, part), append(c.Shape.Address, column)
	}
	for i, n := range c.root.fields[:len(c.model.Key)] {
		if n.rows || len(n.path) > 0 || slices.Contains(c.Shape.Address, n.column) {
			c.problems.Add(n.at, "key field %s must map to a whole column of %s, of its own", n.field.Name, root.Schema.Name)
			continue
		}
		add(addressPart{node: n, index: i}, n.column)
	}
	for _, l := range side.Locate {
		i := c.root.field.Index(l.From)
		switch column := c.column(root.Schema, l.Column, l.At); {
		case column == nil:
		case c.root.field.Fields[i].Mask:
			c.problems.Add(l.At, "%s is masked, so it cannot locate a row: places are stored and shown", l.From)
		default:
			n := &node{field: c.root.field.Fields[i], conversions: newConversions(&l.Conversions, c.zone(&l.Entry, c.Zone))}
			add(addressPart{node: n, index: i}, c.read(root, column, l.At))
			c.located = append(c.located, i)
		}
	}
	for _, declared := range side.Scope {
		if s, ok := c.scope(root, declared); ok {
			if c.scopes = append(c.scopes, s); s.pinned {
				add(addressPart{fixed: s.values}, s.column)
			}
		}
	}
}

func (c *compiler) scope(root *readers.Table, declared config.Scope) (scope, bool) {
	column := c.column(root.Schema, declared.Column, declared.At)
	if column == nil {
		return scope{}, false
	}
	s := scope{column: c.read(root, column, declared.At)}
	s.pinned = slices.Contains(root.Schema.PrimaryKey, column.Name) && !slices.Contains(c.Shape.Address, s.column)
	for _, text := range declared.Values {
		v := model.TextOf(text)
		if column.Type.Kind == model.Bytes && strings.HasPrefix(text, "0x") {
			v, _ = parse(&model.Field{Type: model.TypeBytes}, text, c.Zone)
		}
		if column.Type.Kind == model.Int && (text == "true" || text == "false") {
			v = model.BoolOf(text == "true")
		}
		if !store(&v, &column.Type, c.Zone) {
			c.problems.Add(declared.At, "scope: %s, of type %s, cannot hold %q", column.Name, column.Type.Name, text)
		}
		s.values = append(s.values, v)
	}
	return s, true
}

func (m *Mapper) state(row *model.Value) State {
	state := Present
	for _, s := range m.scopes {
		if !holds(s.values, &row.Items[s.column]) {
			if state = Outside; s.pinned {
				return Foreign
			}
		}
	}
	return state
}

// holds reports whether a stored value is one of the spellings.
func holds(spellings []model.Value, stored *model.Value) bool {
	if stored.Kind == model.Text && stored.Prec == model.Padded {
		stored = &model.Value{Kind: model.Text, B: []byte(strings.TrimRight(string(stored.B), " "))}
	}
	for i := range spellings {
		if model.Order(&spellings[i], stored) == 0 {
			return true
		}
	}
	return false
}

// Located returns the positions of the entity's fields that locate computes from.
func (m *Mapper) Located() []int { return m.located }

// Addresses appends the addresses at which an entity belongs. fields are its
// fields, of which those past the key are needed only where Located says so.
func (m *Mapper) Addresses(dst [][]model.Value, fields []model.Value) [][]model.Value {
	if len(m.address) == len(m.model.Key) && m.direct(fields) {
		return append(dst, fields[:len(m.address)])
	}
	addresses := [][]model.Value{nil}
	for i := range m.address {
		var longer [][]model.Value
		for _, spelling := range m.spellings(i, fields) {
			for _, address := range addresses {
				longer = append(longer, append(slices.Clip(address), spelling))
			}
		}
		addresses = longer
	}
	return append(dst, addresses...)
}

// Belongs reports whether address is one of an entity's Addresses.
func (m *Mapper) Belongs(fields, address []model.Value) bool {
	for i := range m.address {
		if usual := m.usual(i, fields); !holds(usual, &address[i]) && !holds(m.rounded(usual, i, fields), &address[i]) {
			return false
		}
	}
	return true
}

// direct reports whether the key is stored just as it is mapped.
func (m *Mapper) direct(key []model.Value) bool {
	for i := range m.model.Key {
		if !m.address[i].direct(&key[i]) {
			return false
		}
	}
	return true
}

func (p *addressPart) direct(v *model.Value) bool { return v.Kind == p.stored.Kind && p.plain() }

// spellings returns the values that the ith column of an entity's address may hold.
func (m *Mapper) spellings(i int, fields []model.Value) []model.Value {
	return m.rounded(m.usual(i, fields), i, fields)
}

func (m *Mapper) usual(i int, fields []model.Value) []model.Value {
	part := &m.address[i]
	if part.node == nil {
		return part.fixed
	}
	if part.index >= len(fields) || fields[part.index].Kind == model.Null || fields[part.index].Kind == model.Invalid {
		return nil
	}
	if v := &fields[part.index]; v.Kind != model.Instant && part.direct(v) {
		return fields[part.index : part.index+1]
	}
	return part.spell(fields[part.index], part.stored)
}

// rounded adds the spellings by which a writer located the row, if that was a time that one of the stores has since rounded.
func (m *Mapper) rounded(spellings []model.Value, i int, fields []model.Value) []model.Value {
	part := &m.address[i]
	if part.node == nil || i < len(m.model.Key) || part.index >= len(fields) || fields[part.index].Kind != model.Instant {
		return spellings
	}
	v := &fields[part.index]
	t := v.UTC()
	others := []time.Time{t.Add(time.Duration(v.Alt) * time.Minute), t.Round(time.Millisecond)}
	if part.format != "" || part.stored.Kind == model.Date {
		others = append(others, t.Add(-model.Unit(v.Prec)/2))
	}
	for _, other := range others {
		if sameMinute := other.Unix()/60 == t.Unix()/60; other.Equal(t) || sameMinute && coarse(part) {
			continue
		}
		for _, spelling := range part.spell(model.InstantOf(other, v.Prec), part.stored) {
			if !holds(spellings, &spelling) {
				spellings = append(spellings, spelling)
			}
		}
	}
	return spellings
}

// coarse reports whether a column holds a bucket of whole minutes or more.
func coarse(p *addressPart) bool {
	return p.stored.Kind == model.Date || strings.Contains(p.format, "%") && !strings.ContainsAny(p.format, "STsf")
}

// Place spells an address for people, as the path of a misplaced row.
func (m *Mapper) Place(address []model.Value) string {
	parts := make([]string, len(address))
	for i, column := range m.Shape.Address {
		parts[i] = m.Shape.Root.Columns[column].Name + "=" + model.Storable(address[i].AppendText(nil), 200)
	}
	return "@" + strings.Join(parts, ",")
}
