package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"crosscheck/internal/render"
	"crosscheck/internal/report"
	"crosscheck/internal/rolling"
)

type exportCommand struct {
	Check    string         `arg:"" help:"The check's name in the config."`
	Format   *report.Format `help:"jsonl, csv, or keys as run --keys reads them. By default jsonl, or csv for an --output that ends in .csv." enum:"jsonl,csv,keys"`
	Entities bool           `help:"Write the source's mapped entities as JSON Lines, and not the discrepancies."`
	findingFlags
	outputFlags
}

func (c *exportCommand) format() report.Format {
	switch {
	case c.Format != nil:
		return *c.Format
	case strings.EqualFold(filepath.Ext(c.Output), ".csv"):
		return report.CSV
	default:
		return report.JSONLines
	}
}

func (c *exportCommand) Run(ctx context.Context, a *app) error {
	if c.Entities {
		return c.exportEntities(ctx, a)
	}
	reports, filter, err := c.open(ctx, a, c.Check)
	if err != nil {
		return err
	}
	var done report.Exported
	format := c.format()
	files, err := c.write(a.out, c.Check+"."+string(format), format.Header(), func(w io.Writer) (err error) {
		done, err = reports.Export(ctx, w, filter, format)
		return err
	})
	if err != nil {
		return err
	}
	if done.Stray > 0 {
		a.log.Warn("left out keys that do not map to the model; a sweep reads them again", "keys", done.Stray)
	}
	return a.printExported(done, files)
}

// printExported lists an export's files, unless it went to standard output.
func (a *app) printExported(done report.Exported, files []string) error {
	if files == nil {
		return nil
	}
	return a.print(struct {
		report.Exported
		Files []string `json:"files"`
	}{done, files}, func(w io.Writer) {
		fmt.Fprintf(os.Stderr, "Records written: %s.\n", render.Count(done.Records))
		for _, file := range files {
			fmt.Fprintln(w, render.Plain(file))
		}
	})
}

// outputFlags say where an export goes.
type outputFlags struct {
	Output  string `help:"Write to this new file, or into this folder, and not to standard output." short:"o" placeholder:"FILE"`
	MaxSize string `help:"Start another file at this size, such as 100MB: out.csv becomes out-00001.csv and so on." placeholder:"SIZE"`
}

// write lets produce write records, one in each Write, and returns the files that hold
// them. In a folder, they take the given name.
func (o outputFlags) write(stdout io.Writer, name string, header []byte, produce func(io.Writer) error) ([]string, error) {
	if o.Output == "" || o.Output == "-" {
		if o.MaxSize != "" {
			return nil, errors.New("--max-size needs --output")
		}
		buffer := bufio.NewWriterSize(stdout, 256<<10)
		_, _ = buffer.Write(header) // Flush reports it.
		if err := produce(buffer); err != nil {
			return nil, err
		}
		return nil, buffer.Flush()
	}
	size, err := o.size()
	if err != nil {
		return nil, err
	}
	path := o.Output
	if info, err := os.Stat(path); err == nil && info.IsDir() || os.IsPathSeparator(path[len(path)-1]) {
		path = filepath.Join(path, filepath.Base(name))
	}
	files, err := rolling.Create(path, size, header)
	if err != nil {
		return nil, fmt.Errorf("--output: %w", err)
	}
	defer files.Close()
	if err := produce(files); err != nil {
		return nil, err
	}
	return files.Commit()
}

func (o outputFlags) size() (int64, error) {
	if o.MaxSize == "" {
		return 0, nil
	}
	// A bare 100 most likely meant 100MB, and would make a file of each record.
	size, err := humanize.ParseBytes(o.MaxSize)
	if err != nil || size < 1000 || size > math.MaxInt64 {
		return 0, fmt.Errorf("--max-size: %q is not a size of 1kB or more, such as 100MB or 1GiB", o.MaxSize)
	}
	return int64(size), nil
}
