package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"crosscheck/bench/internal/floor"
	"crosscheck/bench/internal/measure"
	"crosscheck/examples/customers"
)

// sparkWarmUp is how long Spark repeats a workload before it is timed. Its JIT is slow to settle.
const sparkWarmUp = 20 * time.Second

func (b *bench) floor(w workload) *contender {
	set := w.set
	var f *floor.Floor
	c := &contender{prepare: func(ctx context.Context) (_ string, err error) {
		at := b.loader.URLs(set)
		if f, err = floor.Open(ctx, at.MySQL, at.Cassandra, set.Floor); err == nil {
			b.cleanups = append(b.cleanups, f.Close)
		}
		return "", err
	}}
	for _, tuning := range floor.Tunings {
		c.variants = append(c.variants, func(ctx context.Context) (o outcome, err error) {
			if o.ids, o.note = b.answer(w).Counts.Selected, tuning.Name; w.window.From != nil {
				o.Sample, err = measure.Func(func() error {
					ids, err := f.Window(ctx, *w.window.From, *w.window.To, tuning)
					if err == nil && ids != o.ids {
						err = fmt.Errorf("the floor listed %d ids, not %d", ids, o.ids)
					}
					return err
				})
				return o, err
			}
			o.usage.SourceQueries, o.usage.TargetQueries = f.Queries()
			o.Sample, err = measure.Func(func() error { return f.Scan(ctx, tuning) })
			return o, err
		})
	}
	return c
}

// sparkContender returns nil unless Spark is asked for. One process serves every row, all on the same data.
func (b *bench) sparkContender(w workload) *contender {
	if !b.Spark || b.Commands {
		return nil
	}
	c := &contender{warmFor: time.Duration(float64(sparkWarmUp) * min(1, b.Scale))}
	c.prepare = func(ctx context.Context) (_ string, err error) {
		if b.spark == nil {
			b.logf("starting Spark")
			b.spark, err = startSpark(ctx, b.loader.URLs(w.set), b.Dir)
		}
		return "", err
	}
	for _, variant := range b.SparkVariants {
		c.variants = append(c.variants, func(context.Context) (outcome, error) {
			want := b.answer(w)
			cost, found, err := b.spark.check(variant, w.window)
			if err != nil {
				return outcome{}, err
			}
			return outcome{Sample: cost, ids: want.Counts.Selected, note: variant}, sameFindings(found, asSparkFinds(want.Findings))
		})
	}
	return c
}

// asSparkFinds leaves out what the Spark job cannot tell: the field, and whether a document is invalid.
func asSparkFinds(findings []customers.Finding) []customers.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		if findings[i].Field = ""; findings[i].Kind == customers.Invalid {
			findings[i].Kind = customers.Different
		}
	}
	return findings
}
