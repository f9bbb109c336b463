package data

import (
	"context"
	"errors"
	"fmt"

	"github.com/gocql/gocql"

	"crosscheck/examples/customers"
)

// Loader keeps data sets on a pair of servers, each in a database and a keyspace of its own.
type Loader struct {
	Servers URLs
	Prefix  string
	// Flush flushes and compacts a keyspace, so that memtables are not what is timed.
	Flush func(ctx context.Context, keyspace string) error
	Logf  func(format string, args ...any)
}

func (l *Loader) database(s *Set) string { return l.Prefix + "_" + s.Name }

// URLs returns where a set is kept.
func (l *Loader) URLs(s *Set) URLs {
	name := l.database(s)
	return URLs{WithDatabase(l.Servers.MySQL, name), WithDatabase(l.Servers.Cassandra, name), l.Servers.Store}
}

func (l *Loader) connected(ctx context.Context, s *Set, do func(*customers.Stores) error) error {
	at := l.URLs(s)
	stores, err := customers.Connect(ctx, at.MySQL, at.Cassandra)
	if err != nil {
		return err
	}
	defer stores.Close()
	return do(stores)
}

// Ensure loads a set, unless a marker on each side says that the same data is there, complete.
func (l *Loader) Ensure(ctx context.Context, s *Set) error {
	return l.connected(ctx, s, func(stores *customers.Stores) error {
		if !marked(ctx, stores, s) {
			l.Logf("loading %s", l.database(s))
			if err := l.load(ctx, stores, s); err != nil {
				return fmt.Errorf("load %s: %w", l.database(s), err)
			}
		}
		return l.warm(ctx, stores, s)
	})
}

// Drop removes a set from both servers.
func (l *Loader) Drop(ctx context.Context, s *Set) error {
	return l.connected(ctx, s, func(stores *customers.Stores) error {
		return both(ctx, stores, "DROP DATABASE "+l.database(s), "DROP KEYSPACE "+l.database(s))
	})
}

func both(ctx context.Context, stores *customers.Stores, sql, cql string, args ...any) error {
	_, err := stores.MySQL.ExecContext(ctx, sql, args...)
	return errors.Join(err, stores.Cassandra.Query(cql, args...).WithContext(ctx).Exec())
}

const (
	readMarker  = "SELECT said FROM bench_marker WHERE name = ?"
	writeMarker = "INSERT INTO bench_marker (name, said) VALUES (?, ?)"
)

// marked takes any failure as no: most often there is no such table yet.
func marked(ctx context.Context, stores *customers.Stores, s *Set) bool {
	var source, target string
	_ = stores.MySQL.QueryRowContext(ctx, readMarker, "data").Scan(&source)
	_ = stores.Cassandra.Query(readMarker, "data").WithContext(ctx).Scan(&target)
	return source == s.identity && target == s.identity
}

func (l *Loader) load(ctx context.Context, stores *customers.Stores, s *Set) error {
	const drop, create = "DROP TABLE IF EXISTS bench_marker", "CREATE TABLE bench_marker (name %s PRIMARY KEY, said text)"
	if err := both(ctx, stores, drop, drop); err != nil {
		return err
	}
	if err := s.load(ctx, stores, l.URLs(s)); err != nil {
		return err
	}
	if err := l.Flush(ctx, l.database(s)); err != nil {
		return err
	}
	if err := both(ctx, stores, fmt.Sprintf(create, "CHAR(10)"), fmt.Sprintf(create, "text")); err != nil {
		return err
	}
	return both(ctx, stores, writeMarker, writeMarker, "data", s.identity)
}

// warm is needed once for each start of Cassandra, which its gossip generation tells apart.
func (l *Loader) warm(ctx context.Context, stores *customers.Stores, s *Set) error {
	if s.warm == nil {
		return nil
	}
	var generation int
	if err := stores.Cassandra.Query("SELECT gossip_generation FROM system.local").WithContext(ctx).Scan(&generation); err != nil {
		return err
	}
	var warmed string
	if err := stores.Cassandra.Query(readMarker, "warm").WithContext(ctx).Scan(&warmed); err != nil && !errors.Is(err, gocql.ErrNotFound) {
		return err
	}
	if warmed == fmt.Sprint(generation) {
		return nil
	}
	l.Logf("warming Cassandra on %s", l.database(s))
	if err := s.warm(ctx, stores); err != nil {
		return err
	}
	return stores.Cassandra.Query(writeMarker, "warm", fmt.Sprint(generation)).WithContext(ctx).Exec()
}
