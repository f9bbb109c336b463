package testenv

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/stretchr/testify/require"
)

// PostgresDB is one test's own Postgres database.
type PostgresDB struct {
	// URL is like postgres://postgres@127.0.0.1:15432/NAME?sslmode=disable.
	URL  string
	Pool *pgxpool.Pool

	t testing.TB
}

// Postgres creates an empty database, and drops it when the test ends, even if clients remain.
func Postgres(t testing.TB) *PostgresDB {
	t.Helper()
	name := freshName()
	adminURL := postgresServer.url()
	administerPostgres(t, adminURL, "CREATE DATABASE "+name)
	t.Cleanup(func() { administerPostgres(t, adminURL, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") })

	url := postgresServer.urlOf(t, name)
	pool, err := pgxpool.New(context.Background(), url)
	require.NoError(t, err)
	t.Cleanup(pool.Close)
	return &PostgresDB{URL: url, Pool: pool, t: t}
}

// Exec runs a statement, or several if there are no args, and fails the test on an error.
func (p *PostgresDB) Exec(query string, args ...any) {
	p.t.Helper()
	_, err := p.Pool.Exec(context.Background(), query, args...)
	require.NoError(p.t, err, "Postgres: %s", brief(query))
}

// administerPostgres runs a statement on a new connection, which a restart of the server cannot have broken.
func administerPostgres(t testing.TB, url, statement string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	conn, err := pgx.Connect(ctx, url)
	postgresServer.require(t, err)
	defer func() { _ = conn.Close(ctx) }()
	_, err = conn.Exec(ctx, statement)
	require.NoError(t, err, "Postgres: %s", statement)
}
