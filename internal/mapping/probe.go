package mapping

import (
	"time"

	"crosscheck/internal/config"
	"crosscheck/model"
)

// ParseJSON returns the raw value of a document as a map sees it, or Invalid. It points into text.
func ParseJSON(text []byte) model.Value {
	var w Walker
	return *w.json.parse(&w.arena, text)
}

// Probe returns what a map does to a stored scalar, for a field of this type on a side in UTC.
// Its results stay valid. It is not safe for concurrent use.
func Probe(t model.Type, c *config.Conversions) func(stored model.Value) model.Value {
	w, n := &Walker{}, &node{field: &model.Field{Type: t}, conversions: newConversions(c, time.UTC)}
	return func(stored model.Value) (mapped model.Value) {
		w.scalar(n, &stored, &mapped)
		return mapped
	}
}
