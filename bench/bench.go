package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"crosscheck/bench/internal/data"
	"crosscheck/bench/internal/measure"
)

// bench is one invocation.
type bench struct {
	*options
	out, log io.Writer
	began    time.Time
	loader   *data.Loader
	store    *scratchStore
	spark    *sparkJob
	answers  map[string]data.Answer
	// cleanups end what the current row has opened.
	cleanups []func()
	// proxied says that printed commands need this process.
	proxied bool
}

func run(ctx context.Context, o *options, out, log io.Writer) error {
	if err := o.check(); err != nil {
		return err
	}
	b := &bench{options: o, out: out, log: log, began: time.Now(), answers: map[string]data.Answer{}}
	b.store = &scratchStore{server: o.Postgres, name: o.Prefix + "_store"}
	b.loader = &data.Loader{
		Servers: data.URLs{MySQL: o.MySQL, Cassandra: o.Cassandra, Store: b.store.url()},
		Prefix:  o.Prefix, Flush: b.flush, Logf: b.logf,
	}
	rows, err := b.choose(b.rows())
	switch {
	case err != nil:
		return err
	case o.List:
		for _, r := range rows {
			fmt.Fprintf(out, "%-8s %s\n", r.group, r.name)
		}
		return nil
	case o.Drop:
		return errors.Join(forEachSet(ctx, rows, b.loader.Drop), b.store.drop(ctx))
	}
	// Everything loads first, so that no load's aftermath falls into one row's timing.
	if err := forEachSet(ctx, rows, b.loader.Ensure); err != nil || o.LoadOnly {
		return err
	}
	if err := b.prepare(ctx); err != nil {
		return err
	}
	return b.measure(ctx, rows)
}

func (o *options) check() error {
	for _, server := range []string{o.MySQL, o.Cassandra, o.Postgres} {
		if u, err := url.Parse(server); err != nil || u.Port() == "" {
			return errors.New("each server needs a URL with a host and a port")
		}
	}
	switch {
	case o.Runs < 1:
		return errors.New("--runs must be at least 1")
	case !(o.Scale >= 0.001):
		return errors.New("--scale must be at least 0.001")
	case !regexp.MustCompile(`^[a-z][a-z0-9_]{0,23}$`).MatchString(o.Prefix):
		return errors.New("--prefix takes up to 24 small letters, digits and underscores, and starts with a letter")
	}
	return nil
}

func (b *bench) logf(format string, args ...any) {
	fmt.Fprintf(b.log, "%4.0fs  %s\n", time.Since(b.began).Seconds(), fmt.Sprintf(format, args...))
}

func (b *bench) choose(all []row) ([]row, error) {
	for _, name := range b.Only {
		if !slices.ContainsFunc(all, func(r row) bool { return r.name == name || r.group == name }) {
			return nil, fmt.Errorf("no row or group is named %q; --list names them", name)
		}
	}
	return slices.DeleteFunc(all, func(r row) bool {
		if r.group == large && b.Large {
			return false
		}
		if len(b.Only) == 0 {
			return r.group == large && !b.List
		}
		return !slices.Contains(b.Only, r.name) && !slices.Contains(b.Only, r.group)
	}), nil
}

func forEachSet(ctx context.Context, rows []row, do func(context.Context, *data.Set) error) error {
	done := map[string]bool{}
	for _, r := range rows {
		for _, set := range r.sets {
			if !done[set.Name] {
				if err := do(ctx, set); err != nil {
					return err
				}
			}
			done[set.Name] = true
		}
	}
	return nil
}

func (b *bench) flush(ctx context.Context, keyspace string) error {
	words := strings.Fields(b.Flush)
	if len(words) == 0 {
		return nil
	}
	if output, err := exec.CommandContext(ctx, words[0], append(words[1:], keyspace)...).CombinedOutput(); err != nil {
		return fmt.Errorf("--flush %q: %w\n%s", b.Flush, err, output)
	}
	return nil
}

func (b *bench) prepare(ctx context.Context) (err error) {
	if err := os.MkdirAll(b.Dir, 0o700); err != nil {
		return err
	}
	if b.Binary == "" {
		b.logf("building crosscheck")
		if b.Binary, err = measure.Build(ctx, b.Dir); err != nil {
			return err
		}
	}
	config, err := b.writeConfig("store", data.Clean(0), b.loader.URLs(data.Clean(0)))
	if err != nil {
		return err
	}
	return b.store.create(ctx, exec.CommandContext(ctx, b.Binary, "status", "--config", config))
}

// measure goes on after a row that fails, so that one fault does not cost the whole table.
func (b *bench) measure(ctx context.Context, rows []row) error {
	var failures []error
	var lines []line
	for _, r := range rows {
		if ctx.Err() != nil {
			break
		}
		b.logf("%s", r.name)
		more, err := r.run(ctx)
		for _, cleanup := range b.cleanups {
			cleanup()
		}
		if b.cleanups = nil; err != nil && !errors.Is(err, errNotTimed) {
			b.logf("FAILED: %v", err)
			failures = append(failures, fmt.Errorf("%s: %w", r.name, err))
			more = []line{{title: r.name, verdict: "FAILED"}}
		}
		lines = append(lines, more...)
	}
	if b.spark != nil {
		b.spark.close()
	}
	if !b.Commands {
		fmt.Fprintf(b.out, "%d cores, scale %g, median of %d, --settle 0s\n\n", runtime.NumCPU(), b.Scale, b.Runs)
		printLines(b.out, lines)
	} else if b.proxied {
		b.logf("the delay proxies stay open until Ctrl-C")
		<-ctx.Done()
		return errors.Join(failures...)
	}
	return errors.Join(append(failures, ctx.Err())...)
}

// scaled returns a size at this scale, but never too small to hold each kind of drift.
func (b *bench) scaled(size int) int { return max(20, int(float64(size)*b.Scale)) }
