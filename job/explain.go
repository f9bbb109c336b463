package job

import (
	"context"
	"time"

	"crosscheck/compare"
	"crosscheck/internal/mapping"
	"crosscheck/model"
)

// Explanation is one read of one entity. It is not settled, and nothing of it is stored.
type Explanation struct {
	Key     model.Key
	Outcome Outcome
	// Records holds what each side has under the key. Their values are not masked.
	Records     [2][]Record
	Differences []compare.Difference
}

// Record is a stored record, as read and as mapped.
type Record struct {
	State mapping.State
	// Raw is a row of the side's Shape, and Mapped an entity of the model, or Invalid.
	Raw, Mapped model.Value
	// Place spells the record's address.
	Place string
}

// Explain reads one entity. places are from store.Places, and may be nil.
func (c *Checker) Explain(ctx context.Context, key model.Key, places [][]byte) (*Explanation, error) {
	b := newBatch() // Not released: the explanation keeps its memory.
	b.snapshot, b.keepRaw, b.tries = true, [2]bool{true, true}, 1
	b.add(key, places)
	if err := c.read(ctx, &effort{}, b); err != nil {
		return nil, err
	}
	r := &b.readings[0]
	o := c.judge(r, time.Now())
	x := &Explanation{Key: key, Outcome: o.outcome}
	for _, f := range o.findings {
		x.Differences = append(x.Differences, f.Difference)
	}
	for which, rows := range r.rows {
		for _, row := range rows {
			record := Record{State: row.state, Raw: row.raw, Mapped: row.value, Place: c.sides[which].Place(row.address)}
			x.Records[which] = append(x.Records[which], record)
		}
	}
	return x, nil
}
