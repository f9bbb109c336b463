package report

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// querier is a pool or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// list runs a query, and scans each row into the fields of a T.
func list[T any](ctx context.Context, db querier, fields func(*T) []any, sql string, args ...any) ([]T, error) {
	// Planned for its own arguments each time: a rare value and a common one need different plans.
	rows, _ := db.Query(ctx, sql, append([]any{pgx.QueryExecModeCacheDescribe}, args...)...)
	var row, zero T
	all, targets := []T{}, fields(&row)
	_, err := pgx.ForEachRow(rows, targets, func() error {
		inUTC(targets...)
		all, row = append(all, row), zero
		return nil
	})
	const dataException = "22"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(refusal.Code, dataException) {
		err = invalidError(refusal.Message)
	}
	return all, err
}

func inUTC(targets ...any) {
	for _, target := range targets {
		switch t := target.(type) {
		case *time.Time:
			*t = t.UTC()
		case **time.Time:
			if *t != nil {
				**t = (*t).UTC()
			}
		case **RunBrief:
			if run := *t; run != nil {
				inUTC(&run.StartedAt, &run.FinishedAt)
			}
		}
	}
}

// arguments collects a query's parameters.
type arguments []any

// add returns the placeholder of a new parameter.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return "$" + strconv.Itoa(len(*a))
}
