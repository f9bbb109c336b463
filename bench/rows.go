package main

import (
	"context"
	"fmt"
	"time"

	"crosscheck/bench/internal/data"
	"crosscheck/bench/internal/measure"
	"crosscheck/examples/customers"
)

// The groups of rows.
const (
	core    = "core"
	quick   = "quick"
	large   = "large"
	latency = "latency"
	wide    = "wide"
	state   = "store"
)

const (
	roundTrip = 20 * time.Millisecond
	// quickRounds multiplies the runs of workloads that take milliseconds, and so vary more.
	quickRounds = 5
)

// row is a part of the table that can be run alone.
type row struct {
	group, name string
	sets        []*data.Set
	run         measurement
}

type measurement func(context.Context) ([]line, error)

// workload is one run of a check.
type workload struct {
	set    *data.Set
	window data.Window
	// key, if set, is the only one to check, and matches.
	key string
}

func (b *bench) rows() []row {
	base, huge := data.Customers(b.scaled(500_000)), data.Customers(b.scaled(5_000_000))
	// One customer in a hundred has no change time.
	clean, differing := data.Clean(b.scaled(101_000)), data.Differing(b.scaled(101_000))
	sweep, window := workload{set: base}, workload{set: base, window: data.Share(0.2)}
	future := customers.Start.Add(2 * customers.Span)
	empty := workload{set: base, window: data.Window{From: &future, To: new(future.Add(time.Hour))}}
	oneKey := workload{set: base, key: customers.ID(1)}

	usual, both := []*data.Set{base}, []*data.Set{base, huge}
	shape := func(name, title string, set *data.Set, limit float64) row {
		return row{wide, name, []*data.Set{set}, b.againstFloor(title, set, limit)}
	}
	return []row{
		{core, "sweep", usual, b.sweep(sweep)},
		{core, "window-100k", usual, b.window("window of 20%", window, 2, b.Runs)},
		{core, "window-5k", usual, b.window("window of 1%", workload{set: base, window: data.Share(0.01)}, 3, quickRounds*b.Runs)},
		{core, "all-differ", []*data.Set{clean, differing}, b.allDiffer(clean, differing)},
		{quick, "empty", usual, b.quick("empty window, CLI", b.again, empty, 150*time.Millisecond)},
		{quick, "key", usual, b.quick("one key, CLI", b.again, oneKey, 150*time.Millisecond)},
		{quick, "empty-rest", usual, b.quick("empty window, REST", b.rest, empty, 50*time.Millisecond)},
		{quick, "key-rest", usual, b.quick("one key, REST", b.rest, oneKey, 50*time.Millisecond)},
		{large, "sweep-5m", both, b.largeSweep(huge, base)},
		{large, "window-in-5m", both, b.largeWindow(huge, base)},
		{large, "far-sweep-5m", both, b.distant("sweep of the large set", workload{set: huge}, 1)},
		{latency, "far-sweep", usual, b.distant("sweep", sweep, b.Runs)},
		{latency, "far-window", usual, b.distant("window of 20%", window, b.Runs)},
		{latency, "far-key", usual, b.distantKey(oneKey)},
		shape("orders", "orders example", data.Orders(b.scaled(150_000)), 2),
		shape("columns", "100 columns", data.Columns(b.scaled(40_000)), 2),
		shape("sparse", "sparse integer keys", data.SparseKeys(b.scaled(400_000)), 2),
		shape("uuid", "UUID keys", data.UUIDKeys(b.scaled(400_000)), 2),
		shape("composite", "composite keys", data.CompositeKeys(b.scaled(600_000)), 2),
		shape("documents", "100 kB documents", data.Documents(b.scaled(1500)), 2),
		shape("children", measure.Count(b.scaled(100_000))+" children each", data.Children(b.scaled(100_000)), 2),
		shape("rounded", "rounded timestamps", data.Rounded(b.scaled(400_000)), 4),
		shape("tolerance", "a tolerance", data.Tolerance(b.scaled(400_000)), 4),
		{state, "chunks", nil, b.chunks},
		{state, "bytes", usual, b.storeBytes(sweep)},
	}
}

