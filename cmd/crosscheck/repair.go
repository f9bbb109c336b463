package main

import (
	"context"
	"errors"
	"io"

	"crosscheck/internal/render"
	"crosscheck/internal/store"
	"crosscheck/job"
)

const (
	planSample = 10
	// maxListed bounds the refusals and failures that are printed. The store has them all.
	maxListed = 10_000
)

type repairCommand struct {
	Check      string   `arg:"" help:"The check's name in the config."`
	Apply      bool     `help:"Write to the target."`
	Delete     bool     `help:"Also delete extra rows, and replace documents that cannot be read."`
	MaxDeletes *int64   `help:"Let up to this many rows be deleted, or lose a value or an element. By default, the larger of 100 and 1% of the target." placeholder:"N"`
	Key        []string `help:"Repair only this key; repeatable. A composite key is a JSON array." sep:"none" placeholder:"KEY"`
	Keys       *string  `help:"Repair only the keys in this file, one a line; - is standard input." placeholder:"FILE"`
	Settle     string   `help:"How long a difference must last to be repaired; overrides the config." placeholder:"DURATION"`
	Resume     *int64   `help:"Resume this repair. Give --apply and --delete as it had them." placeholder:"RUN"`
}

// repairResult is a run, with what people need to see of its audit trail.
type repairResult struct {
	*store.Run
	Sample []store.Fix `json:"sample"`
	Left   []store.Fix `json:"left"`
}

func (c *repairCommand) Run(ctx context.Context, a *app) error {
	if c.Resume != nil && c.MaxDeletes != nil {
		return errors.New("--resume keeps the run's own cap; leave out --max-deletes")
	}
	chosen := selection{Check: c.Check, Key: c.Key, Keys: c.Keys, Settle: c.Settle, Resume: c.Resume}
	request, err := chosen.request()
	if err != nil {
		return err
	}
	request.Repair = &job.Repair{RepairOrder: store.RepairOrder{Apply: c.Apply, Delete: c.Delete}, MaxDeletes: c.MaxDeletes}
	run, err := a.run(ctx, request, chosen.resume())
	if err != nil {
		return err
	}
	result := repairResult{Run: run, Sample: []store.Fix{}, Left: []store.Fix{}}
	if ctx.Err() == nil {
		if err := result.load(ctx, a.state); err != nil {
			return err
		}
	}
	err = a.print(result, func(w io.Writer) {
		render.Fixes(w, run, result.Sample, result.Left, len(result.Left) == maxListed)
		render.Run(w, run)
	})
	switch {
	case err != nil:
		return err
	case run.Status != store.Completed || run.Counts.Unread > 0:
		return exitCode(exitTrouble)
	case run.Repair.Left() > 0 || run.Counts.InFlight > 0:
		return exitCode(exitDiffers)
	default:
		return nil
	}
}

func (r *repairResult) load(ctx context.Context, s *store.Store) (err error) {
	if r.Sample, err = s.Fixes(ctx, r.ID, planSample, store.FixPlanned, store.FixRepaired); err == nil && r.Repair.Left() > 0 {
		r.Left, err = s.Fixes(ctx, r.ID, maxListed, store.FixRefused, store.FixNotRepaired)
	}
	return err
}
