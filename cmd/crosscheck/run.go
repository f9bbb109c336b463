package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"crosscheck/internal/advise"
	"crosscheck/internal/render"
	"crosscheck/internal/report"
	"crosscheck/internal/store"
	"crosscheck/job"
)

// stopTimeout bounds the tidying up after a signal.
const stopTimeout = 15 * time.Second

// selection holds the flags that choose a run's ids.
type selection struct {
	Check  string   `arg:"" help:"The check's name in the config."`
	From   *string  `help:"Start of the window, inclusive: 2026-01-31T10:00:00Z, 2026-01-31, -2h. Without --from and --to, the run sweeps everything." placeholder:"TIME"`
	To     *string  `help:"End of the window, exclusive." placeholder:"TIME"`
	Key    []string `help:"Check this key; repeatable. A composite key is a JSON array." sep:"none" placeholder:"KEY"`
	Keys   *string  `help:"Check the keys in this file, one a line; - is standard input." placeholder:"FILE"`
	Sample *int     `help:"Check this many random ids, and estimate the drift rate." placeholder:"N"`
	Settle string   `help:"How long a difference must last to be reported; overrides the config." placeholder:"DURATION"`
	Resume *int64   `help:"Resume this run, with the window and plan that it started with." placeholder:"RUN"`
}

type runCommand struct {
	selection
	Strict bool `help:"For sign-off: also exit 1 on an empty selection, an id in flight, or any open discrepancy."`
}

func (c *runCommand) Run(ctx context.Context, a *app) error {
	request, err := c.request()
	if err != nil {
		return err
	}
	run, err := a.run(ctx, request, c.resume())
	if err != nil {
		return err
	}
	if err := a.print(run, func(w io.Writer) { render.Run(w, run) }); err != nil {
		return err
	}
	return c.verdict(ctx, a, run)
}

func (s *selection) request() (job.Request, error) {
	r := job.Request{Check: s.Check, Keys: s.Key, Settle: s.Settle, StartedBy: "cli"}
	// An empty bound is most likely an unset shell variable, and would widen the run to everything.
	for flag, bound := range map[string]struct{ given, into *string }{"--from": {s.From, &r.From}, "--to": {s.To, &r.To}} {
		if bound.given != nil {
			if *bound.into = *bound.given; strings.TrimSpace(*bound.given) == "" {
				return r, fmt.Errorf("%s is empty; leave it out for an open bound", flag)
			}
		}
	}
	if s.Sample != nil {
		if r.Sample = *s.Sample; r.Sample < 1 {
			return r, errors.New("--sample must be at least 1")
		}
	}
	if s.Resume != nil && (s.From != nil || s.To != nil || s.Key != nil || s.Keys != nil || s.Sample != nil || s.Settle != "") {
		return r, errors.New("--resume keeps the run's own window, keys, sample and settle time; leave those flags out")
	}
	if s.Resume != nil && *s.Resume < 1 {
		return r, errors.New("--resume takes the id of a run")
	}
	if s.Keys == nil {
		return r, nil
	}
	keys, err := readKeys(*s.Keys)
	r.Keys = append(keys, r.Keys...)
	return r, err
}

// resume returns the run to resume, or zero.
func (s *selection) resume() int64 {
	if s.Resume == nil {
		return 0
	}
	return *s.Resume
}

// readKeys reads one key a line. It never returns nil, which would ask for a sweep.
func readKeys(name string) (keys []string, err error) {
	if name == "" { // Most likely an unset shell variable.
		return nil, errors.New("--keys is empty; name a file, or leave it out to take every id")
	}
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil {
			return nil, fmt.Errorf("--keys: %w", err)
		}
		defer file.Close() //nolint:errcheck // Only read.
	}
	keys = []string{}
	lines := bufio.NewScanner(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
	for len(keys) <= job.MaxKeys && lines.Scan() {
		if strings.TrimSpace(lines.Text()) != "" {
			keys = append(keys, report.ParseKeyLine(lines.Text()))
		}
	}
	if err := lines.Err(); err != nil {
		return nil, fmt.Errorf("--keys: %w", err)
	}
	return keys, nil
}

// run starts, resumes or joins a run, and waits until it ends or a signal comes.
func (a *app) run(ctx context.Context, request job.Request, resume int64) (*store.Run, error) {
	databases, err := a.databases()
	if err != nil {
		return nil, err
	}
	if resume == 0 {
		check, err := request.Validate(a.cfg)
		if err != nil {
			return nil, err
		}
		databases.Connect(ctx, check)
		request.Prepared = func(checker *job.Checker) {
			warnings, _ := advise.Warnings(ctx, databases, checker, advise.Schemas) // Those take no query.
			render.Warnings(os.Stderr, warnings)
		}
	}
	engine, err := a.engine(ctx)
	if err != nil {
		return nil, err
	}
	var started *store.Run
	if resume == 0 {
		started, err = engine.Start(ctx, request)
	} else if started, err = engine.Store.Run(ctx, resume); err == nil {
		if err = request.Resumes(started); err == nil {
			started, err = engine.Resume(ctx, request.Check, resume)
		}
	}
	if err != nil {
		return nil, err
	}

	progress := render.NewProgress(os.Stderr, started)
	run, err := engine.Wait(ctx, started.ID, progress.Show)
	progress.Close()
	if ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
		defer cancel()
		run, err = engine.Interrupt(ctx, started.ID)
	} else {
		engine.Prune(ctx)
	}
	if err != nil {
		return nil, err
	}
	a.notify(ctx, run)
	if run.Resumed = started.Resumed; run.Repair != nil {
		run.Repair.OverCap = started.Repair.OverCap
	}
	return run, nil
}

func (c *runCommand) verdict(ctx context.Context, a *app, run *store.Run) error {
	switch counts := run.Counts; {
	case run.Status != store.Completed || counts.Unread > 0 || run.UnreadRanges > 0:
		return exitCode(exitTrouble)
	case counts.Drifted() > 0:
		return exitCode(exitDiffers)
	case !c.Strict:
		return nil
	case counts.Selected == 0:
		return notSignedOff("the run selected nothing")
	case counts.InFlight > 0:
		return notSignedOff("some ids kept changing")
	}
	open, err := a.state.HasOpen(ctx, run.Check)
	if open {
		return notSignedOff("other runs have left discrepancies open")
	}
	return err
}

func notSignedOff(why string) error {
	fmt.Fprintln(os.Stderr, "--strict: "+why)
	return exitCode(exitDiffers)
}
