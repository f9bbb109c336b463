package mysql

import (
	"context"
	"time"

	"crosscheck/readers"
)

// OpenImpatient is Open with a server that ends a query after a second.
func OpenImpatient(ctx context.Context, options readers.Options) (readers.Store, error) {
	return open(ctx, options, time.Second)
}

var PlainCollations = plainCollations
