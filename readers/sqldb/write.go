package sqldb

import (
	"context"

	"crosscheck/readers"
)

// Lender is a store that lends its connections, so that writes count towards its limit.
type Lender interface {
	readers.Store
	// Lend calls use with a connection, for at most readers.QueryTimeout. The session
	// is read-only by default, and use must leave it so.
	Lend(ctx context.Context, use func(context.Context, Conn) error) error
}

// WriterDialect is a Dialect that can take repairs.
type WriterDialect interface {
	OpenWriter(ctx context.Context, s Lender, shape *readers.Shape, columns []int) (readers.Writer, error)
}

func (s *store) Lend(ctx context.Context, use func(context.Context, Conn) error) error {
	return s.pool.once(ctx, use)
}

func (s *store) OpenWriter(ctx context.Context, shape *readers.Shape, columns []int) (readers.Writer, error) {
	if d, ok := s.dialect.(WriterDialect); ok {
		return d.OpenWriter(ctx, s, shape, columns)
	}
	return nil, &readers.ShapeError{Table: shape.Root, Reason: "repair writes to Cassandra and Postgres, not to " + s.pool.server}
}
