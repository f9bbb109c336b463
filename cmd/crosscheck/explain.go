package main

import (
	"context"
	"io"

	"crosscheck/internal/explain"
	"crosscheck/internal/render"
)

type explainCommand struct {
	Check string `arg:"" help:"The check's name in the config."`
	Key   string `arg:"" help:"The entity's key. A composite key is a JSON array."`
}

func (c *explainCommand) Run(ctx context.Context, a *app) error {
	databases, err := a.databases()
	if err != nil {
		return err
	}
	check, err := a.cfg.Check(c.Check)
	if err != nil {
		return err
	}
	databases.Connect(ctx, check)
	s, err := a.store(ctx)
	if err != nil {
		return err
	}
	view, err := explain.Read(ctx, databases, s, check, c.Key)
	if err != nil {
		return err
	}
	if err := a.print(view, func(w io.Writer) { render.Explanation(w, view) }); err != nil || len(view.Differences) == 0 {
		return err
	}
	return exitCode(exitDiffers)
}
