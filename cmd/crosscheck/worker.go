package main

import "context"

type workerCommand struct{}

func (workerCommand) Run(ctx context.Context, a *app) error {
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}
	a.log.Info("waiting for runs", "worker", engine.Store.Worker)
	engine.Work(ctx)
	return nil
}
