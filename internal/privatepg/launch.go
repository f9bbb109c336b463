//go:build unix

package privatepg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

const (
	socketName = ".s.PGSQL." + port
	// longestSocketPath is the limit of macOS; that of Linux is 107.
	longestSocketPath = 103
	// sharedTemp is not $TMPDIR, which may be long, private to root, or differ between commands.
	sharedTemp = "/tmp"
	// inheritedHome names the first of a command's ExtraFiles, on Linux.
	inheritedHome = "/proc/self/fd/3"
)

// settings keep the server small and private. Commits stay durable, as by default.
var settings = []string{
	"listen_addresses=", "port=" + port, "unix_socket_permissions=0700",
	"max_connections=200", "shared_buffers=32MB", "maintenance_work_mem=32MB", "jit=off",
	"wal_level=minimal", "max_wal_senders=0", "min_wal_size=32MB", "max_wal_size=512MB",
	// Statements and the details of errors may hold record values.
	"log_min_error_statement=panic", "log_error_verbosity=terse", "log_checkpoints=off",
	"logging_collector=off",
}

// launcher runs the programs of one start.
type launcher struct {
	folder
	account  account
	programs programs
	// seenHome is the home's path for the account, which differs if it cannot pass
	// the folders above, as with /root. It then goes through the inherited handle.
	seenHome  string
	inherited []*os.File
	output    *os.File
}

// launch creates the database if there is none, and starts the server without
// waiting for it. The lock passes to the server.
func (f folder) launch(ctx context.Context, vacancy *lock) (pid int, err error) {
	defer vacancy.Close()
	l := launcher{folder: f, seenHome: f.home()}
	major, err := f.dataVersion()
	if err != nil {
		return 0, err
	}
	if l.account, err = accountFor(f.home()); err != nil {
		return 0, err
	}
	if l.programs, err = findPrograms(ctx, l.account, major); err != nil {
		return 0, err
	}
	home, err := os.Open(f.home())
	if err != nil {
		return 0, err
	}
	defer home.Close()
	if l.output, err = os.OpenFile(f.log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND|syscall.O_NOFOLLOW, 0o600); err != nil {
		return 0, err
	}
	defer l.output.Close()
	l.inherited = []*os.File{home, vacancy.File}
	if err := l.openHome(ctx, home); err != nil {
		return 0, err
	}
	if major == 0 {
		if err := l.create(ctx); err != nil {
			return 0, err
		}
	}
	return l.serve(ctx, home, vacancy)
}

// dataVersion returns the major version of the database, or 0 if there is none yet.
func (f folder) dataVersion() (int, error) {
	if _, err := os.Stat(f.data()); errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	text, err := os.ReadFile(filepath.Join(f.data(), "PG_VERSION"))
	if errors.Is(err, fs.ErrPermission) {
		return 0, err
	}
	if major := numberIn(string(text)); major > 0 {
		return major, nil
	}
	return 0, fmt.Errorf("%s is not a Postgres database, since it has no PG_VERSION; restore it, or move it away", f.data())
}

// openHome closes the home to other users, since whoever reaches the socket is
// trusted, and finds the account's way in.
func (l *launcher) openHome(ctx context.Context, home *os.File) error {
	if err := home.Chmod(0o700); err != nil {
		return err
	}
	if l.account.reaches(ctx, l.home()) {
		return nil
	}
	if _, err := os.Stat(filepath.Dir(inheritedHome)); err != nil {
		return fmt.Errorf("it cannot run as root, and user %d cannot enter %s; run crosscheck as another user, or move the config", l.account.uid, l.home())
	}
	l.seenHome = inheritedHome
	return nil
}

func (l *launcher) command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := l.account.command(ctx, filepath.Join(l.programs.dir, name), args...)
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = l.output, l.output, l.inherited
	return cmd
}

// create builds the database under another name, so that a data folder is always a whole one.
func (l *launcher) create(ctx context.Context) error {
	const name = "unfinished"
	unfinished := filepath.Join(l.home(), name)
	if err := os.RemoveAll(unfinished); err != nil {
		return err
	}
	err := l.command(ctx, "initdb", "--pgdata", filepath.Join(l.seenHome, name), "--username", superuser,
		"--auth-local=trust", "--auth-host=reject", "--encoding=UTF8", "--locale=C").Run()
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return l.failure("initdb failed")
	}
	return os.Rename(unfinished, l.data())
}

func (l *launcher) serve(ctx context.Context, home *os.File, vacancy *lock) (pid int, err error) {
	sockets, err := l.socketFolder(home)
	if err != nil {
		return 0, err
	}
	l.clearStaleFiles(sockets)
	args := []string{"-D", filepath.Join(l.seenHome, "data"), "-k", sockets}
	for _, setting := range settings {
		args = append(args, "-c", setting)
	}
	cmd := l.command(context.WithoutCancel(ctx), "postgres", args...)
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() { _ = cmd.Wait() }() // Only reaps it: the lock tells when it ends, and the log why.
	if err := vacancy.Truncate(0); err != nil {
		return 0, err
	}
	_, err = vacancy.WriteString(strconv.Itoa(cmd.Process.Pid))
	return cmd.Process.Pid, err
}

// clearStaleFiles removes the lock files of the last server, which is known to be
// gone. Postgres would respect them if another process now had its id. Those of a
// server that somebody started by hand stay.
func (l *launcher) clearStaleFiles(sockets string) {
	if pid := l.readPidFile().pid; pid != 0 && pid == l.launchedPid() {
		os.Remove(filepath.Join(l.data(), "postmaster.pid"))
		os.Remove(filepath.Join(sockets, socketName+".lock"))
	}
}

// socketFolder returns the home if it can, and else a short path that is the same
// at every start, so that a long-lived command finds a restarted server.
func (l *launcher) socketFolder(home *os.File) (string, error) {
	if l.seenHome == l.home() && len(filepath.Join(l.home(), socketName)) <= longestSocketPath && !strings.ContainsAny(l.home(), ",\"\n") {
		return l.home(), nil
	}
	info, err := home.Stat()
	if err != nil {
		return "", err
	}
	stat := info.Sys().(*syscall.Stat_t)
	dir := filepath.Join(sharedTemp, fmt.Sprintf("crosscheck-%d-%x-%x", l.account.uid, stat.Dev, stat.Ino))
	if err = os.Mkdir(dir, 0o700); err == nil && !l.account.isCaller() {
		err = os.Lchown(dir, l.account.uid, l.account.gid)
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return "", err
	}
	if info, err = os.Lstat(dir); err != nil || !info.IsDir() || info.Mode().Perm() != 0o700 || ownerOf(info).uid != l.account.uid {
		return "", fmt.Errorf("%s is meant for its socket, but is not a private folder of user %d; remove it", dir, l.account.uid)
	}
	return dir, nil
}
