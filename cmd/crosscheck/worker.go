package main

import (
	"context"
	"sync"
	"time"

	"crosscheck/internal/store"
	"crosscheck/internal/webhook"
	"crosscheck/job"
)

// notifyTimeout bounds how long a webhook can keep a command from ending.
const notifyTimeout = 10 * time.Second

type workerCommand struct{}

func (workerCommand) Run(ctx context.Context, a *app) error {
	a.lasting = true
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}
	var background sync.WaitGroup
	defer background.Wait()
	if err := a.work(ctx, engine, &background); err != nil {
		return err
	}
	a.log.Info("waiting for runs", "worker", engine.Store.Worker)
	return nil
}

// work has the process work on runs, and send the webhook's messages, until ctx ends.
func (a *app) work(ctx context.Context, engine *job.Engine, background *sync.WaitGroup) error {
	if engine.Config.Webhook != nil {
		sender, err := webhook.Subscribe(ctx, engine.Config, engine.Store, nil, a.log)
		if err != nil {
			return err
		}
		background.Go(func() { sender.Run(ctx) })
	}
	background.Go(func() { engine.Work(ctx) })
	return nil
}

// notify tells the webhook about a run that has ended, for a command that is about to
// exit. A failure is only logged: the message stays in the store, and the run's result stands.
func (a *app) notify(ctx context.Context, run *store.Run) {
	if a.cfg.Webhook == nil {
		return
	}
	deadline := time.Now().Add(notifyTimeout)
	ctx, cancel := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer cancel()
	sender, err := webhook.Subscribe(ctx, a.cfg, a.state, run.FinishedAt, a.log)
	if err == nil {
		err = sender.Flush(ctx, run.ID, deadline)
	}
	if err != nil {
		a.log.Warn("the webhook's messages wait for the next run, serve or worker", "error", err)
	}
}
