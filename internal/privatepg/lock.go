//go:build unix

package privatepg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

// lock is a held flock. It is the system call itself rather than a library,
// because the server has to inherit the open file.
type lock struct{ *os.File }

// tryLock returns nil if another holder is in the way. The mode is LOCK_EX or LOCK_SH.
func tryLock(path string, mode int) (*lock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(file.Fd()), mode|syscall.LOCK_NB); err == nil {
		return &lock{file}, nil
	}
	file.Close()
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, nil
	}
	return nil, fmt.Errorf("locking %s: %w", path, err)
}

func waitLock(ctx context.Context, path string, mode int) (l *lock, err error) {
	err = poll(ctx, func() (bool, error) {
		l, err = tryLock(path, mode)
		return l != nil, err
	})
	return l, err
}

func held(path string) (bool, error) {
	l, err := tryLock(path, syscall.LOCK_EX)
	if l != nil {
		l.release()
	}
	return l == nil, err
}

// release unlocks before it closes: a child that another goroutine has just
// forked shares the file until it execs, and would keep the lock that long.
func (l *lock) release() {
	_ = syscall.Flock(int(l.Fd()), syscall.LOCK_UN) // Closing unlocks too.
	l.Close()
}
