package model

import "slices"

// Type is a field's declared type, as the config spells it.
type Type string

// The types of the neutral model.
const (
	TypeText      Type = "text"
	TypeInt       Type = "int"
	TypeDecimal   Type = "decimal"
	TypeFloat     Type = "float"
	TypeBool      Type = "bool"
	TypeTimestamp Type = "timestamp"
	TypeDate      Type = "date"
	TypeTime      Type = "time"
	TypeUUID      Type = "uuid"
	TypeBytes     Type = "bytes"
	TypeJSON      Type = "json"
	TypeObject    Type = "object"
	TypeList      Type = "list"
	TypeMap       Type = "map"
)

// Types lists every Type.
var Types = []Type{
	TypeText, TypeInt, TypeDecimal, TypeFloat, TypeBool, TypeTimestamp, TypeDate, TypeTime,
	TypeUUID, TypeBytes, TypeJSON, TypeObject, TypeList, TypeMap,
}

// Scalar reports whether the type has no fields or elements.
func (t Type) Scalar() bool { return t != TypeObject && t != TypeList && t != TypeMap }

// Numeric reports whether the type holds numbers.
func (t Type) Numeric() bool { return t == TypeInt || t == TypeDecimal || t == TypeFloat }

// Temporal reports whether the type holds timestamps, dates or times of day.
func (t Type) Temporal() bool { return t == TypeTimestamp || t == TypeDate || t == TypeTime }

// Field is one named part of an entity, with the rules for comparing it.
type Field struct {
	Name string `json:"name,omitempty"` // Empty for Of.
	Type Type   `json:"type"`

	Fields []*Field `json:"fields,omitempty"` // An object's fields.
	Of     *Field   `json:"of,omitempty"`     // A list's or map's element; an object where the config gives `fields`.

	Match   []string `json:"match,omitempty"`   // Fields of Of that pair a list's elements.
	Ordered bool     `json:"ordered,omitempty"` // Position pairs a list's elements.

	Mask       bool   `json:"mask,omitempty"`      // Set on everything below a masked field, too.
	Tolerance  string `json:"tolerance,omitempty"` // A decimal numeral; in nanoseconds for temporal types.
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Trim       bool   `json:"trim,omitempty"`
}

// Index returns the position of an object's field, or -1.
func (f *Field) Index(name string) int {
	return slices.IndexFunc(f.Fields, func(g *Field) bool { return g.Name == name })
}

// Hides reports whether the field or anything below it is masked.
func (f *Field) Hides() bool {
	return f.Mask || f.Of != nil && f.Of.Hides() || slices.ContainsFunc(f.Fields, (*Field).Hides)
}

// Model describes an entity.
type Model struct {
	Key    []*Field `json:"key"`
	Fields []*Field `json:"fields"`
}

// Entity returns the object that a mapped entity is: the key's fields, then the others.
func (m *Model) Entity() *Field {
	return &Field{Type: TypeObject, Fields: slices.Concat(m.Key, m.Fields)}
}

// Paths returns the dotted name of every field that a discrepancy can name, and of
// those among them whose values are or hold masked ones.
func (m *Model) Paths() (all, masked []string) {
	var walk func(prefix string, fields []*Field)
	walk = func(prefix string, fields []*Field) {
		for _, f := range fields {
			name := prefix + f.Name
			if all = append(all, name); f.Hides() {
				masked = append(masked, name)
			}
			for f.Of != nil {
				f = f.Of
			}
			walk(name+".", f.Fields)
		}
	}
	walk("", m.Fields)
	return all, masked
}
