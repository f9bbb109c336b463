package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"crosscheck/bench/internal/data"
	"crosscheck/bench/internal/measure"
	"crosscheck/examples/customers"
	"crosscheck/internal/store"
)

// answer returns what the generator says of a workload. It is remembered, since that takes a pass over the data.
func (b *bench) answer(w workload) data.Answer {
	if w.key != "" {
		return data.Answer{Counts: customers.Counts{Selected: 1, Match: 1}}
	}
	name := fmt.Sprint(w.set.Name, w.window.From, w.window.To)
	if _, known := b.answers[name]; !known {
		b.answers[name] = w.set.Answer(w.window)
	}
	return b.answers[name]
}

// verify holds the run that crosscheck printed, and the discrepancies in the store, against the generator.
func (b *bench) verify(ctx context.Context, w workload, cost measure.Sample, printed []byte) (outcome, error) {
	var run struct {
		Status store.Status
		Counts customers.Counts
		Usage  store.Usage
	}
	want := b.answer(w)
	if err := json.Unmarshal(printed, &run); err != nil || run.Status != store.Completed {
		return outcome{}, fmt.Errorf("the run did not complete: %s", printed)
	}
	if run.Counts != want.Counts {
		return outcome{}, fmt.Errorf("the counts are %+v, not %+v", run.Counts, want.Counts)
	}
	var open []customers.Finding
	err := b.store.connected(ctx, func(conn *pgx.Conn) (err error) {
		rows, _ := conn.Query(ctx, `
			SELECT entity_key, kind, CASE WHEN $1 THEN path ELSE field END
			FROM crosscheck.discrepancy WHERE resolved_at IS NULL`, want.ByPath)
		open, err = pgx.CollectRows(rows, pgx.RowToStructByPos[customers.Finding])
		return err
	})
	if err != nil {
		return outcome{}, err
	}
	return outcome{Sample: cost, ids: run.Counts.Selected, usage: run.Usage}, sameFindings(open, want.Findings)
}

// sameFindings ignores order, and counts repeats.
func sameFindings(found, planted []customers.Finding) error {
	surplus := map[customers.Finding]int{}
	for _, f := range found {
		surplus[f]++
	}
	for _, f := range planted {
		surplus[f]--
	}
	var wrong []string
	for f, n := range surplus {
		if n > 0 {
			wrong = append(wrong, fmt.Sprint("not planted: ", f))
		} else if n < 0 {
			wrong = append(wrong, fmt.Sprint("not found: ", f))
		}
	}
	if slices.Sort(wrong); len(wrong) > 0 {
		return fmt.Errorf("%d wrong findings, such as %q", len(wrong), wrong[:min(len(wrong), 6)])
	}
	return nil
}
