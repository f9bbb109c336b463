package checktest

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"crosscheck/internal/store"
	"crosscheck/internal/testenv"
)

// Process is the binary, running in the config's folder. It is killed when the test ends.
type Process struct {
	Stdout, Stderr Output

	t     testing.TB
	cmd   *exec.Cmd
	ended chan struct{}
}

// Output is what a process has written so far.
type Output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// Spawn starts the binary.
func (r *Rig) Spawn(args ...string) *Process { return r.SpawnWith(nil, args...) }

// SpawnWith is Spawn with more environment variables, each as NAME=value.
func (r *Rig) SpawnWith(env []string, args ...string) *Process {
	r.T.Helper()
	p := &Process{t: r.T, cmd: exec.CommandContext(r.T.Context(), testenv.Binary(r.T), args...), ended: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr = filepath.Dir(r.File), &p.Stdout, &p.Stderr
	p.cmd.Env = append(append(os.Environ(), "CROSSCHECK_CONFIG="+filepath.Base(r.File)), env...)
	require.NoError(r.T, p.cmd.Start())
	go func() {
		_ = p.cmd.Wait() // Wait reports the exit code.
		close(p.ended)
	}()
	r.T.Cleanup(func() { <-p.ended })
	return p
}

// CLI runs the binary to its end, and requires an exit code.
func (r *Rig) CLI(code int, args ...string) *Process {
	r.T.Helper()
	p := r.Spawn(args...)
	require.Equal(r.T, code, p.Wait(), "stdout: %s\nstderr: %s", &p.Stdout, &p.Stderr)
	return p
}

// Signal sends the process a signal. After SIGSTOP it waits for the stop, which each thread takes in its own time.
func (p *Process) Signal(signal os.Signal) {
	require.NoError(p.t, p.cmd.Process.Signal(signal))
	if signal == syscall.SIGSTOP {
		_, err := syscall.Wait4(p.PID(), nil, syscall.WUNTRACED, nil)
		require.NoError(p.t, err)
	}
}

// Kill ends the process with SIGKILL, if it still runs, and waits for that.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // It may have ended.
	<-p.ended
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Ended reports whether the process has ended.
func (p *Process) Ended() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// Wait returns the exit code, or -1 if a signal ended the process.
func (p *Process) Wait() int {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.t.Context(), Timeout)
	defer cancel()
	select {
	case <-p.ended:
	case <-ctx.Done():
		require.FailNow(p.t, "the process did not end", "stderr: %s", &p.Stderr)
	}
	return p.cmd.ProcessState.ExitCode()
}

// Run returns the run that the process printed with --json.
func (p *Process) Run() *store.Run {
	p.t.Helper()
	var run store.Run
	require.NoError(p.t, json.Unmarshal([]byte(p.Stdout.String()), &run), p.Stdout.String())
	return &run
}
