package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"crosscheck/bench/internal/measure"
	"crosscheck/compare"
	"crosscheck/examples/customers"
	"crosscheck/internal/store"
	"crosscheck/model"
)

// These follow what package job does in a large sweep.
const (
	storeWorkers    = 4
	slotsPerLane    = 10
	idsPerScan      = 10_000
	bucketsPerScan  = 128
	markBytes       = compare.SumSize + 3
	advanceInterval = 200 * time.Millisecond
	chunksCheck     = "chunks"
)

// chunks measures how many chunks a second the store carries when doing them costs nothing.
func (b *bench) chunks(ctx context.Context) ([]line, error) {
	trivial, scans := b.scaled(5000), b.scaled(600)
	empty, full := b.chunkContender(trivial, store.Result{}), b.chunkContender(scans, scanResult())
	if err := b.race(ctx, b.Runs, empty, full); err != nil {
		return nil, err
	}
	rate := func(c *contender, chunks int, title string) line {
		l := timed(c, fmt.Sprintf("store, %s %s, %d workers", measure.Count(chunks), title, storeWorkers))
		l.figure = measure.Rate(chunks, l.Wall) + " chunks/s"
		return l
	}
	return []line{rate(empty, trivial, "empty chunks"), rate(full, scans, "scan commits")}, nil
}

// scanResult returns what a scan of one side commits.
func scanResult() store.Result {
	const each = idsPerScan / bucketsPerScan
	result := store.Result{Stored: each * bucketsPerScan}
	random := rand.NewChaCha8([32]byte{})
	for bucket := range bucketsPerScan {
		var keys strings.Builder
		for i := range each {
			keys.WriteString(customers.ID(i*bucketsPerScan+bucket) + model.KeySeparator)
		}
		pack := store.Pack{Buckets: bucketsPerScan, Bucket: bucket, IDs: each, Keys: []byte(keys.String()), Marks: make([]byte, each*markBytes)}
		_, _ = random.Read(pack.Marks)
		result.Packs = append(result.Packs, pack)
	}
	return result
}

func (b *bench) chunkContender(chunks int, result store.Result) *contender {
	return b.emptied(&contender{
		prepare: func(context.Context) (string, error) { return "", nil },
		variants: []attempt{func(ctx context.Context) (o outcome, err error) {
			var workers [storeWorkers]*store.Store
			for i := range workers {
				if workers[i], err = store.Open(ctx, b.store.url()); err != nil {
					return o, err
				}
				defer workers[i].Close()
			}
			run, _, err := workers[0].Start(ctx, chunkDraft(chunks))
			if err != nil {
				return o, err
			}
			o.ids = chunks * int(result.Stored)
			o.Sample, err = measure.Func(func() error {
				group, ctx := errgroup.WithContext(ctx)
				for _, worker := range workers {
					group.Go(func() error { return carry(ctx, worker, run, result) })
				}
				return group.Wait()
			})
			return o, errors.Join(err, allDone(ctx, workers[0], run, chunks))
		}},
	})
}

// chunkDraft deals the chunks into chains: each commit adds the next chunk, as a scan's does.
func chunkDraft(chunks int) *store.Draft {
	const chains = 2 * storeWorkers * store.Lanes * slotsPerLane
	d := &store.Draft{Check: chunksCheck, Mode: store.Sweep, Request: "all", Definition: "none", Plan: []byte("{}"), Buckets: bucketsPerScan}
	for chain := range min(chains, chunks) {
		d.Chunks = append(d.Chunks, link(chain, (chunks-chain-1)/chains))
	}
	return d
}

// link returns a chunk that so many more follow.
func link(lane, following int) store.Chunk {
	return store.Chunk{Kind: "link", Task: strconv.AppendInt(nil, int64(following), 10), Lane: lane % store.Lanes, Priority: 3}
}

// carry is a worker's loop, without the work.
func carry(ctx context.Context, s *store.Store, run int64, result store.Result) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	nudged := make(chan struct{}, 1)
	stopped, err := s.Consume(ctx, run, [store.Lanes]int{slotsPerLane, slotsPerLane}, func(ctx context.Context, _, chunk int64) error {
		if pending, err := commitLink(ctx, s, chunk, result); err != nil {
			stop(err)
		} else if pending == 0 {
			nudged <- struct{}{}
		}
		return nil
	})
	if err != nil {
		return err
	}
	defer func() { stop(nil); <-stopped }()
	for {
		outlook, err := s.Advance(ctx, run, func(stage store.Stage) store.Transition {
			return store.Transition{Step: store.StepCompare, Buckets: stage.Buckets}
		})
		if err != nil || outlook.Status != store.Running {
			return errors.Join(err, context.Cause(ctx))
		}
		select {
		case <-nudged:
		case <-time.After(advanceInterval):
		}
	}
}

func commitLink(ctx context.Context, s *store.Store, chunk int64, result store.Result) (pending int64, err error) {
	claim, err := s.Claim(ctx, chunk)
	if err != nil {
		return 0, err
	}
	if following, _ := strconv.Atoi(string(claim.Task)); following > 0 {
		result.Next = []store.Chunk{link(int(chunk), following-1)}
	}
	return s.Commit(ctx, chunksCheck, claim, &result)
}

func allDone(ctx context.Context, s *store.Store, id int64, chunks int) error {
	run, err := s.Run(ctx, id)
	if err == nil && (run.Status != store.Completed || run.Steps[0].ChunksDone != int64(chunks)) {
		err = fmt.Errorf("the run is %s, with %d of %d chunks done", run.Status, run.Steps[0].ChunksDone, chunks)
	}
	return err
}
