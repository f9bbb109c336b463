package job

import (
	"context"
	"math/rand/v2"
	"time"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// looseSample is how many entities show a sweep which fields are loose.
const looseSample = 100

// findLoose reads some entities, and returns the fields in which the sides are equal
// without being the same: rounded times, say. Fingerprints must carry those by value,
// or every such entity would be read twice. What it misses only costs speed.
func (c *Checker) findLoose(ctx context.Context, e *effort) (loose []int) {
	const maxParts, timeLimit = 6, 5 * time.Second
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	b := newBatch()
	defer b.release()
	b.tries = 1

	s, seen := c.sides[model.Source], map[model.Key]bool{}
	size, bytes := s.pace.size(looseSample), int64(0)
	parts := []readers.Part{nil}
	for n := 0; n < maxParts && len(parts) > 0 && len(b.readings) == 0; n++ {
		err := s.read(ctx, e, size, 1, func(w *mapping.Walker) (stats readers.Stats, err error) {
			parts, stats, err = s.reader.Scan(ctx, parts[rand.N(len(parts))], size, func(record *readers.Record) {
				if key := model.Key(w.Map(record).Key); len(b.readings) < size && !seen[key] {
					seen[key] = true
					b.add(key, nil)
				}
			})
			bytes = stats.Bytes
			return stats, err
		})
		if err != nil || bytes > 8*batchBytes {
			return nil
		}
	}
	if c.read(ctx, e, b) != nil {
		return nil
	}
	for _, r := range b.readings {
		if source, target := r.rows[model.Source], r.rows[model.Target]; len(source) == 1 && len(target) == 1 &&
			c.Comparer.Equal(&source[0].value, &target[0].value) {
			loose = c.Comparer.Loose(loose, &source[0].value, &target[0].value)
		}
	}
	return loose
}
