// Package measure times commands and prints the results, for every benchmark under bench/.
package measure

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Sample is what one piece of work cost.
type Sample struct {
	Wall time.Duration
	// CPU is user and system time together.
	CPU time.Duration
	// PeakRSS is the most resident memory, in bytes, or 0 if it was not measured.
	PeakRSS int64
}

// Result is a command that ran to its end.
type Result struct {
	Sample
	ExitCode       int
	Stdout, Stderr []byte
}

// Build compiles crosscheck into a folder, and returns the binary's path.
func Build(ctx context.Context, dir string) (string, error) {
	binary := filepath.Join(dir, "crosscheck")
	output, err := exec.CommandContext(ctx, "go", "build", "-o", binary, "crosscheck/cmd/crosscheck").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("build crosscheck: %w\n%s", err, output)
	}
	return binary, nil
}

// Run times a whole command. An exit code that is not 0 is no error. Output is kept in the
// result, unless the command already has a place for it.
func Run(cmd *exec.Cmd) (Result, error) {
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &stderr
	}
	start := time.Now()
	if err := cmd.Start(); err != nil {
		return Result{}, err
	}
	peak := watchPeak(cmd.Process.Pid)
	err := cmd.Wait()
	sample := Sample{Wall: time.Since(start), PeakRSS: peak()}
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		return Result{}, err
	}
	state := cmd.ProcessState
	sample.CPU = state.UserTime() + state.SystemTime()
	if runtime.GOOS == "darwin" {
		sample.PeakRSS = state.SysUsage().(*syscall.Rusage).Maxrss
	}
	return Result{Sample: sample, ExitCode: state.ExitCode(), Stdout: stdout.Bytes(), Stderr: stderr.Bytes()}, nil
}

// watchPeak follows a process's peak memory, until the function that it returns is called.
// Linux's own figure at exit will not do: it starts from the peak of the parent process.
func watchPeak(pid int) func() int64 {
	stop, result := make(chan struct{}), make(chan int64)
	go func() {
		var peak int64
		for pause := 2 * time.Millisecond; ; pause = min(pause+time.Millisecond, 20*time.Millisecond) {
			select {
			case <-stop:
				result <- peak
				return
			case <-time.After(pause):
				peak = max(peak, PeakRSS(pid))
			}
		}
	}()
	return func() int64 {
		close(stop)
		return <-result
	}
}

// PeakRSS returns the most resident memory that a running process has had, in bytes,
// or 0 where there is no /proc to tell.
func PeakRSS(pid int) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := bytes.Cut(status, []byte("VmHWM:"))
	var kibibytes int64
	_, _ = fmt.Sscan(string(rest), &kibibytes)
	return kibibytes << 10
}

// Func times work that is done in this process.
func Func(work func() error) (Sample, error) {
	start, before := time.Now(), ownCPU()
	err := work()
	return Sample{Wall: time.Since(start), CPU: ownCPU() - before}, err
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Median returns the sample with the middle wall time, but with the highest peak memory of them all.
func Median(samples []Sample) Sample {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b Sample) int { return cmp.Compare(a.Wall, b.Wall) })
	median := sorted[len(sorted)/2]
	for _, s := range samples {
		median.PeakRSS = max(median.PeakRSS, s.PeakRSS)
	}
	return median
}
