package job

import (
	"context"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// Entities scans a check's source, and visits each entity as a JSON object, with its
// masked values hidden. It leaves out those that cannot be mapped, and counts them.
func (e *Engine) Entities(ctx context.Context, c *Checker, visit func(entity []byte) error) (invalid int, err error) {
	s, field := c.sides[model.Source], c.Check.Model.Entity()
	cost := &effort{reserve: e.Store.Reserve}
	var found entityBatch
	for parts := []readers.Part{nil}; len(parts) > 0; {
		var rest []readers.Part
		size, last := s.pace.size(scanSize), len(parts)-1
		// A read may fail midway and be tried again, so nothing is visited until it is whole.
		err := s.read(ctx, cost, size, singleTries, func(w *mapping.Walker) (stats readers.Stats, err error) {
			found = entityBatch{text: found.text[:0], ends: found.ends[:0]}
			rest, stats, err = s.reader.Scan(ctx, parts[last], size, func(r *readers.Record) { found.add(w.Map(r), field) })
			return stats, err
		})
		for i, start := 0, 0; err == nil && i < len(found.ends); i, start = i+1, found.ends[i] {
			err = visit(found.text[start:found.ends[i]:found.ends[i]])
		}
		if invalid += found.invalid; err != nil {
			return invalid, err
		}
		parts = append(parts[:last], rest...)
	}
	return invalid, nil
}

// entityBatch holds the entities of one read, as JSON.
type entityBatch struct {
	text    []byte
	ends    []int
	invalid int
}

func (b *entityBatch) add(e *mapping.Entity, field *model.Field) {
	switch {
	case e.State != mapping.Present:
	case e.Value.HoldsInvalid():
		b.invalid++
	default:
		b.text = e.Value.AppendJSON(b.text, field)
		b.ends = append(b.ends, len(b.text))
	}
}
