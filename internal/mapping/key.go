package mapping

import (
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"crosscheck/model"
)

// appendKey appends the Key of a record. A stored key that does not map there and
// back is stray: no read by the mapped key would find its row.
func (w *Walker) appendKey(dst []byte, key, address []model.Value) (_ []byte, stray bool) {
	for i := range key {
		part := &w.address[i]
		if !spellable(&key[i], len(key) > 1) || !part.direct(&key[i]) && !holds(w.spellings(i, key), &address[i]) {
			return append(dst, model.StrayKey(w.side, address[:len(key)], address)...), true
		}
	}
	return model.AppendKey(dst, key), false
}

// spellable reports whether ParseKey can read a value's text back.
func spellable(v *model.Value, inJSON bool) bool {
	if v.Kind == model.Text {
		return !inJSON || utf8.Valid(v.B)
	}
	if v.Kind != model.Instant && v.Kind != model.Date {
		return true
	}
	year := v.UTC().Year()
	return 0 <= year && year <= 9999
}

// Key returns the Key of the record at an address, or nil if it is another scope's.
// It is valid until the Walker's next call.
func (w *Walker) Key(address []model.Value) []byte {
	w.Reset()
	key := w.arena.Values(len(w.model.Key))
	for i, part := range w.address {
		switch v := &address[i]; {
		case part.node == nil && !holds(part.fixed, v):
			return nil
		case i >= len(key):
		case v.Kind == model.Null || v.Kind == model.Invalid:
			key[i] = *v
		default:
			w.scalar(part.node, v, &key[i])
		}
	}
	w.entity.Key, _ = w.appendKey(w.entity.Key[:0], key, address)
	return w.entity.Key
}

// ParseKey returns the values of a key, given as results spell it or as people
// type it. A composite key is a JSON array, or its values with commas between.
func ParseKey(m *model.Model, text string, zone *time.Location) ([]model.Value, error) {
	parts := []string{text}
	if len(m.Key) > 1 {
		if parts = splitKey(text); len(parts) != len(m.Key) {
			names := make([]string, len(m.Key))
			for i, f := range m.Key {
				names[i] = f.Name
			}
			return nil, fmt.Errorf("key %q needs %d values, as a JSON array: [%s]", text, len(names), strings.Join(names, ", "))
		}
	}
	values := make([]model.Value, len(parts))
	for i, f := range m.Key {
		if f.Type != model.TypeText {
			parts[i] = strings.TrimSpace(parts[i])
		}
		var ok bool
		if values[i], ok = parse(f, parts[i], zone); !ok {
			return nil, fmt.Errorf("key %q: %s is not a valid %s", text, f.Name, f.Type)
		}
	}
	return values, nil
}

// keySplitters spares each key a decoder and an arena of its own: every read by key parses its keys.
var keySplitters = sync.Pool{New: func() any { return new(Walker) }}

func splitKey(text string) []string {
	w := keySplitters.Get().(*Walker)
	defer keySplitters.Put(w)
	w.Reset()
	list := w.json.parse(&w.arena, []byte(text))
	if list.Kind != model.List {
		return strings.Split(text, ",")
	}
	parts := make([]string, len(list.Items))
	for i, item := range list.Items {
		parts[i] = item.String()
	}
	return parts
}
