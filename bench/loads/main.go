// Loads times the members, flights, films and customers examples against their targets, and verifies their results.
package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5"

	"crosscheck/bench/internal/measure"
	"crosscheck/internal/store"
)

const maxMemory = 300e6

type options struct {
	Examples  []string `arg:"" optional:"" enum:"members,flights,films,customers" help:"Any of ${enum}; by default all."`
	Size      float64  `default:"1" help:"The share of the full size: 1,500,000 members, 10,000,000 flight updates, 50,000 films and 200,000 customers."`
	Postgres  string   `default:"postgres://postgres@127.0.0.1:15432/postgres" help:"A server on which to create, and then drop, scratch databases."`
	MySQL     string   `name:"mysql" env:"CROSSCHECK_TEST_MYSQL" default:"mysql://root@127.0.0.1:13306" help:"The same, for the customers' source."`
	Cassandra string   `env:"CROSSCHECK_TEST_CASSANDRA" default:"cassandra://127.0.0.1:19042" help:"The same, for the customers' target."`
	Binary    string   `type:"existingfile" help:"Time this build, and not a fresh one."`
}

func main() {
	var o options
	command := kong.Parse(&o, kong.Name("loads"), kong.Description("Time the examples that load or repair a target."))
	if o.Size < 0.001 {
		command.Fatalf("--size must be at least 0.001")
	}
	command.FatalIfErrorf(o.run())
}

func (o options) run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	dir, err := os.MkdirTemp("", "crosscheck-loads-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if o.Binary == "" {
		if o.Binary, err = measure.Build(ctx, dir); err != nil {
			return err
		}
	}
	b := &bench{options: o, dir: dir}
	examples := map[string]func(context.Context) error{"members": b.members, "flights": b.flights, "films": b.films, "customers": b.customers}
	if len(o.Examples) == 0 {
		o.Examples = []string{"members", "flights", "films", "customers"}
	}
	for _, name := range o.Examples {
		b.example = name
		if err = b.inScratchDatabase(ctx, examples[name]); err != nil {
			err = fmt.Errorf("%s: %w", name, err)
			break
		}
	}
	measure.Table(os.Stdout, []string{"example", "step", "time", "a second", "CPU", "peak memory", "target", "met"}, b.rows)
	return err
}

// bench runs one example at a time, with its data and its store in one scratch database.
type bench struct {
	options
	dir, example, scratch, url string
	env                        []string
	rows                       [][]string
}

func (b *bench) scaled(full int) int { return int(float64(full) * b.Size) }

func (b *bench) inScratchDatabase(ctx context.Context, work func(context.Context) error) error {
	admin, err := pgx.Connect(ctx, b.Postgres)
	if err != nil {
		return err
	}
	cleanup := context.WithoutCancel(ctx)
	defer admin.Close(cleanup)
	b.scratch, b.env = "crosscheck_loads_"+strings.ToLower(rand.Text()[:8]), nil
	if b.url, err = b.scratchOn(b.Postgres); err != nil {
		return errors.New("--postgres must be a URL")
	}
	if _, err := admin.Exec(ctx, "CREATE DATABASE "+b.scratch); err != nil {
		return err
	}
	err = work(ctx)
	_, dropErr := admin.Exec(cleanup, "DROP DATABASE "+b.scratch+" WITH (FORCE)")
	return errors.Join(err, dropErr)
}

// setUp writes the config, loads the data, and makes the store, none of which is timed.
func (b *bench) setUp(ctx context.Context, config string, load func(context.Context, string) error) error {
	began := time.Now()
	if err := errors.Join(os.WriteFile(filepath.Join(b.dir, "crosscheck.yaml"), []byte(config), 0o600), load(ctx, b.url)); err != nil {
		return err
	}
	fmt.Fprintf(os.Stderr, "%s: loaded in %s\n", b.example, measure.Duration(time.Since(began)))
	_, err := b.command(ctx, 0, "status")
	return err
}

func (b *bench) command(ctx context.Context, code int, args ...string) (measure.Result, error) {
	cmd := exec.CommandContext(ctx, b.Binary, append(args, "--json")...)
	cmd.Dir = b.dir
	cmd.Env = append(append(os.Environ(), "CROSSCHECK_CONFIG=crosscheck.yaml", "CROSSCHECK_STORE="+b.url, "EXAMPLE_POSTGRES="+b.url), b.env...)
	result, err := measure.Run(cmd)
	if err == nil && result.ExitCode != code {
		err = fmt.Errorf("%s exited with %d: %.2000s%.2000s", args[0], result.ExitCode, result.Stderr, result.Stdout)
	}
	return result, err
}

// reconcile times a sweep that must find the given drift and the repair of it, and returns their sum.
func (b *bench) reconcile(ctx context.Context, check string, rows int, want drift) (total measure.Sample, err error) {
	sweep, err := b.command(ctx, 1, "run", check, "--settle", "0s")
	if err != nil {
		return total, err
	}
	var run store.Run
	if err := json.Unmarshal(sweep.Stdout, &run); err != nil {
		return total, err
	}
	if c := run.Counts; (drift{int(c.Selected), int(c.Missing), int(c.Different)}) != want || c.Match+c.Missing+c.Different != c.Selected {
		return total, fmt.Errorf("the sweep counted %+v, not %+v", c, want)
	}
	b.record("run", sweep.Sample, rows, "", true)
	repair, err := b.command(ctx, 0, "repair", check, "--apply", "--settle", "0s")
	if err != nil {
		return total, err
	}
	b.record("repair --apply", repair.Sample, rows, "", true)
	return measure.Sample{Wall: sweep.Wall + repair.Wall, CPU: sweep.CPU + repair.CPU, PeakRSS: max(sweep.PeakRSS, repair.PeakRSS)}, nil
}

type drift struct{ selected, missing, different int }

// record adds a row to the results. Every step has the memory target, besides any of its own.
func (b *bench) record(step string, s measure.Sample, rows int, target string, met bool) {
	fmt.Fprintf(os.Stderr, "%s: %s took %s\n", b.example, step, measure.Duration(s.Wall))
	b.rows = append(b.rows, []string{
		b.example, step, measure.Duration(s.Wall), measure.Rate(rows, s.Wall), measure.Duration(s.CPU), measure.Megabytes(s.PeakRSS),
		strings.TrimPrefix(target+", under 300 MB", ", "), measure.Verdict(met && s.PeakRSS < maxMemory),
	})
}
