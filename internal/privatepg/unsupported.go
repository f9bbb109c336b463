//go:build !unix

package privatepg

import (
	"context"
	"errors"
)

// Start fails, since the private Postgres relies on Unix sockets and locks.
func Start(context.Context, string) (url string, release func() error, err error) {
	return "", nil, errors.New("the private Postgres needs Linux or macOS; set store.url in the config")
}
