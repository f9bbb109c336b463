//go:build unix

package privatepg

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// holdVariable turns the test binary into a command that uses the server in that
// folder until its input ends.
const holdVariable = "PRIVATEPG_TEST_HOLD"

func TestMain(m *testing.M) {
	if dir := os.Getenv(holdVariable); dir != "" {
		if err := hold(dir); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	if os.Getenv(binVariable) == "" {
		useStackPrograms()
	}
	m.Run()
}

func useStackPrograms() {
	for _, pattern := range []string{"../../.stack/outside/tools/postgres-*/bin", "../../.stack/tools/postgres-*/bin"} {
		if matches, _ := filepath.Glob(pattern); len(matches) > 0 {
			dir, _ := filepath.EvalSymlinks(matches[0])
			dir, _ = filepath.Abs(dir)
			_ = os.Setenv(binVariable, dir)
			return
		}
	}
}

func hold(dir string) error {
	url, release, err := Start(context.Background(), dir)
	if err != nil {
		return err
	}
	fmt.Println(url)
	_, _ = io.Copy(io.Discard, os.Stdin)
	return release()
}

// holder is another process that uses the server.
type holder struct {
	*exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

func startHolder(t *testing.T, dir string, as *syscall.Credential, binary string) holder {
	t.Helper()
	cmd := exec.Command(binary)
	cmd.Dir, cmd.Env = "/", append(os.Environ(), holdVariable+"="+dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: as}
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { input.Close(); _ = cmd.Wait() })
	return holder{cmd, input, bufio.NewReader(output)}
}

func self(t *testing.T) string {
	t.Helper()
	binary, err := os.Executable()
	require.NoError(t, err)
	return binary
}

func (h holder) url(t *testing.T) string {
	t.Helper()
	line, _ := h.output.ReadString('\n')
	require.True(t, strings.HasPrefix(line, "postgres://"), line)
	return strings.TrimSpace(line)
}

func (h holder) finish(t *testing.T) {
	t.Helper()
	h.input.Close()
	require.NoError(t, h.Wait())
}

func (h holder) kill(t *testing.T) {
	t.Helper()
	require.NoError(t, h.Process.Kill())
	require.Error(t, h.Wait())
}

// openFolder returns a short path that every user can reach.
func openFolder(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp(sharedTemp, "pg")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	require.NoError(t, os.Chmod(dir, 0o755))
	return dir
}

func start(t *testing.T, dir string) (url string, release func() error) {
	t.Helper()
	url, release, err := Start(t.Context(), dir)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, release()) })
	return url, release
}

// query returns the last value that the statements give.
func query(t *testing.T, url, statements string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), statements).ReadAll()
	require.NoError(t, err)
	if rows := results[len(results)-1].Rows; len(rows) > 0 {
		return string(rows[0][0])
	}
	return ""
}

func running(t *testing.T, dir string) bool {
	t.Helper()
	alive, err := held(folder(dir).path("server.lock"))
	require.NoError(t, err)
	return alive
}
