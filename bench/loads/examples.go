package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"path/filepath"
	"time"

	"crosscheck/bench/internal/measure"
	"crosscheck/examples/films"
	"crosscheck/examples/flights"
	"crosscheck/examples/members"
)

func (b *bench) members(ctx context.Context) error {
	data := members.Dataset{Members: b.scaled(1_500_000), People: b.scaled(10_000_000), Seed: 1}
	if err := data.WriteFile(filepath.Join(b.dir, "members.xml")); err != nil {
		return err
	}
	b.env = []string{"MEMBERS_FILE=members.xml"}
	if err := b.setUp(ctx, members.Config, data.Load); err != nil {
		return err
	}
	total, err := b.reconcile(ctx, "member", data.Members, drift{data.Members, data.Missing(), data.Different()})
	if err != nil {
		return err
	}
	limit := time.Duration(b.Size * float64(time.Minute))
	b.record("both, "+measure.Count(data.Members)+" members", total, data.Members, "under "+measure.Duration(limit), total.Wall < limit)
	return data.Verify(ctx, b.url)
}

func (b *bench) flights(ctx context.Context) error {
	data := flights.Dataset{Flights: b.scaled(10_000_000 / flights.Updates), Seed: 1}
	if err := b.setUp(ctx, flights.Config, data.Load); err != nil {
		return err
	}
	rows := data.Flights * flights.Updates
	total, err := b.reconcile(ctx, "flight", rows, drift{selected: data.Flights, missing: data.Flights})
	if err != nil {
		return err
	}
	b.record("both, "+measure.Count(rows)+" rows", total, rows, "100,000 a second", float64(rows)/total.Wall.Seconds() >= 100_000)
	return data.Verify(ctx, b.url)
}

func (b *bench) films(ctx context.Context) error {
	data := films.Dataset{Films: b.scaled(50_000), Seed: 1}
	api := httptest.NewServer(data.API())
	defer api.Close()
	b.env = []string{"FILMS_API=" + api.URL, "FILMS_TOKEN=" + films.Token}
	if err := b.setUp(ctx, films.Config, data.Load); err != nil {
		return err
	}
	if _, err := b.reconcile(ctx, "film", data.Films, drift{data.Films, data.Missing(), data.Different()}); err != nil {
		return err
	}
	export, err := b.command(ctx, 0, "export", "film", "--entities", "--output", "films.jsonl", "--max-size", "1MB")
	if err != nil {
		return err
	}
	var written struct{ Records int }
	if err := json.Unmarshal(export.Stdout, &written); err != nil || written.Records != data.Films {
		return fmt.Errorf("the export says %s", export.Stdout)
	}
	b.record("export, "+measure.Count(data.Films)+" films", export.Sample, data.Films, "", true)
	return data.Verify(ctx, b.url)
}
