package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"crosscheck/internal/render"
	"crosscheck/internal/report"
	"crosscheck/internal/when"
)

// findingFlags choose among a check's discrepancies.
type findingFlags struct {
	Kind      string `help:"Only this kind: different, missing, extra or invalid." placeholder:"KIND"`
	Field     string `help:"Only this field, and those below it." placeholder:"FIELD"`
	Key       string `help:"Only this entity." placeholder:"KEY"`
	KeyPrefix string `help:"Only keys that start with this." placeholder:"TEXT"`
	RunID     int64  `help:"Only what this run opened, or was the last to see." name:"run" placeholder:"RUN"`
	State     string `help:"open, resolved or all." enum:"open,resolved,all" default:"open"`
}

// open returns the store's reports, and the filter that the flags stand for.
func (f findingFlags) open(ctx context.Context, a *app, name string) (*report.Reports, report.Filter, error) {
	filter := report.Filter{Check: name, Kind: f.Kind, Field: f.Field, Key: f.Key, KeyPrefix: f.KeyPrefix, Run: f.RunID, State: report.State(f.State)}
	if err := filter.Validate(); err != nil {
		return nil, filter, err
	}
	s, err := a.records(ctx)
	if err != nil {
		return nil, filter, err
	}
	reports := report.New(s)
	check, unknown := a.cfg.Check(name)
	if unknown == nil {
		filter, err = reports.Resolve(ctx, check, filter)
		return reports, filter, err
	}
	// A check that has left the config can still be on record.
	if recorded, err := reports.Recorded(ctx, report.Filter{Check: name}); recorded || err != nil {
		return reports, filter, err
	}
	return nil, filter, unknown
}

type reportCommand struct {
	Check string `arg:"" optional:"" help:"A check's name. Without it, a line for each check."`
	findingFlags
	Limit      int    `help:"List this many discrepancies, up to 1000." default:"20"`
	Cursor     string `help:"List those after this next_cursor, from --json." placeholder:"CURSOR"`
	Resolution string `help:"The periods of the drift table: minute, hour, day, week, month or year." enum:"minute,hour,day,week,month,year" default:"hour"`
	From       string `help:"Start of the drift table; by default, 12 periods before its end." placeholder:"TIME"`
	To         string `help:"End of the drift table; by default, now." placeholder:"TIME"`
}

func (c *reportCommand) Run(ctx context.Context, a *app) error {
	if c.Check == "" {
		return c.summaries(ctx, a)
	}
	request := report.OverviewRequest{Cursor: c.Cursor, Limit: c.Limit, Resolution: c.Resolution}
	reports, filter, err := c.open(ctx, a, c.Check)
	if err != nil {
		return err
	}
	request.Filter = filter
	if request.From, request.To, err = c.span(time.Now().UTC()); err != nil {
		return err
	}
	overview, err := reports.Overview(ctx, request)
	if err != nil {
		return err
	}
	return a.print(overview, func(w io.Writer) { render.Overview(w, overview, filter) })
}

func (c *reportCommand) summaries(ctx context.Context, a *app) error {
	if c.findingFlags != (findingFlags{State: string(report.Open)}) || c.From+c.To+c.Cursor != "" {
		return errors.New("those flags need a check: crosscheck report CHECK")
	}
	s, err := a.records(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, check := range a.cfg.Checks {
		names = append(names, check.Name)
	}
	summaries, err := report.New(s).Summaries(ctx, names...)
	if err != nil {
		return err
	}
	return a.print(summaries, func(w io.Writer) { render.Summaries(w, summaries) })
}

// span returns the bounds of the drift table. A zero end is the store's own now.
func (c *reportCommand) span(now time.Time) (from, to time.Time, err error) {
	end := now
	if c.To != "" {
		if to, err = when.Parse(c.To, now, time.UTC); err != nil {
			return from, to, fmt.Errorf("--to: %w", err)
		}
		end = to
	}
	if c.From != "" {
		if from, err = when.Parse(c.From, now, time.UTC); err != nil {
			err = fmt.Errorf("--from: %w", err)
		}
		return from, to, err
	}
	const back = -11
	return map[string]time.Time{
		"minute": end.Add(back * time.Minute), "hour": end.Add(back * time.Hour), "day": end.AddDate(0, 0, back),
		"week": end.AddDate(0, 0, 7*back), "month": end.AddDate(0, back, 1-end.Day()), "year": end.AddDate(back, 0, 0),
	}[c.Resolution], to, nil
}
