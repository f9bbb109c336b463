package store

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"

	"crosscheck/migrations"
)

// migrate applies what is missing. An up-to-date store costs one query.
func (s *Store) migrate(ctx context.Context) error {
	queue, err := rivermigrate.New(riverpgxv5.New(s.Pool), &rivermigrate.Config{Schema: Schema, Logger: silent})
	if err != nil {
		return err
	}
	files, err := fs.Glob(migrations.Files, "*.sql")
	if err != nil {
		return err
	}
	latest, err := goose.NumericComponent(files[len(files)-1])
	if err != nil {
		return err
	}
	var ours, rivers int64
	look := func() error {
		return s.Pool.QueryRow(ctx, `
			SELECT (SELECT max(version_id) FROM goose_db_version), (SELECT max(version) FROM river_migration), secret
			FROM secret`).Scan(&ours, &rivers, &s.Secret)
	}
	const undefinedTable = "42P01"
	switch err := look(); {
	case err != nil && sqlState(err) != undefinedTable:
		return err
	case ours > latest:
		return fmt.Errorf("its schema has version %d, and this crosscheck knows %d: upgrade crosscheck", ours, latest)
	case ours == latest && rivers >= int64(len(queue.AllVersions())):
		return nil
	}
	if err := s.upgrade(ctx, queue.Migrate); err != nil {
		return err
	}
	return look()
}

type riverMigration func(context.Context, rivermigrate.Direction, *rivermigrate.MigrateOpts) (*rivermigrate.MigrateResult, error)

// upgrade runs both migrators under one lock: River's takes none, and goose's polls.
func (s *Store) upgrade(ctx context.Context, migrateRiver riverMigration) error {
	pooled, err := s.Pool.Acquire(ctx)
	if err != nil {
		return err
	}
	lock := pooled.Hijack()
	defer lock.Close(ctx) //nolint:errcheck // Closing releases the lock.
	// CREATE SCHEMA IF NOT EXISTS would need a grant on the database even if it does.
	if _, err := lock.Exec(ctx, `SELECT pg_advisory_lock(hashtext('crosscheck migrations'))`); err != nil {
		return err
	}
	if _, err := lock.Exec(ctx, `DO $$ BEGIN IF to_regnamespace('crosscheck') IS NULL THEN CREATE SCHEMA crosscheck; END IF; END $$`); err != nil {
		return err
	}
	if _, err := migrateRiver(ctx, rivermigrate.DirectionUp, nil); err != nil {
		return err
	}
	db := stdlib.OpenDBFromPool(s.Pool)
	defer db.Close() //nolint:errcheck // The pool stays open.
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files, goose.WithTableName(Schema+".goose_db_version"))
	if err != nil {
		return err
	}
	_, err = provider.Up(ctx)
	return err
}
