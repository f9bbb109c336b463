package sample

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"sync"
	"unicode/utf8"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// Node is a column, or a place inside one, with what the sample holds there.
type Node struct {
	Name string
	// Type is nil inside a JSON document.
	Type *readers.Type
	// Kind is the declared kind, or else the commonest. It is Null if neither is known,
	// and that of the document where text holds one.
	Kind model.Kind
	// Values holds, for each record, the values that are not null. Within a list there are several.
	Values [][]model.Value
	// Count is the number of Values.
	Count int

	fields map[string]*Node
	elem   *Node
	names  func() []string
}

// New returns the Node of some values. If most are JSON text, it holds their documents.
func New(name string, t *readers.Type, values [][]model.Value) *Node {
	n := &Node{Name: name, Type: t, Values: values, fields: map[string]*Node{}}
	n.names = sync.OnceValue(n.findNames)
	documents := Each(values, func(v model.Value) []model.Value { return []model.Value{Document(v)} })
	if 2*count(documents) > count(values) {
		n.Type, n.Values = nil, documents
	}
	if n.Count = count(n.Values); n.Type != nil {
		n.Kind = t.Kind
		return n
	}
	kinds := map[model.Kind]int{}
	for _, v := range slices.Concat(n.Values...) {
		if kinds[v.Kind]++; kinds[v.Kind] > kinds[n.Kind] {
			n.Kind = v.Kind
		}
	}
	return n
}

func count(records [][]model.Value) (n int) {
	for _, values := range records {
		n += len(values)
	}
	return n
}

// Document returns the JSON object or array that a text or blob holds. For any other value it is null or Invalid.
func Document(v model.Value) model.Value {
	text := bytes.TrimLeft(v.B, " \t\r\n")
	if v.Kind != model.Text && v.Kind != model.JSON && v.Kind != model.Bytes || len(text) == 0 || text[0] != '{' && text[0] != '[' {
		return model.Value{}
	}
	return mapping.ParseJSON(v.B)
}

// Field returns the Node one step down a path. It is the same Node at every call.
func (n *Node) Field(name string) *Node {
	var t *readers.Type
	if n.Type != nil {
		t = n.Type.Elem
		if declared := (&readers.Schema{Columns: n.Type.Fields}).Column(name); declared != nil {
			name, t = declared.Name, &declared.Type
		}
	}
	if n.fields[name] == nil {
		n.fields[name] = New(name, t, Each(n.Values, func(v model.Value) []model.Value { return step(v, name) }))
	}
	return n.fields[name]
}

func step(v model.Value, name string) []model.Value {
	if i, err := strconv.Atoi(name); err == nil && v.Kind == model.List && 0 <= i && i < len(v.Items) {
		return v.Items[i : i+1]
	}
	for i := 0; v.Kind == model.Map && i < len(v.Items); i += 2 {
		if v.Items[i].String() == name {
			return v.Items[i+1 : i+2]
		}
	}
	return nil
}

// Elem returns the Node of a list's elements, or of a map's values. It is the same Node at every call.
func (n *Node) Elem() *Node {
	if n.elem == nil {
		var t *readers.Type
		if n.Type != nil {
			t = n.Type.Elem
		}
		n.elem = New(n.Name, t, Each(n.Values, func(v model.Value) []model.Value {
			if v.Kind == model.Map {
				return everyOther(v, 1)
			}
			return v.Items
		}))
	}
	return n.elem
}

// Keys returns the Node of a map's keys.
func (n *Node) Keys() *Node {
	return New("key", nil, Each(n.Values, func(v model.Value) []model.Value { return everyOther(v, 0) }))
}

func everyOther(v model.Value, first int) (items []model.Value) {
	for i := first; v.Kind == model.Map && i < len(v.Items); i += 2 {
		items = append(items, v.Items[i])
	}
	return items
}

// Has reports whether any value has this field, if only as a null.
func (n *Node) Has(name string) bool {
	return slices.ContainsFunc(slices.Concat(n.Values...), func(v model.Value) bool { return step(v, name) != nil })
}

const maxFieldName = 64

var (
	fieldName = regexp.MustCompile(`^[\pL_$@][\pL\pN_ .$-]*$`)
	dataName  = regexp.MustCompile(`\d{4}|(\d\D+){3}\d`)
)

// Names returns the fields of a UDT, tuple or JSON object, in the order in which they came.
// It leaves out keys that look like data, such as ids and addresses, since callers print names.
func (n *Node) Names() []string { return n.names() }

func (n *Node) findNames() (names []string) {
	if n.Type != nil {
		for _, field := range n.Type.Fields {
			names = append(names, field.Name)
		}
		return names
	}
	seen, keys := map[string]bool{}, slices.Concat(n.Keys().Values...)
	for _, key := range keys {
		if name := key.String(); !seen[name] {
			if seen[name] = true; utf8.RuneCountInString(name) <= maxFieldName && fieldName.MatchString(name) && !dataName.MatchString(name) {
				names = append(names, name)
			}
		}
	}
	// Fields come again from one object to the next. Keys that mostly do not are a map's.
	const fewestKeys, fewestObjects = 3, 3
	if 2*len(names) < len(seen) || n.Count >= fewestObjects && len(seen) >= fewestKeys && 2*len(seen) > len(keys) {
		return nil
	}
	return names
}
