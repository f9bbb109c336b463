package sqldb

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"crosscheck/readers"
)

type store struct {
	dialect Dialect
	syntax  Syntax
	pool    *pool
}

// Open connects once, so that a wrong address or password shows at once. Errors
// call the database server, which is like "MySQL at db:3306".
func Open(ctx context.Context, dialect Dialect, server string, maxConnections int) (readers.Store, error) {
	s := &store{dialect: dialect, syntax: dialect.Syntax(), pool: newPool(dialect, server, maxConnections)}
	if err := s.pool.with(ctx, func(context.Context, Conn) error { return nil }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *store) Close() { s.pool.close() }

func (s *store) Tables(ctx context.Context) (tables []string, err error) {
	err = s.pool.once(ctx, func(ctx context.Context, conn Conn) error {
		tables, err = conn.Tables(ctx)
		return err
	})
	slices.Sort(tables)
	return tables, err
}

// Describe falls back on the only table whose name differs in letter case alone.
func (s *store) Describe(ctx context.Context, table string) (*readers.Schema, error) {
	if schema, err := s.describe(ctx, table); schema != nil || err != nil {
		return schema, err
	}
	tables, err := s.Tables(ctx)
	if err != nil {
		return nil, err
	}
	tables = slices.DeleteFunc(tables, func(name string) bool { return !strings.EqualFold(name, table) })
	if len(tables) == 1 {
		if schema, err := s.describe(ctx, tables[0]); schema != nil || err != nil {
			return schema, err
		}
	}
	return nil, fmt.Errorf("%s: %w: %s", s.pool.server, readers.ErrNoTable, table)
}

func (s *store) describe(ctx context.Context, table string) (schema *readers.Schema, err error) {
	err = s.pool.once(ctx, func(ctx context.Context, conn Conn) error {
		schema, err = conn.Describe(ctx, table)
		return err
	})
	return schema, err
}

func (s *store) Open(ctx context.Context, shape *readers.Shape) (readers.Reader, error) {
	if err := s.checkTables(ctx, shape.Root); err != nil {
		return nil, err
	}
	r := newReader(s, shape)
	if err := r.checkKeys(ctx, shape); err != nil {
		return nil, err
	}
	return r, nil
}
