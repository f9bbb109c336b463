package main

import (
	"context"
	"errors"
	"io"

	"crosscheck/internal/report"
)

// exportEntities writes the source's mapped entities, as JSON Lines.
func (c *exportCommand) exportEntities(ctx context.Context, a *app) error {
	if c.format() != report.JSONLines || c.findingFlags != (findingFlags{State: "open"}) {
		return errors.New("--entities writes every entity as jsonl; it takes only --output and --max-size")
	}
	cfg, err := a.config()
	if err != nil {
		return err
	}
	check, err := cfg.Check(c.Check)
	if err != nil {
		return err
	}
	engine, err := a.engine(ctx)
	if err != nil {
		return err
	}
	var done report.Exported
	var invalid int
	files, err := c.write(a.out, c.Check+".jsonl", nil, func(w io.Writer) error {
		checker, err := engine.Databases.Prepare(ctx, check, engine.Store.Secret)
		if err != nil {
			return err
		}
		var line []byte
		invalid, err = engine.Entities(ctx, checker, func(entity []byte) error {
			done.Records++
			line = append(append(line[:0], entity...), '\n')
			_, err := w.Write(line)
			return err
		})
		return err
	})
	if err == nil {
		err = a.printExported(done, files)
	}
	if err == nil && invalid > 0 {
		a.log.Warn("left out entities that cannot be mapped; a sweep names them", "entities", invalid)
		return exitCode(exitDiffers)
	}
	return err
}
