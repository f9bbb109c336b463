package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"

	"github.com/jackc/pgx/v5"

	"crosscheck/bench/internal/data"
)

// scratchStore is the benchmark's own store. It is emptied by copying a template.
type scratchStore struct{ server, name string }

func (s *scratchStore) url() string      { return data.WithDatabase(s.server, s.name) }
func (s *scratchStore) template() string { return s.name + "_empty" }

// create has the binary under test make the schema, so that no timed run has to.
func (s *scratchStore) create(ctx context.Context, migrate *exec.Cmd) error {
	if err := errors.Join(s.drop(ctx), execute(ctx, s.server, "CREATE DATABASE "+s.name)); err != nil {
		return err
	}
	if output, err := migrate.CombinedOutput(); err != nil {
		return fmt.Errorf("%v: %w\n%s", migrate, err, output)
	}
	// Retention is applied once an hour, and would otherwise be due in every copy.
	if err := execute(ctx, s.url(), `INSERT INTO crosscheck.throttle VALUES ('retention', now() + interval '1 day')`); err != nil {
		return err
	}
	return execute(ctx, s.server, "CREATE DATABASE "+s.template()+" TEMPLATE "+s.name)
}

func (s *scratchStore) empty(ctx context.Context) error {
	if err := execute(ctx, s.server, dropDatabase(s.name), "CREATE DATABASE "+s.name+" TEMPLATE "+s.template()); err != nil {
		return err
	}
	return execute(ctx, s.url()) // A database's first connection builds its catalog cache.
}

func (s *scratchStore) drop(ctx context.Context) error {
	return execute(ctx, s.server, dropDatabase(s.name), dropDatabase(s.template()))
}

func dropDatabase(name string) string { return "DROP DATABASE IF EXISTS " + name + " WITH (FORCE)" }

func (s *scratchStore) connected(ctx context.Context, do func(*pgx.Conn) error) error {
	return connected(ctx, s.url(), do)
}

func connected(ctx context.Context, url string, do func(*pgx.Conn) error) error {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return do(conn)
}

func execute(ctx context.Context, url string, statements ...string) error {
	return connected(ctx, url, func(conn *pgx.Conn) error {
		for _, statement := range statements {
			if _, err := conn.Exec(ctx, statement); err != nil {
				return err
			}
		}
		return nil
	})
}
