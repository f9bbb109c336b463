//go:build unix

package privatepg

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// account is the user that Postgres runs as.
type account struct {
	uid, gid int
}

// accountFor returns the caller, unless that is root, which Postgres refuses.
// Root runs it as the owner of its home, and gives a home of its own away.
func accountFor(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{os.Geteuid(), os.Getegid()}, nil
	}
	info, err := os.Stat(home)
	if err != nil {
		return account{}, err
	}
	if a := ownerOf(info); a.uid != 0 {
		return a, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		if u, err := user.Lookup(name); err == nil {
			uid, _ := strconv.Atoi(u.Uid)
			gid, _ := strconv.Atoi(u.Gid)
			a := account{uid, gid}
			return a, a.receive(home)
		}
	}
	return account{}, errors.New("it cannot run as root, and there is no user postgres or nobody; add one, or run crosscheck as another user")
}

func ownerOf(info fs.FileInfo) account {
	stat := info.Sys().(*syscall.Stat_t)
	return account{int(stat.Uid), int(stat.Gid)}
}

// receive makes the account own a tree. The top goes last, so that an
// interrupted handover is taken up again.
func (a account) receive(top string) error {
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		return os.Lchown(path, a.uid, a.gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(top, a.uid, a.gid)
}

func (a account) isCaller() bool { return a.uid == os.Geteuid() }

// command runs a program as the account. It gets a session of its own, so that
// Ctrl-C leaves crosscheck a store to record its stop in. It gets none of the
// environment but what finds libraries: the rest holds passwords and PG* settings.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return name != "PATH" && !strings.HasSuffix(name, "LIBRARY_PATH")
	}), "LC_ALL=C", "TZ=UTC")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // Its children too.
	if !a.isCaller() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}
	}
	return cmd
}

// reaches reports whether the account may pass through every folder of a path.
func (a account) reaches(ctx context.Context, dir string) bool {
	return a.isCaller() || a.command(ctx, "/bin/sh", "-c", `cd "$0"`, dir).Run() == nil
}
