// Package store keeps runs, their chunks and selections, and discrepancies in Postgres.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// Schema holds every table, River's too.
	Schema = "crosscheck"

	maxConnections   = 16
	briefConnections = 4
	// pulseConnections serve only heartbeats and takeovers.
	pulseConnections = 2
	connectTimeout   = 10 * time.Second
)

// Store is the state of all runs. It is safe for concurrent use.
type Store struct {
	Pool *pgxpool.Pool
	// Worker names this process, to other workers and in pg_stat_activity.
	Worker string
	// Secret keys the digests that stand for masked values.
	Secret []byte

	// pulse stays free when all of Pool waits for a lock that a frozen worker holds.
	pulse *pgxpool.Pool
}

// Open connects to Postgres, and brings the schema up to date.
func Open(ctx context.Context, url string) (*Store, error) { return open(ctx, url, maxConnections) }

// OpenBriefly is Open for a command that does one thing and ends. It makes do with
// fewer connections, since each new one costs Postgres as much as a small chunk does.
func OpenBriefly(ctx context.Context, url string) (*Store, error) {
	return open(ctx, url, briefConnections)
}

func open(ctx context.Context, url string, connections int32) (*Store, error) {
	cfg, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, errors.New("store: the URL is not a valid Postgres URL") // The cause may quote the password.
	}
	host, _ := os.Hostname()
	s := &Store{Worker: fmt.Sprintf("crosscheck %.30s %d %.8s", host, os.Getpid(), rand.Text())}
	cfg.MaxConns, cfg.MaxConnIdleTime = connections, time.Minute
	cfg.ConnConfig.ConnectTimeout = connectTimeout
	for name, value := range map[string]string{
		"application_name": s.Worker,
		"search_path":      Schema,
		"TimeZone":         "UTC",
		"jit":              "off",
		// Commits rely on each statement seeing what was committed before its lock.
		"default_transaction_isolation": "read committed",
		// A frozen process must not keep its locks.
		"idle_in_transaction_session_timeout": "5s",
		// Nor must a machine that has vanished.
		"tcp_keepalives_idle":     "10",
		"tcp_keepalives_interval": "5",
		"tcp_keepalives_count":    "3",
	} {
		cfg.ConnConfig.RuntimeParams[name] = value
	}
	if s.Pool, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg); err != nil {
		return nil, fmt.Errorf("store: %w", err)
	}
	cfg = cfg.Copy()
	cfg.MaxConns, cfg.MinConns = pulseConnections, 0
	if s.pulse, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), cfg); err != nil {
		s.Pool.Close()
		return nil, fmt.Errorf("store: %w", err)
	}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("store at %s:%d: %s", cfg.ConnConfig.Host, cfg.ConnConfig.Port, Cause(err))
	}
	return s, nil
}

// Close closes the connections.
func (s *Store) Close() {
	s.pulse.Close()
	s.Pool.Close()
}

// Cause returns an error's own reason on one line: pgx lists every address it tried.
func Cause(err error) string {
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) {
		return refusal.Message
	}
	if connect := (*pgconn.ConnectError)(nil); errors.As(err, &connect) {
		err = connect.Unwrap()
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func sqlState(err error) string {
	if refusal := (*pgconn.PgError)(nil); errors.As(err, &refusal) {
		return refusal.Code
	}
	return ""
}

// Refused reports whether Postgres turned down a statement for what it says, so
// that sending it again cannot help.
func Refused(err error) bool {
	state := sqlState(err)
	return state != "" && slices.Contains([]string{"22", "23", "42", "54"}, state[:2])
}

// Unreachable reports whether an error is that of a lost or refused connection.
func Unreachable(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	return connecting || network || errors.Is(err, io.ErrUnexpectedEOF) || strings.HasPrefix(sqlState(err), "57P")
}

// Reserve books reading time on a database, for all workers, and returns how long
// the caller must wait for its turn. A negative cost gives time back.
func (s *Store) Reserve(ctx context.Context, database string, cost time.Duration) (wait time.Duration, err error) {
	err = s.Pool.QueryRow(ctx, `
		INSERT INTO throttle AS t VALUES ($1, clock_timestamp() + $2::interval)
		ON CONFLICT (database) DO UPDATE SET free_at = greatest(t.free_at, clock_timestamp()) + $2::interval
		RETURNING free_at - $2::interval - clock_timestamp()`, database, cost).Scan(&wait)
	return wait, err
}