func (b *bench) sweep(w workload) measurement {
	return func(ctx context.Context) ([]line, error) {
		product, floor, spark := b.fresh(w), b.floor(w), b.sparkContender(w)
		if err := b.race(ctx, b.Runs, product, floor, spark); err != nil {
			return nil, err
		}
		lines := []line{timed(product, "sweep").atMost(1.35, timeRatio(product, floor), "floor"), memory(product), timed(floor, "- read floor")}
		return append(lines, sparkLines(spark, product, 2)...), nil
	}
}

func (b *bench) window(title string, w workload, sparkLimit float64, rounds int) measurement {
	return func(ctx context.Context) ([]line, error) {
		product, floor, spark := b.fresh(w), b.floor(w), b.sparkContender(w)
		if err := b.race(ctx, rounds, product, floor, spark); err != nil {
			return nil, err
		}
		lines := []line{timed(product, title).against(timeRatio(product, floor), "floor"), timed(floor, "- read floor")}
		return append(lines, sparkLines(spark, product, sparkLimit)...), nil
	}
}

func sparkLines(spark, product *contender, limit float64) []line {
	if spark == nil {
		return []line{{title: "- warm Spark", target: fmt.Sprintf("≥ %g", limit), verdict: "needs --spark"}}
	}
	return []line{timed(spark, "- warm Spark").atLeast(limit, timeRatio(spark, product), "crosscheck")}
}

func (b *bench) quick(title string, by func(workload) *contender, w workload, limit time.Duration) measurement {
	return func(ctx context.Context) ([]line, error) {
		if err := b.store.empty(ctx); err != nil {
			return nil, err
		}
		product := by(w)
		if err := b.race(ctx, quickRounds*b.Runs, product); err != nil {
			return nil, err
		}
		return []line{timed(product, title).within(limit)}, nil
	}
}

// pair races two contenders, and has their lines made.
func (b *bench) pair(rounds int, first, second *contender, lines func(first, second *contender) []line) measurement {
	return func(ctx context.Context) ([]line, error) {
		if err := b.race(ctx, rounds, first, second); err != nil {
			return nil, err
		}
		return lines(first, second), nil
	}
}

func (b *bench) allDiffer(clean, differing *data.Set) measurement {
	all := data.Share(1)
	return b.pair(b.Runs, b.fresh(workload{set: differing, window: all}), b.fresh(workload{set: clean, window: all}),
		func(differing, clean *contender) []line {
			return []line{
				timed(differing, "window in which all differ").atMost(3, timeRatio(differing, clean), "clean"),
				timed(clean, "- the same, clean"),
			}
		})
}

func (b *bench) largeSweep(huge, base *data.Set) measurement {
	return b.pair(b.Runs, b.fresh(workload{set: huge}), b.fresh(workload{set: base}), func(huge, base *contender) []line {
		perID := timeRatio(huge, base) * float64(base.median().ids) / float64(huge.median().ids)
		return []line{timed(huge, "sweep of the large set").atMost(1.2, perID, "time per id"), memory(huge), timed(base, "- of the usual set")}
	})
}

func (b *bench) largeWindow(huge, base *data.Set) measurement {
	inHuge, inBase := b.fresh(workload{set: huge, window: data.Share(0.0002)}), b.fresh(workload{set: base, window: data.Share(0.002)})
	return b.pair(quickRounds*b.Runs, inHuge, inBase, func(huge, base *contender) []line {
		return []line{timed(huge, "small window in the large set").atMost(1.5, timeRatio(huge, base), "usual"), timed(base, "- in the usual set")}
	})
}

func (b *bench) againstFloor(title string, set *data.Set, limit float64) measurement {
	return b.pair(b.Runs, b.fresh(workload{set: set}), b.floor(workload{set: set}), func(product, floor *contender) []line {
		return []line{timed(product, "sweep, "+title).atMost(limit, timeRatio(product, floor), "floor"), timed(floor, "- read floor")}
	})
}
