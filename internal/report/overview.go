package report

import (
	"context"
	"slices"
	"time"
)

// overviewRecurring is how many recurring entities an overview lists.
const overviewRecurring = 5

// Overview is what a person needs first about one check.
type Overview struct {
	Summary
	// Counts and Page follow the filter. The rest is about the whole check.
	Counts     []Count     `json:"counts"`
	Resolution string      `json:"resolution"`
	Drift      []Period    `json:"drift"`
	Recurring  []Recurring `json:"recurring"`
	Page
}

// OverviewRequest says what an Overview holds.
type OverviewRequest struct {
	Filter
	Cursor     string
	Limit      int
	Resolution string
	From, To   time.Time
}

// Overview gathers the reports of one check.
func (r *Reports) Overview(ctx context.Context, q OverviewRequest) (o Overview, err error) {
	o.Resolution = q.Resolution
	if o.Page, err = r.Discrepancies(ctx, q.Filter, q.Cursor, q.Limit); err != nil {
		return o, err
	}
	if o.Summary, err = r.Summary(ctx, q.Check); err != nil {
		return o, err
	}
	if o.Counts, err = r.Counts(ctx, q.Check); err != nil {
		return o, err
	}
	o.Counts = slices.DeleteFunc(o.Counts, func(c Count) bool { return !q.admits(c) })
	if o.Drift, err = r.Drift(ctx, q.Check, q.Resolution, q.From, q.To); err != nil {
		return o, err
	}
	o.Recurring, err = r.Recurring(ctx, q.Check, overviewRecurring)
	return o, err
}
