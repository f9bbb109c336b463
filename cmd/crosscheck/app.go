package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"

	"crosscheck/internal/config"
	"crosscheck/internal/privatepg"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// app opens what a command asks for, once, and closes it when the command ends.
type app struct {
	configFile string
	json       bool
	lasting    bool // Set by the commands that run until they are stopped.
	storeOnly  bool // Set by those that connect to nothing but the store.
	out        io.Writer
	log        *slog.Logger

	cfg     *config.Config
	dbs     *job.Databases
	state   *store.Store
	closers []func()
}

func newApp(configFile string, asJSON bool) *app {
	var handler slog.Handler = slog.NewTextHandler(os.Stderr, nil)
	if asJSON {
		handler = slog.NewJSONHandler(os.Stderr, nil)
	}
	return &app{configFile: configFile, json: asJSON, out: os.Stdout, log: slog.New(handler)}
}

func (a *app) close() {
	for _, closer := range slices.Backward(a.closers) {
		closer()
	}
}

func (a *app) config() (*config.Config, error) {
	if a.cfg == nil {
		load := config.Load
		if a.storeOnly {
			load = config.LoadForStore
		}
		cfg, err := load(a.configFile)
		if err != nil {
			return nil, err
		}
		a.cfg = cfg
	}
	return a.cfg, nil
}

func (a *app) databases() (*job.Databases, error) {
	cfg, err := a.config()
	if err == nil && a.dbs == nil {
		a.dbs = job.NewDatabases(cfg)
		a.dbs.OpenStore, a.dbs.Log = a.store, a.log
		a.closers = append(a.closers, a.dbs.Close)
	}
	return a.dbs, err
}

// records is store for a command that connects to nothing else.
func (a *app) records(ctx context.Context) (*store.Store, error) {
	a.storeOnly = true
	return a.store(ctx)
}

// store opens the config's store, or else the private Postgres beside the config.
func (a *app) store(ctx context.Context) (*store.Store, error) {
	cfg, err := a.config()
	if err != nil || a.state != nil {
		return a.state, err
	}
	url := cfg.Store.URL
	if url == "" {
		var release func() error
		if url, release, err = privatepg.Start(ctx, filepath.Join(filepath.Dir(a.configFile), ".crosscheck")); err != nil {
			return nil, err
		}
		a.closers = append(a.closers, func() {
			if err := release(); err != nil {
				a.log.Warn("cannot stop the private Postgres", "error", err)
			}
		})
	}
	open := store.OpenBriefly
	if a.lasting || slices.ContainsFunc(cfg.Checks, func(c *config.Check) bool { return c.Source.Feed != nil }) { // Feeds are read from the store.
		open = store.Open
	}
	if a.state, err = open(ctx, url); err != nil {
		return nil, err
	}
	a.closers = append(a.closers, a.state.Close)
	return a.state, nil
}

func (a *app) engine(ctx context.Context) (*job.Engine, error) {
	databases, err := a.databases()
	if err != nil {
		return nil, err
	}
	s, err := a.store(ctx)
	if err != nil {
		return nil, err
	}
	engine := job.New(databases, s, a.log)
	a.closers = append(a.closers, engine.Close)
	return engine, nil
}

// print writes a result: as JSON if that was asked for, and else as text writes it.
func (a *app) print(result any, text func(io.Writer)) error {
	if !a.json {
		text(a.out)
		return nil
	}
	return writeJSON(a.out, result)
}

func writeJSON(w io.Writer, v any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
}

// complain prints why a command could not do its work.
func complain(err error, asJSON bool) {
	message := err.Error()
	if errors.Is(err, context.Canceled) {
		message = job.Interrupted
	}
	if asJSON {
		_ = writeJSON(os.Stdout, map[string]string{"error": message}) // Stderr has it too.
	}
	if _, located := errors.AsType[config.Problems](err); !located {
		message = "crosscheck: " + message
	}
	fmt.Fprintln(os.Stderr, message)
}
