//go:build unix

package job

import (
	"runtime"
	"syscall"
	"time"
)

// processUsage returns the process's CPU time, and its peak resident memory in bytes.
func processUsage() (cpu time.Duration, peak int64) {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It only fails on bad arguments.
	if peak = usage.Maxrss; runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()), peak
}
