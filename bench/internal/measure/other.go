package measure

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// Other times work that a running process is asked to do. The peak is that of the process's whole life.
// Without /proc, only the wall time is measured.
func Other(pid int, work func() error) (Sample, error) {
	before := processCPU(pid)
	sample, err := Func(work)
	sample.CPU, sample.PeakRSS = processCPU(pid)-before, PeakRSS(pid)
	return sample, err
}

func processCPU(pid int) time.Duration {
	const userField, systemField, tick = 11, 12, 10 * time.Millisecond
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The fields are counted from the end of the name, which may hold spaces.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	if len(fields) <= systemField {
		return 0
	}
	user, _ := strconv.Atoi(fields[userField])
	system, _ := strconv.Atoi(fields[systemField])
	return time.Duration(user+system) * tick
}
