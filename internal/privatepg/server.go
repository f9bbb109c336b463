//go:build unix

package privatepg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// answerTimeout bounds the wait for a server that lives, but neither answers nor recovers.
const answerTimeout = 30 * time.Second

// pidFile is what the server says of itself in postmaster.pid.
type pidFile struct {
	pid     int
	sockets string
	status  string
}

// readPidFile leaves empty what the server has not written yet.
func (f folder) readPidFile() pidFile {
	const pidLine, socketsLine, statusLine = 0, 4, 7
	text, _ := os.ReadFile(filepath.Join(f.data(), "postmaster.pid"))
	lines := append(strings.Split(string(text), "\n"), make([]string, statusLine)...)
	return pidFile{numberIn(lines[pidLine]), lines[socketsLine], strings.TrimSpace(lines[statusLine])}
}

func (p pidFile) answers() bool {
	if p.status != "ready" {
		return false
	}
	conn, err := net.DialTimeout("unix", filepath.Join(p.sockets, socketName), time.Second)
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// ensureRunning returns the folder of the server's socket. It outwaits whatever a
// killed command left half done: an initdb, a start or a stop.
func (f folder) ensureRunning(ctx context.Context) (sockets string, err error) {
	launched, deadline := 0, time.Now().Add(answerTimeout)
	err = poll(ctx, func() (bool, error) {
		vacancy, err := tryLock(f.path("server.lock"), syscall.LOCK_EX)
		switch {
		case err != nil:
			return false, err
		case vacancy != nil && launched != 0:
			vacancy.release()
			return false, f.failure("the server stopped as it started")
		case vacancy != nil:
			launched, err = f.launch(ctx, vacancy)
			deadline = time.Now().Add(answerTimeout)
			return false, err
		}
		p := f.readPidFile()
		if p.status == "starting" { // Recovery from a crash takes as long as it takes.
			deadline = time.Now().Add(answerTimeout)
		} else if time.Now().After(deadline) {
			return false, f.failure("the server does not answer")
		}
		sockets = p.sockets
		return (launched == 0 || p.pid == launched) && p.answers(), nil
	})
	return sockets, err
}

// stop asks for a fast shutdown, which ends sessions and writes a checkpoint.
func (f folder) stop(ctx context.Context) error {
	var signalled pidFile
	err := poll(ctx, func() (bool, error) {
		if alive, err := held(f.path("server.lock")); !alive || err != nil {
			return true, err
		}
		p := f.readPidFile()
		if signalled.pid != 0 || p.pid <= 1 || p.pid != f.launchedPid() && !p.answers() {
			return false, nil // Signalled already, or the id may be a dead server's.
		}
		signalled = p
		if err := syscall.Kill(p.pid, syscall.SIGINT); !errors.Is(err, syscall.ESRCH) {
			return false, err
		}
		return false, nil
	})
	if errors.Is(err, context.DeadlineExceeded) {
		return f.failure("the server did not stop in time")
	}
	if err == nil && filepath.Dir(signalled.sockets) == sharedTemp {
		_ = syscall.Rmdir(signalled.sockets) // Only tidiness: the next start would use it again.
	}
	return err
}

// launchedPid returns the process id of the last server that a command started.
func (f folder) launchedPid() int {
	text, _ := os.ReadFile(f.path("server.lock"))
	return numberIn(string(text))
}

// failure adds the line of the log that most likely gives the cause.
func (f folder) failure(what string) error {
	text, _ := os.ReadFile(f.log())
	for line := range strings.Lines(string(text)) {
		for _, mark := range []string{"FATAL:", "PANIC:", "error:"} {
			if _, cause, ok := strings.Cut(line, mark); ok {
				return fmt.Errorf("%s: %s (see %s)", what, strings.TrimSpace(cause), f.log())
			}
		}
	}
	return fmt.Errorf("%s (see %s)", what, f.log())
}
