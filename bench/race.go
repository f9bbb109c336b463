package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crosscheck/bench/internal/measure"
	"crosscheck/internal/store"
)

// outcome is one run of a workload, whose answer was right.
type outcome struct {
	measure.Sample
	ids   int
	usage store.Usage
	// note is shown after the title.
	note string
}

type attempt func(context.Context) (outcome, error)

// contender is one way to do a workload.
type contender struct {
	// variants are all tried, and the fastest goes on.
	variants []attempt
	// warmFor repeats the warm-up until so much time has passed.
	warmFor time.Duration
	// prepare is called once. It returns the command to run by hand, if there is one.
	prepare func(context.Context) (command string, err error)

	outcomes []outcome
}

// errNotTimed ends a row whose commands were only to be printed.
var errNotTimed = errors.New("not timed")

// race warms up the contenders, and then times them in turn, so that the machine's moods touch all alike.
// It passes over those that are nil.
func (b *bench) race(ctx context.Context, rounds int, contenders ...*contender) error {
	contenders = slices.DeleteFunc(contenders, func(c *contender) bool { return c == nil })
	for _, c := range contenders {
		if err := b.warmUp(ctx, c); err != nil {
			return err
		}
	}
	if b.Commands {
		return errNotTimed
	}
	for range rounds {
		progress := ""
		for _, c := range contenders {
			fastest, err := c.round(ctx)
			if err != nil {
				return err
			}
			c.variants = []attempt{fastest}
			progress += fmt.Sprintf("%10s", measure.Duration(c.outcomes[len(c.outcomes)-1].Wall))
		}
		if rounds == b.Runs {
			b.logf("%s", progress)
		}
	}
	return nil
}

// warmUp only prepares a contender if its command is to be printed.
func (b *bench) warmUp(ctx context.Context, c *contender) error {
	command, err := c.prepare(ctx)
	if b.Commands && command != "" {
		fmt.Fprintln(b.out, command)
	}
	for began := time.Now(); err == nil && !b.Commands && (len(c.outcomes) == 0 || time.Since(began) < c.warmFor); {
		_, err = c.round(ctx)
	}
	c.outcomes = nil
	return err
}

// around has each of the contender's runs made by wrap.
func (c *contender) around(wrap func(context.Context, attempt) (outcome, error)) *contender {
	for i, variant := range c.variants {
		c.variants[i] = func(ctx context.Context) (outcome, error) { return wrap(ctx, variant) }
	}
	return c
}

// round runs every variant once, and records the fastest.
func (c *contender) round(ctx context.Context) (fastest attempt, err error) {
	var best outcome
	for _, variant := range c.variants {
		o, err := variant(ctx)
		if err != nil {
			return nil, err
		}
		if fastest == nil || o.Wall < best.Wall {
			fastest, best = variant, o
		}
	}
	c.outcomes = append(c.outcomes, best)
	return fastest, nil
}

// median returns the run with the middle time, and the highest peak memory of all.
func (c *contender) median() outcome {
	samples := make([]measure.Sample, len(c.outcomes))
	for i, o := range c.outcomes {
		samples[i] = o.Sample
	}
	middle := measure.Median(samples)
	median := c.outcomes[slices.IndexFunc(samples, func(s measure.Sample) bool { return s.Wall == middle.Wall })]
	median.Sample = middle
	return median
}
