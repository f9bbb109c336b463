package testenv

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// packageDir is where go test started this process, before any test could change directory.
var packageDir, _ = os.Getwd()

var buildOnce = sync.OnceValues(build)

// Binary returns the path of the crosscheck command, built once per test process.
func Binary(t testing.TB) string {
	t.Helper()
	path, err := buildOnce()
	require.NoError(t, err)
	return path
}

func build() (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dependOnSources(root)
	builds := filepath.Join(root, "bin", "test")
	removeAbandoned(builds)
	path := filepath.Join(builds, strconv.Itoa(os.Getpid()), "crosscheck")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/crosscheck")
	command.Dir = root
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build ./cmd/crosscheck: %w\n%s", err, output)
	}
	return path, nil
}

func moduleRoot() (string, error) {
	for dir := packageDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", fmt.Errorf("no go.mod in or above %s", packageDir)
}

// dependOnSources lists the module's folders. go test notices that, and so does not
// reuse a cached result after a change to code that only the binary holds.
func dependOnSources(root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != root && (entry.Name() == "bin" || strings.HasPrefix(entry.Name(), ".")) {
			return filepath.SkipDir
		}
		return nil
	})
}

// removeAbandoned deletes the builds of test processes that have ended, since none can delete its own.
func removeAbandoned(builds string) {
	entries, _ := os.ReadDir(builds)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && ended(pid) {
			_ = os.RemoveAll(filepath.Join(builds, entry.Name()))
		}
	}
}

func ended(pid int) bool {
	process, err := os.FindProcess(pid)
	return err != nil || errors.Is(process.Signal(syscall.Signal(0)), os.ErrProcessDone)
}
