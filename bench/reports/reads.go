package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"

	"crosscheck/bench/internal/measure"
)

// someKey is the key of entity 5.
const someKey = "e4da3b7fbbce2345"

func (b *bench) queries(ctx context.Context) error {
	for _, from := range []string{
		`check_summary`,
		`discrepancy_count`,
		`oldest_open ORDER BY first_seen_at LIMIT 20`,
		`open_discrepancy WHERE check_name = 'customer' AND entity_key = '` + someKey + `'`,
		`recurring_entity WHERE check_name = 'customer' ORDER BY returns DESC LIMIT 20`,
		`run_history WHERE check_name = 'customer' ORDER BY id DESC LIMIT 100`,
		`drift_over_time('customer', 'minute', now() - interval '1 day')`,
		`drift_over_time('customer', 'hour', now() - interval '1 year')`,
		`drift_over_time('customer', 'day', now() - interval '1 year')`,
		`drift_over_time('customer', 'year', now() - interval '1 year')`,
	} {
		err := b.latency("SQL: "+from, func() (int, error) {
			tag, err := b.store.Pool.Exec(ctx, "SELECT * FROM "+from)
			return int(tag.RowsAffected()), err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) command(ctx context.Context, line string) *exec.Cmd {
	return exec.CommandContext(ctx, b.binary, append(strings.Fields(line), "--config", b.config)...)
}

func succeed(cmd *exec.Cmd) (measure.Result, error) {
	result, err := measure.Run(cmd)
	if err == nil && result.ExitCode != 0 {
		err = fmt.Errorf("exit code %d: %s", result.ExitCode, result.Stderr)
	}
	return result, err
}

func (b *bench) commands(ctx context.Context) error {
	for _, line := range []string{"report", "report customer", "report customer --field rare"} {
		err := b.latency(line, func() (int, error) {
			_, err := succeed(b.command(ctx, line))
			return -1, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte{'\n'}))
	return len(p), nil
}

func (b *bench) exports(ctx context.Context) error {
	for _, format := range []string{"jsonl", "csv", "keys"} {
		var lines lineCounter
		line := "export customer --format " + format
		cmd := b.command(ctx, line)
		cmd.Stdout = &lines
		result, err := succeed(cmd)
		if err != nil {
			return fmt.Errorf("%s: %w", line, err)
		}
		met := float64(lines)/result.Wall.Seconds() > minExportRate && result.PeakRSS < maxExportMemory
		b.rows = append(b.rows, []string{
			line, measure.Duration(result.Wall), measure.Count(int(lines)), measure.Rate(int(lines), result.Wall),
			measure.Megabytes(result.PeakRSS), measure.Verdict(met),
		})
	}
	return nil
}

func paths() []string {
	const check = "/api/checks/customer"
	all := []string{
		"/", "/metrics", "/api/checks", check, check + "/counts", check + "/recurring",
		check + "/drift?resolution=hour&from=-7d", check + "/drift?resolution=day&from=-365d",
		"/api/runs", "/api/runs?check=customer", "/api/runs?status=failed", "/api/runs/1",
	}
	for _, query := range []string{
		"", "limit=1000", "state=all", "state=resolved", "kind=extra", "field=city", "field=rare", "kind=extra&field=city",
		"key=" + someKey, "key_prefix=e", "key_prefix=e4d", "key_prefix=e&field=rare", "key_prefix=e&kind=extra&state=resolved",
		fmt.Sprint("run=", runs/2), fmt.Sprint("run=", incident), fmt.Sprint("run=", incident, "&field=rare"),
		fmt.Sprint("run=", runs-1), fmt.Sprint("run=", runs),
	} {
		all = append(all, strings.TrimSuffix(check+"/discrepancies?"+query, "?"))
	}
	return all
}

var (
	listening  = regexp.MustCompile(`listening.*(http://[0-9.:]+)`)
	nextCursor = regexp.MustCompile(`"next_cursor":"([^"]+)"`)
)

func (b *bench) routes(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	serve := b.command(ctx, "serve --listen 127.0.0.1:0")
	serve.Env = append(os.Environ(), "CROSSCHECK_TOKEN=")
	log, err := serve.StderrPipe()
	if err != nil {
		return err
	}
	if err := serve.Start(); err != nil {
		return err
	}
	defer func() {
		stop()
		_ = serve.Wait() // It was killed.
	}()
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			go io.Copy(os.Stderr, log) //nolint:errcheck // It ends with the process.
			return b.pages(ctx, found[1])
		}
		fmt.Fprintln(os.Stderr, lines.Text())
	}
	return errors.New("serve ended before it listened")
}

func (b *bench) pages(ctx context.Context, server string) error {
	var body []byte
	timed := func(what, path string) error {
		return b.latency(what, func() (rows int, err error) {
			if body, err = get(ctx, server+path); !strings.Contains(path, "/discrepancies") {
				return -1, err
			}
			return bytes.Count(body, []byte(`"entity_key"`)), err
		})
	}
	for _, path := range paths() {
		if err := timed("GET "+path, path); err != nil {
			return err
		}
		if next := nextCursor.FindSubmatch(body); next != nil && strings.HasSuffix(path, "state=all") {
			if err := timed("GET "+path+", next page", path+"&cursor="+string(next[1])); err != nil {
				return err
			}
		}
	}
	return nil
}

func get(ctx context.Context, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", response.Status, body)
	}
	return body, err
}
