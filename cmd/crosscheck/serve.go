package main

import (
	"context"
	"os"
	"strings"
	"sync"

	"crosscheck/internal/server"
)

type serveCommand struct {
	Listen string `help:"The address to listen on. Any but loopback needs a token in CROSSCHECK_TOKEN." default:"127.0.0.1:8080" placeholder:"ADDR"`
}

func (c *serveCommand) Run(ctx context.Context, a *app) error {
	token := strings.TrimSpace(os.Getenv(server.TokenVariable))
	listener, err := server.Listen(ctx, c.Listen, token)
	if err != nil {
		return err
	}
	defer listener.Close()
	a.lasting = true
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}

	var background sync.WaitGroup
	defer background.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if err := a.work(ctx, engine, &background); err != nil {
		return err
	}
	background.Go(func() { engine.Schedule(ctx) })
	for _, check := range engine.Config.Checks {
		engine.Databases.Connect(ctx, check) // So that the first request need not.
	}
	a.log.Info("listening", "url", "http://"+listener.Addr().String(), "needs_token", token != "")
	return server.New(engine, token, a.log).Serve(ctx, listener)
}
