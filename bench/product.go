package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"crosscheck/bench/internal/data"
	"crosscheck/bench/internal/measure"
)

func (b *bench) configFile(name string) string { return filepath.Join(b.Dir, name+".yaml") }

func (b *bench) writeConfig(name string, set *data.Set, at data.URLs) (string, error) {
	file := b.configFile(name)
	return file, os.WriteFile(file, []byte(set.Config(at)), 0o600)
}

// arguments asks for a workload. Only settling is not the default, since its wait would be all that is timed.
func (w workload) arguments(config string) []string {
	args := []string{"run", w.set.Check, "--config", config, "--json", "--settle", "0s"}
	if w.window.From != nil {
		args = append(args, "--from", w.window.From.Format(time.RFC3339), "--to", w.window.To.Format(time.RFC3339))
	}
	if w.key != "" {
		args = append(args, "--key", w.key)
	}
	return args
}

// command runs a workload as a whole command, on the store as it is.
func (b *bench) command(w workload, configName string, at data.URLs) *contender {
	args := w.arguments(b.configFile(configName))
	return &contender{
		prepare: func(context.Context) (string, error) {
			_, err := b.writeConfig(configName, w.set, at)
			return b.Binary + " " + strings.Join(args, " "), err
		},
		variants: []attempt{func(ctx context.Context) (outcome, error) {
			result, err := measure.Run(exec.CommandContext(ctx, b.Binary, args...))
			if err != nil {
				return outcome{}, err
			}
			if want := exitCode(b.answer(w)); result.ExitCode != want {
				return outcome{}, fmt.Errorf("%v exited %d, not %d\n%s%s", args, result.ExitCode, want, result.Stderr, result.Stdout)
			}
			return b.verify(ctx, w, result.Sample, result.Stdout)
		}},
	}
}

func exitCode(a data.Answer) int { return min(1, len(a.Findings)) }

// again runs a workload on the store that its earlier runs left.
func (b *bench) again(w workload) *contender { return b.command(w, w.set.Name, b.loader.URLs(w.set)) }

// fresh runs a workload on an empty store each time, so that every run does the same work.
func (b *bench) fresh(w workload) *contender { return b.emptied(b.again(w)) }

func (b *bench) emptied(c *contender) *contender {
	return c.around(func(ctx context.Context, run attempt) (outcome, error) {
		if err := b.store.empty(ctx); err != nil {
			return outcome{}, err
		}
		return run(ctx)
	})
}
