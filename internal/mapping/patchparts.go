package mapping

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"crosscheck/model"
	"crosscheck/readers"
)

const (
	jsonSpace = " \t\r\n"
	// maxIndex is the largest step of a path that makes a list, rather than an object.
	maxIndex = 999
)

// patchParts is a list, map, UDT or JSON container, taken apart one level deep. What
// is not changed goes back together byte for byte.
type patchParts struct {
	kind   model.Kind
	stored *readers.Type // Nil in JSON.
	parts  []patchPart
	tail   []byte // JSON's white space before the closing bracket.
}

type patchPart struct {
	name       string
	key, value model.Value
	stored     *readers.Type
	// lead and trail are the JSON text between the value and its commas.
	lead, trail []byte
}

func startsWith(v model.Value, first byte) bool {
	return v.Kind == model.JSON && len(v.B) > 0 && v.B[0] == first
}

func jsonString(text []byte) model.Value {
	return model.Value{Kind: model.JSON, B: (&model.Value{Kind: model.Text, B: text}).AppendJSON(nil, nil)}
}

// unquoted returns a JSON string as a reader of its document would see it.
func (s *patching) unquoted(v model.Value) model.Value {
	if startsWith(v, '"') {
		return *s.walker.json.parse(&s.walker.arena, v.B)
	}
	return v
}

// document returns the JSON that a text or a blob holds, or null if it holds none.
func (s *patching) document(v model.Value) model.Value {
	text := bytes.Trim(v.B, jsonSpace)
	if len(text) == 0 {
		return null
	}
	if v.Kind == model.Invalid || s.walker.json.parse(&s.walker.arena, text).Kind == model.Invalid {
		s.Lossy = true
		return null
	}
	return model.Value{Kind: model.JSON, B: text}
}

// containerFor returns the kind of container that a path's step leads into.
func containerFor(step string, v model.Value, t *readers.Type) model.Kind {
	if t != nil {
		return t.Kind
	}
	if i, err := strconv.ParseUint(step, 10, 31); err == nil && (startsWith(v, '[') || !startsWith(v, '{') && i <= maxIndex) {
		return model.List
	}
	return model.Map
}

// open takes a container apart. Anything else in its place counts as empty, and is lost.
func (s *patching) open(v model.Value, t *readers.Type, kind model.Kind) *patchParts {
	c := &patchParts{kind: kind, stored: t}
	switch {
	case t == nil && startsWith(v, c.brackets()[0]):
		c.splitJSON(v.B)
	case v.Kind == model.List && kind == model.List:
		for _, item := range v.Items {
			c.add("").value = item
		}
	case v.Kind == model.Map && kind == model.Map:
		for pair := range slices.Chunk(v.Items, 2) {
			part := c.add(pair[0].String())
			part.key, part.value = pair[0], pair[1]
		}
	case v.Kind != model.Null && !startsWith(v, 'n'):
		s.Lossy = true
	}
	return c
}

func (c *patchParts) brackets() string {
	if c.kind == model.List {
		return "[]"
	}
	return "{}"
}

// splitJSON takes valid JSON.
func (c *patchParts) splitJSON(text []byte) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text))
	_, err := decoder.ReadToken()
	start := 1
	for err == nil && decoder.PeekKind() != jsontext.Kind(c.brackets()[1]) {
		var part patchPart
		if c.kind == model.Map {
			name, _ := decoder.ReadToken() // The next read repeats its error.
			part.name = name.String()
		}
		var raw jsontext.Value
		raw, err = decoder.ReadValue()
		end := int(decoder.InputOffset())
		next := len(text) - len(bytes.TrimLeft(text[end:], jsonSpace))
		part.lead, part.trail = text[start:end-len(raw)], text[end:next]
		part.value = model.Value{Kind: model.JSON, B: text[end-len(raw) : end]}
		if start = next + 1; start == len(text) {
			part.trail, c.tail = nil, part.trail
		}
		c.parts = append(c.parts, part)
	}
}

// add appends a null part. It is valid until the next call.
func (c *patchParts) add(name string) *patchPart {
	part := patchPart{name: name, key: model.TextOf(name)}
	switch t, position := c.stored, len(c.parts); {
	case t == nil:
		if position > 0 { // Indented like the one before.
			last := c.parts[position-1].lead
			part.lead = slices.Clip(last[:len(last)-len(bytes.TrimLeft(last, jsonSpace))])
		}
		if c.kind == model.Map {
			part.lead = append(part.key.AppendJSON(part.lead, nil), ':')
		}
	case t.Elem != nil:
		if part.stored = t.Elem; t.Key != nil {
			store(&part.key, t.Key, time.UTC) // A key that does not fit does not map back.
		}
	default:
		if c.kind == model.Map {
			position = slices.IndexFunc(t.Fields, func(f readers.Column) bool { return f.Name == name })
		}
		if 0 <= position && position < len(t.Fields) {
			part.stored = &t.Fields[position].Type
		}
	}
	c.parts = append(c.parts, part)
	return &c.parts[len(c.parts)-1]
}

// find returns the part that a step names, adding it if need be, or else nil.
func (c *patchParts) find(step string) *patchPart {
	if c.kind == model.Map {
		if i := slices.IndexFunc(c.parts, func(p patchPart) bool { return p.name == step }); i >= 0 {
			return &c.parts[i]
		}
		return c.add(step)
	}
	i, err := strconv.Atoi(step)
	if err != nil || i < 0 || i > len(c.parts)+maxIndex {
		return nil
	}
	for len(c.parts) <= i {
		c.add("")
	}
	return &c.parts[i]
}

// close puts the container together.
func (c *patchParts) close() model.Value {
	if c.stored == nil {
		return c.joinJSON()
	}
	v := model.Value{Kind: c.kind}
	for _, part := range c.parts {
		switch {
		case c.kind == model.List:
			v.Items = append(v.Items, part.value)
		case part.value.Kind != model.Null:
			v.Items = append(v.Items, part.key, part.value)
		}
	}
	return v
}

func (c *patchParts) joinJSON() model.Value {
	text := []byte{c.brackets()[0]}
	for i, part := range c.parts {
		if text = append(comma(text, i), part.lead...); part.value.Kind == model.Null {
			text = append(text, "null"...)
		}
		text = append(append(text, part.value.B...), part.trail...)
	}
	return model.Value{Kind: model.JSON, B: append(append(text, c.tail...), c.brackets()[1])}
}

func comma(dst []byte, i int) []byte {
	if i > 0 {
		return append(dst, ',')
	}
	return dst
}
