package job

import (
	"context"
	"slices"
	"time"

	"crosscheck/internal/mapping"
	"crosscheck/model"
	"crosscheck/readers"
)

// looseSample is how many entities show a sweep which fields are loose, unless they have over looseRows or looseBytes.
const looseSample, looseRows, looseBytes = 48, 20_000, 1 << 20

// totalRows estimates the rows that an entity's lists are read from.
func totalRows(t *readers.Table) int64 {
	rows := t.Schema.Rows
	for _, child := range t.Children {
		if joined := child.Join; !child.Schema.Unique(joined[0].Column) {
			rows += totalRows(child)
		}
	}
	return rows
}

// mayBeLoose reports whether any values could be equal without being the same.
func (c *Checker) mayBeLoose() bool {
	return lenient(c.Check.Model.Entity()) || inexact(c.sides[model.Source].Shape.Root) || inexact(c.sides[model.Target].Shape.Root)
}

func lenient(f *model.Field) bool {
	return f.Type == model.TypeTimestamp || f.Type == model.TypeTime || f.Type == model.TypeFloat || f.Tolerance != "" ||
		f.Of != nil && lenient(f.Of) || slices.ContainsFunc(f.Fields, lenient)
}

// inexact reports whether a table has floats or padded text.
func inexact(t *readers.Table) bool {
	return slices.ContainsFunc(t.Columns, func(c *readers.Column) bool { return c.Type.Prec != 0 }) || slices.ContainsFunc(t.Children, inexact)
}

// findLoose reads some entities, and returns the fields in which the sides are equal
// without being the same: rounded times, say. Fingerprints must carry those by value,
// or every such entity would be read twice. What it misses only costs speed.
func (c *Checker) findLoose(ctx context.Context, e *effort) (loose []int) {
	const maxParts, timeLimit = 6, 5 * time.Second
	s := c.sides[model.Source]
	size := s.pace.size(min(looseSample, int(looseRows*(s.Shape.Root.Schema.Rows+1)/(totalRows(s.Shape.Root)+1))))
	if size == 0 || !c.mayBeLoose() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	b := newBatch()
	defer b.release()
	b.tries = 1

	seen, bytes := map[model.Key]bool{}, int64(0)
	parts := []readers.Part{nil}
	for n := 0; n < maxParts && len(parts) > 0 && len(b.readings) == 0; n++ {
		err := s.read(ctx, e, size, 1, func(w *mapping.Walker) (stats readers.Stats, err error) {
			parts, stats, err = s.reader.Scan(ctx, parts[len(parts)/2], size, func(record *readers.Record) {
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
	b.readings = b.readings[:min(len(b.readings), int(int64(len(b.readings))*looseBytes/(bytes+1))+1)]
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
