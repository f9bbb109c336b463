package cassandra

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/gocql/gocql"

	"crosscheck/model"
)

// stored returns the bytes of a value to write, or nil for null. Unlike a key's, a
// decimal keeps its scale, so that a part that was only read goes back as it was.
func (c *codec) stored(v *model.Value) (_ cell, ok bool) {
	switch {
	case v.Kind == model.Null:
		return nil, true
	case !comparableKinds(v.Kind, c.kind):
		return nil, false
	case c.wire == gocql.TypeDecimal:
		d := v.Decimal()
		unscaled := d.Coeff.MathBigInt()
		if d.Negative {
			unscaled.Neg(unscaled)
		}
		return appendScaled(nil, unscaled, -int(d.Exponent)), d.Form == apd.Finite
	case len(c.inner) == 0:
		return c.encodeContent(cell{}, v)
	case c.wire == gocql.TypeUDT || c.wire == gocql.TypeTuple:
		return c.storedFields(v)
	default:
		return c.storedElements(v.Items)
	}
}

// field returns a tuple's or a UDT's field, or null.
func (c *codec) field(v *model.Value, i int) *model.Value {
	if c.wire == gocql.TypeTuple && i < len(v.Items) {
		return &v.Items[i]
	}
	for pair := range slices.Chunk(v.Items, 2) {
		if c.wire == gocql.TypeUDT && bytes.Equal(pair[0].B, c.fields[i].B) {
			return &pair[1]
		}
	}
	return &model.Value{}
}

func (c *codec) storedFields(v *model.Value) (out cell, ok bool) {
	for i, inner := range c.inner {
		value, ok := inner.stored(c.field(v, i))
		switch {
		case !ok:
			return nil, false
		case value == nil:
			out = binary.BigEndian.AppendUint32(out, math.MaxUint32)
		default:
			out = appendCell(out, value)
		}
	}
	return out, c.wire == gocql.TypeUDT || len(v.Items) <= len(c.inner)
}

func (c *codec) storedElements(items []model.Value) (cell, bool) {
	entries := slices.Collect(slices.Chunk(items, len(c.inner)))
	keyed := c.wire == gocql.TypeSet || c.wire == gocql.TypeMap
	if keyed && c.inner[0].kind != model.UUID && len(c.inner[0].inner) == 0 {
		// Inside a frozen value the server keeps the order that it is given.
		slices.SortStableFunc(entries, func(a, b []model.Value) int { return model.Order(&a[0], &b[0]) })
	}
	var cells []cell
	seen := map[string]bool{}
	for _, entry := range entries {
		for i := range entry {
			value, ok := c.inner[i].stored(&entry[i])
			if !ok || value == nil || keyed && i == 0 && seen[string(value)] {
				return nil, false
			}
			if cells = append(cells, value); keyed && i == 0 {
				seen[string(value)] = true
			}
		}
	}
	if c.wire == wireVector {
		return slices.Concat(cells...), c.size > 0 && len(cells) == c.dimension
	}
	return collection(len(entries), cells), true
}

// collection spells a list, a set or a map of so many entries.
func collection(entries int, cells []cell) cell {
	out := cell(listOf(cells))
	binary.BigEndian.PutUint32(out, uint32(entries))
	return out
}

// elements takes a list apart.
func elements(list cell) (cells []cell) {
	in := input{rest: list}
	for n := in.int32(); n > 0 && !in.failed; n-- {
		cells = append(cells, in.cell())
	}
	return cells
}

// term returns the CQL for a value, and appends what it binds. The driver cannot bind
// a whole tuple.
func term(c *codec, value cell, args *[]any) string {
	switch {
	case value == nil:
		return "null"
	case c.wire != gocql.TypeTuple:
		*args = append(*args, bound(value))
		return "?"
	}
	in, terms := input{rest: value}, make([]string, len(c.inner))
	for i, field := range c.inner {
		terms[i] = term(field, in.cell(), args)
	}
	return "(" + strings.Join(terms, ", ") + ")"
}
