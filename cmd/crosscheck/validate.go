package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize/english"

	"crosscheck/internal/advise"
	"crosscheck/internal/config"
	"crosscheck/internal/render"
	"crosscheck/job"
)

type validateCommand struct {
	Check string `arg:"" optional:"" help:"Hold only this check against its databases."`
}

// validation is all that is wrong with a config.
type validation struct {
	problems config.Problems
	warnings []advise.Warning
}

func (c *validateCommand) Run(ctx context.Context, a *app) error {
	var v validation
	cfg, err := config.Load(a.configFile)
	if err != nil && !errors.As(err, &v.problems) {
		return err
	}
	var checks []*config.Check
	if cfg != nil {
		checks = cfg.Checks
		// A check that is unsound is not among them, and its problems say why.
		if check, err := cfg.Check(c.Check); c.Check != "" && err != nil && len(v.problems) == 0 {
			return err
		} else if c.Check != "" {
			checks = slices.DeleteFunc(slices.Clone(checks), func(other *config.Check) bool { return other != check })
		}
		a.cfg = cfg
		databases, err := a.databases()
		if err != nil {
			return err
		}
		if len(v.problems) > 0 {
			databases.OpenStore = nil // The config's store may be among its problems.
			checks = slices.DeleteFunc(slices.Clone(checks), func(check *config.Check) bool { return check.Source.Feed != nil })
		}
		v.hold(ctx, cfg, databases, checks)
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err := a.print(v.result(), func(w io.Writer) { v.write(w, len(checks)) }); err != nil || len(v.problems) == 0 {
		return err
	}
	return exitCode(exitTrouble)
}

// hold holds checks against their databases. It reports a database that it cannot reach once, and goes on.
func (v *validation) hold(ctx context.Context, cfg *config.Config, databases *job.Databases, checks []*config.Check) {
	reached := map[string]bool{}
	reach := func(name string) bool {
		if _, tried := reached[name]; !tried && !databases.Connection(name).Staged() {
			_, err := databases.Store(ctx, name)
			if reached[name] = err == nil; err != nil {
				v.problems.Add(cfg.Connections[name].At, "%v", err)
			}
		}
		return reached[name] || databases.Connection(name).Staged()
	}
	for _, check := range checks {
		if source, target := reach(check.Source.Connection), reach(check.Target.Connection); !source || !target {
			continue
		}
		checker, err := databases.Prepare(ctx, check, nil)
		if err == nil {
			var warnings []advise.Warning
			warnings, err = advise.Warnings(ctx, databases, checker, advise.Samples)
			v.warnings = append(v.warnings, warnings...)
		}
		if problems, located := errors.AsType[config.Problems](err); located {
			v.problems = append(v.problems, problems...)
		} else if err != nil {
			v.problems.Add(check.At, "%v", err)
		}
	}
	slices.SortStableFunc(v.problems, func(a, b config.Problem) int { return cmp.Compare(a.At.Line, b.At.Line) })
}

type remark struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

func remarks(warnings []advise.Warning) []remark {
	list := []remark{}
	for _, w := range warnings {
		list = append(list, remark{w.At.File, w.At.Line, w.At.Column, w.Message, w.Fix})
	}
	return list
}

func (v *validation) result() any {
	var problems []advise.Warning
	for _, p := range v.problems {
		problems = append(problems, advise.Warning{Problem: p})
	}
	return map[string]any{"valid": len(problems) == 0, "problems": remarks(problems), "warnings": remarks(v.warnings)}
}

func (v *validation) write(w io.Writer, checks int) {
	for _, p := range v.problems {
		fmt.Fprintln(w, render.Plain(p.Error()))
	}
	render.Warnings(w, v.warnings)
	warnings := english.Plural(len(v.warnings), "warning", "")
	if len(v.problems) > 0 {
		fmt.Fprintf(w, "%s, %s.\n", english.Plural(len(v.problems), "problem", ""), warnings)
	} else {
		fmt.Fprintf(w, "Valid: %s, %s.\n", english.Plural(checks, "check", ""), warnings)
	}
}
