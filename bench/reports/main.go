// Reports fills a scratch store with discrepancies and a year of runs, and times the SQL
// reports, the report and export commands, the list routes, and the writing of findings.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/jackc/pgx/v5"

	"crosscheck/bench/internal/measure"
	"crosscheck/internal/store"
)

// The targets.
const (
	maxLatency      = 200 * time.Millisecond
	minExportRate   = 200_000
	maxExportMemory = 100e6
)

type bench struct {
	Postgres string `help:"The server on which to make the scratch database." env:"CROSSCHECK_TEST_POSTGRES" default:"postgres://postgres@127.0.0.1:15432/postgres?sslmode=disable"`
	Count    int    `help:"Discrepancies to store." default:"5000000"`
	Writes   int    `help:"Discrepancies to open, refresh and resolve." default:"100000"`
	Repeat   int    `help:"Times to repeat each read; the median counts." default:"5"`
	Keep     bool   `help:"Keep the scratch database."`

	store          *store.Store
	binary, config string
	rows           [][]string
}

func main() {
	var b bench
	parser := kong.Parse(&b, kong.Name("reports"))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	parser.FatalIfErrorf(err)
}

func (b *bench) run(ctx context.Context) (err error) {
	if b.Count < 1000 || b.Repeat < 1 {
		return errors.New("--count must be at least 1000, and --repeat at least 1")
	}
	address, err := url.Parse(b.Postgres)
	if err != nil {
		return errors.New("--postgres is not a URL")
	}
	name := "bench_reports_" + strings.ToLower(rand.Text()[:8])
	if err := b.administer(ctx, "CREATE DATABASE "+name); err != nil {
		return err
	}
	if !b.Keep {
		defer func() {
			err = errors.Join(err, b.administer(context.WithoutCancel(ctx), "DROP DATABASE "+name+" WITH (FORCE)"))
		}()
	}
	address.Path = name
	if b.store, err = store.Open(ctx, address.String()); err != nil {
		return err
	}
	defer b.store.Close()
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := b.install(ctx, dir, address.String()); err != nil {
		return err
	}

	fmt.Fprintln(os.Stderr, "Filling the database", name)
	for _, step := range []func(context.Context) error{b.fill, b.queries, b.commands, b.routes, b.exports, b.writes} {
		if err = step(ctx); err != nil {
			break
		}
	}
	fmt.Printf("%s discrepancies, %s runs\n\n", measure.Count(b.Count), measure.Count(runs))
	measure.Table(os.Stdout, []string{"what", "time", "rows", "rows/s", "peak memory", "target"}, b.rows)
	return err
}

func (b *bench) administer(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, b.Postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// install builds the binary, and writes a config with no schedules. Reports read neither
// side, so both are the scratch database.
func (b *bench) install(ctx context.Context, dir, storeURL string) (err error) {
	b.config = filepath.Join(dir, "crosscheck.yaml")
	text := fmt.Sprintf(`
store: {url: %[1]q, retention: 400d}
connections:
  scratch: {url: %[1]q}
checks:
  customer:
    model:
      key: {id: text}
      fields: {first_name: text, last_name: text, updated: text, city: text, rare: text}
    source: {connection: scratch, table: source}
    target: {connection: scratch, table: target}
`, storeURL)
	if err := os.WriteFile(b.config, []byte(text), 0o600); err != nil {
		return err
	}
	b.binary, err = measure.Build(ctx, dir)
	return err
}

// latency times a read, which returns its number of rows or -1.
func (b *bench) latency(what string, read func() (int, error)) error {
	var rows int
	samples := make([]measure.Sample, b.Repeat)
	for i := range samples {
		var err error
		if samples[i], err = measure.Func(func() (err error) { rows, err = read(); return err }); err != nil {
			return fmt.Errorf("%s: %w", what, err)
		}
	}
	took, count := measure.Median(samples).Wall, ""
	if rows >= 0 {
		count = measure.Count(rows)
	}
	b.rows = append(b.rows, []string{what, measure.Duration(took), count, "", "", measure.Verdict(took < maxLatency)})
	return nil
}
