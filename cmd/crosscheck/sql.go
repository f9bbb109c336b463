package main

import (
	"context"
	"errors"
	"strings"

	"crosscheck/internal/render"
	"crosscheck/internal/report"
)

type sqlCommand struct {
	Query string `arg:"" help:"One query, such as 'SELECT * FROM check_summary'. docs/sql.md lists the views."`
}

func (c *sqlCommand) Run(ctx context.Context, a *app) error {
	if strings.TrimSpace(c.Query) == "" {
		return errors.New("the query is empty")
	}
	s, err := a.records(ctx)
	if err != nil {
		return err
	}
	if a.json {
		rows, err := report.New(s).QueryJSON(ctx, c.Query)
		if err != nil {
			return err
		}
		return writeJSON(a.out, rows)
	}
	table, err := report.New(s).Query(ctx, c.Query)
	if err == nil {
		render.Table(a.out, table...)
	}
	return err
}
