//go:build unix

package privatepg

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	startTime = "SELECT pg_postmaster_start_time()"
	remember  = "CREATE TABLE kept AS SELECT 'still here' AS note"
	recall    = "SELECT note FROM kept"
)

// The steps share one database, since creating it takes most of the time.
func TestLifeOfAServer(t *testing.T) {
	dir := filepath.Join(openFolder(t), "my files & more", ".crosscheck")
	f := folder(dir)

	t.Run("commands that start at once share one server, and the last stops it", func(t *testing.T) {
		holders := []holder{startHolder(t, dir, nil, self(t)), startHolder(t, dir, nil, self(t)), startHolder(t, dir, nil, self(t))}
		url, release := start(t, dir)
		query(t, url, remember)
		for _, h := range holders {
			assert.Equal(t, url, h.url(t))
		}
		require.NoError(t, release())
		require.NoError(t, release(), "a second call does nothing")
		for _, h := range holders {
			assert.Equal(t, "still here", query(t, url, recall))
			h.finish(t)
		}
		assert.False(t, running(t, dir))
	})

	t.Run("it is private and durable, whatever the environment says", func(t *testing.T) {
		for name, value := range map[string]string{"PGPORT": "1", "PGHOST": dir, "PGUSER": "x", "PGDATABASE": "x", "PGDATA": dir, "PGSSLMODE": "require"} {
			t.Setenv(name, value)
		}
		url, _ := start(t, dir)
		for setting, want := range map[string]string{"listen_addresses": "", "fsync": "on", "synchronous_commit": "on", "server_encoding": "UTF8"} {
			assert.Equal(t, want, query(t, url, "SHOW "+setting), setting)
		}
		info, err := os.Stat(f.readPidFile().sockets)
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
		ignored, err := os.ReadFile(f.path(".gitignore"))
		require.NoError(t, err)
		assert.Equal(t, "*\n", string(ignored))
	})

	t.Run("a command after kill -9 attaches", func(t *testing.T) {
		h := startHolder(t, dir, nil, self(t))
		started := query(t, h.url(t), startTime)
		h.kill(t)
		url, release := start(t, dir)
		assert.Equal(t, started, query(t, url, startTime))
		require.NoError(t, release())
		assert.False(t, running(t, dir))
	})

	t.Run("a killed server comes back at the same URL", func(t *testing.T) {
		before, _ := start(t, dir)
		require.NoError(t, syscall.Kill(f.readPidFile().pid, syscall.SIGKILL))
		require.Eventually(t, func() bool { return !f.readPidFile().answers() }, 10*time.Second, pollInterval)
		start(t, dir)
		assert.Equal(t, "still here", query(t, before, recall))
	})

	t.Run("a copy made while it runs is another server", func(t *testing.T) {
		original, _ := start(t, dir)
		twin := filepath.Join(openFolder(t), ".crosscheck")
		require.NoError(t, exec.Command("cp", "-R", dir, twin).Run())
		url, release := start(t, twin)
		query(t, url, "DROP TABLE kept")
		require.NoError(t, release())
		assert.Equal(t, "still here", query(t, original, recall))
	})

	t.Run("data of another major version is kept", func(t *testing.T) {
		replaceFile(t, filepath.Join(f.data(), "PG_VERSION"), "12345\n")
		_, _, err := Start(t.Context(), dir)
		require.ErrorContains(t, err, "its data is from Postgres 12345")
		assert.ErrorContains(t, err, "pg_upgrade")
	})

	t.Run("a server that cannot start says why", func(t *testing.T) {
		replaceFile(t, filepath.Join(f.data(), "postgresql.auto.conf"), "no_such_setting = 1\n")
		_, _, err := Start(t.Context(), dir)
		require.ErrorContains(t, err, "contains errors")
		assert.ErrorContains(t, err, f.log())
	})

	t.Run("nothing was lost", func(t *testing.T) {
		url, _ := start(t, dir)
		assert.Equal(t, "still here", query(t, url, recall))
	})
}

func replaceFile(t *testing.T, path, text string) {
	t.Helper()
	before, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	t.Cleanup(func() { require.NoError(t, os.WriteFile(path, before, 0o600)) })
}

func TestLongPathBelowAClosedFolder(t *testing.T) {
	closed := openFolder(t)
	require.NoError(t, os.Chmod(closed, 0o700))
	dir := filepath.Join(closed, strings.Repeat("long", 40), ".crosscheck")
	url, release := start(t, dir)
	query(t, url, remember)
	sockets := folder(dir).readPidFile().sockets
	require.NoError(t, release())
	assert.NoDirExists(t, sockets)

	require.NoError(t, os.Mkdir(sockets, 0o755))
	_, _, err := Start(t.Context(), dir)
	require.NoError(t, os.Remove(sockets))
	require.ErrorContains(t, err, "is not a private folder")

	again, _ := start(t, dir)
	assert.Equal(t, url, again)
	assert.Equal(t, "still here", query(t, url, recall))
}

func TestOrdinaryUser(t *testing.T) {
	parent := openFolder(t)
	dir, binary := filepath.Join(parent, ".crosscheck"), self(t)
	var as *syscall.Credential
	if os.Geteuid() == 0 {
		a, err := accountFor(parent)
		require.NoError(t, err)
		as, binary = &syscall.Credential{Uid: uint32(a.uid), Gid: uint32(a.gid)}, filepath.Join(parent, "test")
		require.NoError(t, exec.Command("cp", self(t), binary).Run())
	}
	h := startHolder(t, dir, as, binary)
	query(t, h.url(t), remember)
	h.finish(t)

	url, release := start(t, dir)
	assert.Equal(t, "still here", query(t, url, recall))
	require.NoError(t, release())

	h = startHolder(t, dir, as, binary)
	assert.Equal(t, "still here", query(t, h.url(t), recall), "a start by root leaves the folder usable")
}

func TestInterruptedCreation(t *testing.T) {
	dir := filepath.Join(openFolder(t), ".crosscheck")
	creating := func() bool {
		_, err := os.Stat(folder(dir).path("postgres", "unfinished", "PG_VERSION"))
		return err == nil
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_ = poll(ctx, func() (bool, error) { return creating(), nil })
		cancel()
	}()
	_, _, err := Start(ctx, dir)
	require.ErrorIs(t, err, context.Canceled)
	assert.False(t, running(t, dir))

	require.NoError(t, os.RemoveAll(folder(dir).path("postgres", "unfinished")))
	h := startHolder(t, dir, nil, self(t))
	require.Eventually(t, creating, 30*time.Second, pollInterval)
	h.kill(t)
	url, _ := start(t, dir)
	assert.Equal(t, "1", query(t, url, "SELECT 1"))
}

func TestForeignDataFolderIsKept(t *testing.T) {
	f := folder(openFolder(t))
	require.NoError(t, os.MkdirAll(filepath.Join(f.data(), "precious"), 0o700))
	_, _, err := Start(t.Context(), string(f))
	require.ErrorContains(t, err, "is not a Postgres database")
	assert.DirExists(t, filepath.Join(f.data(), "precious"))
}
