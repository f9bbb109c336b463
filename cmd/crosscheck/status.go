package main

import (
	"context"
	"io"

	"crosscheck/internal/render"
	"crosscheck/internal/store"
)

type statusCommand struct {
	ID    *int64 `arg:"" optional:"" name:"run" help:"A run's id."`
	Check string `help:"List only this check's runs."`
	Limit uint16 `help:"List this many runs; 0 lists all." default:"20"`
}

func (c *statusCommand) Run(ctx context.Context, a *app) error {
	s, err := a.records(ctx)
	if err != nil {
		return err
	}
	if c.ID != nil {
		run, err := s.Run(ctx, *c.ID)
		if err != nil {
			return err
		}
		return a.print(run, func(w io.Writer) {
			render.Run(w, run)
			render.Usage(w, run)
		})
	}
	runs, err := s.Runs(ctx, store.RunFilter{Check: c.Check, Limit: int(c.Limit)})
	if err != nil {
		return err
	}
	if _, unknown := a.cfg.Check(c.Check); len(runs) == 0 && c.Check != "" && unknown != nil {
		return unknown
	}
	return a.print(runs, func(w io.Writer) { render.Runs(w, runs) })
}
