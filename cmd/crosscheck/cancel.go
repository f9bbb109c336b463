package main

import (
	"context"
	"fmt"
	"io"

	"crosscheck/internal/render"
	"crosscheck/internal/store"
	"crosscheck/job"
)

type cancelCommand struct {
	ID int64 `arg:"" name:"run" help:"A run's id."`
}

func (c *cancelCommand) Run(ctx context.Context, a *app) error {
	s, err := a.records(ctx)
	if err != nil {
		return err
	}
	run, err := job.Cancel(ctx, s, c.ID)
	if err != nil {
		return err
	}
	if run.Status != store.Cancelled {
		return fmt.Errorf("run %d has already %s", run.ID, run.Status)
	}
	return a.print(run, func(w io.Writer) { render.Run(w, run) })
}
