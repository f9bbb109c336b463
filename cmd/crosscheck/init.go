package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"crosscheck/internal/config"
	"crosscheck/internal/infer"
	"crosscheck/internal/render"
	"crosscheck/job"
)

const toStdout = "-"

type initCommand struct {
	Source      string `required:"" help:"The source, as mysql://USER@HOST/DATABASE. Its password may be in CROSSCHECK_SOURCE_PASSWORD." placeholder:"URL"`
	Target      string `required:"" help:"The target, as cassandra://HOST/KEYSPACE or postgres://USER@HOST/DATABASE. Its password may be in CROSSCHECK_TARGET_PASSWORD." placeholder:"URL"`
	SourceTable string `aliases:"table,root" help:"The source table that has a row for each entity." placeholder:"TABLE"`
	TargetTable string `help:"Pair only this table of the target." placeholder:"TABLE"`
	Name        string `aliases:"check" help:"The check's name, if there is one check."`
	Codes       bool   `help:"Translate columns with a few codes, such as P for paid. This writes those codes into the config."`
	CA          string `name:"ca" type:"existingfile" help:"A PEM file of the authorities to trust where TLS is on." placeholder:"FILE"`
	Output      string `short:"o" help:"Write here, and not to --config; - is standard output." placeholder:"FILE"`
	Force       bool   `help:"Replace the file if it exists."`
}

// initResult is what init did. It holds no password.
type initResult struct {
	File string `json:"file"`
	*infer.Draft
	Passwords []*infer.Connection `json:"passwords"`
	Config    string              `json:"config"`
}

func (c *initCommand) Run(ctx context.Context, a *app) error {
	file := cmp.Or(c.Output, a.configFile)
	if _, err := os.Lstat(file); err == nil && file != toStdout && !c.Force {
		return fmt.Errorf("%s exists; replace it with --force, or write elsewhere with --output", file)
	}
	cfg, source, target, err := infer.Connect(c.Source, c.Target, c.CA)
	if err != nil {
		return err
	}
	databases := job.NewDatabases(cfg)
	defer databases.Close()
	draft, err := c.pair(ctx, databases, source, target)
	if err != nil {
		return err
	}
	text, err := prove(ctx, databases, draft, source, target)
	if err != nil {
		return err
	}
	result := initResult{File: file, Draft: draft, Passwords: []*infer.Connection{}, Config: string(text)}
	for _, connection := range []*infer.Connection{source, target} {
		if connection.Variable != "" {
			result.Passwords = append(result.Passwords, connection)
		}
	}
	if file == toStdout {
		result.summarize(os.Stderr, "")
		return a.print(result, func(w io.Writer) { fmt.Fprint(w, result.Config) })
	}
	if err := c.save(file, text); err != nil {
		return err
	}
	flag := ""
	if file != cmp.Or(os.Getenv("CROSSCHECK_CONFIG"), "crosscheck.yaml") {
		flag = " --config '" + strings.ReplaceAll(file, "'", `'\''`) + "'"
	}
	return a.print(result, func(w io.Writer) { result.summarize(w, flag) })
}

func (c *initCommand) pair(ctx context.Context, databases *job.Databases, source, target *infer.Connection) (*infer.Draft, error) {
	from, err := databases.Store(ctx, source.Name)
	if err != nil {
		return nil, err
	}
	to, err := databases.Store(ctx, target.Name)
	if err != nil {
		return nil, err
	}
	draft, err := infer.Pair(ctx, from, to, infer.Options{SourceTable: c.SourceTable, TargetTable: c.TargetTable, Codes: c.Codes})
	switch {
	case err != nil || c.Name == "":
	case len(draft.Checks) > 1:
		err = fmt.Errorf("--name needs one check, and %d tables of the target were paired; choose one with --target-table", len(draft.Checks))
	case len(draft.Checks) == 1:
		draft.Checks[0].Name = c.Name
	}
	return draft, err
}

// prove returns a config whose every check loads and fits its databases. It drops any other.
func prove(ctx context.Context, databases *job.Databases, draft *infer.Draft, source, target *infer.Connection) ([]byte, error) {
	all := draft.Checks
	draft.Checks = nil
	for _, check := range all {
		cfg, err := config.Parse("", (&infer.Draft{Checks: []*infer.Check{check}}).Text(source, target))
		if err == nil {
			_, err = databases.Prepare(ctx, cfg.Checks[0], nil)
		}
		if problems, unsound := errors.AsType[config.Problems](err); unsound {
			draft.Skipped = append(draft.Skipped, check.TargetTable+": "+problems[0].Message)
		} else if err != nil {
			return nil, err
		} else {
			draft.Checks = append(draft.Checks, check)
		}
	}
	if len(draft.Checks) == 0 {
		lines := []string{"no check was written. If the tables' names differ, give both --source-table and --target-table."}
		for _, reason := range draft.Skipped {
			lines = append(lines, render.Plain(reason))
		}
		return nil, errors.New(strings.Join(lines, "\n  "))
	}
	return draft.Text(source, target), nil
}

// save never leaves half a config, nor replaces one that appeared in the meantime.
func (c *initCommand) save(file string, text []byte) error {
	_, err := os.Lstat(file)
	isNew := errors.Is(err, fs.ErrNotExist)
	if !isNew && !c.Force {
		return cmp.Or(err, fmt.Errorf("%s exists; replace it with --force", file))
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	if err := atomic.WriteFile(file, bytes.NewReader(text)); err != nil || !isNew {
		return err
	}
	return os.Chmod(file, 0o644) // It holds no secret, and a container's user must be able to read it.
}

func (r *initResult) summarize(w io.Writer, configFlag string) {
	say := func(format string, args ...any) { fmt.Fprintln(w, render.Plain(fmt.Sprintf(format, args...))) }
	list := func(title string, names []string) {
		if len(names) > 0 {
			say("  %s: %s", title, strings.Join(names, ", "))
		}
	}
	for _, check := range r.Checks {
		say("%s: %s against %s; fields compared: %d", check.Name, check.SourceTable, check.TargetTable, check.Fields)
		list("masked", check.Masked)
		list("not paired in the source", check.UnpairedSource)
		list("not paired in the target", check.UnpairedTarget)
		for _, doubt := range check.Doubts {
			say("  CHECK: %s", doubt)
		}
	}
	for _, reason := range r.Skipped {
		say("No check for %s", reason)
	}
	say("")
	if r.File != toStdout {
		say("Wrote %s.", r.File)
	}
	for _, p := range r.Passwords {
		say("The %s's password is not in the config, which reads it from %s.", p.Name, p.Variable)
	}
	say("Next:")
	for _, p := range r.Passwords {
		if p.Unset {
			say("  export %s='the password'", p.Variable)
		}
	}
	for _, check := range r.Checks {
		say("  crosscheck run %s%s", check.Name, configFlag)
	}
}
