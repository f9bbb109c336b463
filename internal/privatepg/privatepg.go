//go:build unix

package privatepg

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	superuser = "crosscheck"
	port      = "5432" // Only a part of the socket's name.

	pollInterval = 5 * time.Millisecond
	// stopTimeout covers the last checkpoint on a slow disk.
	stopTimeout = time.Minute
)

// Start returns the URL of the server in dir, which it creates or starts if need
// be. ctx bounds only the start. Call release when done: the last user to do so,
// in any process, stops the server.
func Start(ctx context.Context, dir string) (url string, release func() error, err error) {
	f, err := prepare(dir)
	if err == nil {
		url, release, err = f.join(ctx)
	}
	if err != nil {
		return "", nil, fmt.Errorf("the private Postgres in %s: %w", dir, err)
	}
	return url, release, nil
}

// folder is the absolute path of a private Postgres.
type folder string

func (f folder) path(names ...string) string {
	return filepath.Join(string(f), filepath.Join(names...))
}
func (f folder) home() string { return f.path("postgres") }
func (f folder) data() string { return f.path("postgres", "data") }
func (f folder) log() string  { return f.path("postgres.log") }

func prepare(dir string) (folder, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	f := folder(dir)
	// Others may pass through, since root's server is another user. The home is private.
	err = os.MkdirAll(dir, 0o755)
	if err == nil {
		err = os.MkdirAll(f.home(), 0o700)
	}
	if err == nil {
		err = os.WriteFile(f.path(".gitignore"), []byte("*\n"), 0o644)
	}
	if err != nil {
		return "", fmt.Errorf("%w; run as the folder's owner, or set store.url in the config", err)
	}
	return f, nil
}

func (f folder) join(ctx context.Context) (string, func() error, error) {
	gate, err := waitLock(ctx, f.path("gate.lock"), syscall.LOCK_EX)
	if err != nil {
		return "", nil, err
	}
	defer gate.release()
	user, err := waitLock(ctx, f.path("users.lock"), syscall.LOCK_SH)
	if err != nil {
		return "", nil, err
	}
	sockets, err := f.ensureRunning(ctx)
	if err != nil {
		user.release()
		return "", nil, errors.Join(err, f.stopIfUnused())
	}
	return connectionURL(sockets), sync.OnceValue(func() error { return f.leave(user) }), nil
}

func (f folder) leave(user *lock) error {
	user.release()
	gate, err := waitLock(context.Background(), f.path("gate.lock"), syscall.LOCK_EX)
	if err == nil {
		defer gate.release()
		err = f.stopIfUnused()
	}
	if err != nil {
		return fmt.Errorf("stopping the private Postgres in %s: %w", f, err)
	}
	return nil
}

// stopIfUnused needs the gate, so that nobody joins a server that is about to stop.
func (f folder) stopIfUnused() error {
	if used, err := held(f.path("users.lock")); used || err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	return f.stop(ctx)
}

// connectionURL spells out whatever PGHOST, PGPORT and the like could otherwise change.
func connectionURL(sockets string) string {
	host := strings.ReplaceAll(url.QueryEscape(sockets), "+", "%20") // Postgres URLs do not read + as a space.
	return "postgres://" + superuser + "@/postgres?host=" + host + "&port=" + port + "&sslmode=disable"
}

// poll calls done until it says so, fails, or ctx ends.
func poll(ctx context.Context, done func() (bool, error)) error {
	for {
		if ok, err := done(); ok || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollInterval):
		}
	}
}
