package job

import (
	"runtime/metrics"
	"sync"
	"time"

	"crosscheck/internal/store"
)

// meter measures what the process uses. Runs that overlap share its CPU time between them.
type meter struct {
	mu   sync.Mutex
	cpu  time.Duration // At the last beat.
	peak int64         // The process's peak resident memory at the last reset.
}

func (m *meter) reset() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.cpu > 0 { // The process's start counts towards its first run.
		m.cpu, m.peak = processUsage()
	}
}

// beat returns the CPU time since the last call, and the memory in use. The system
// keeps one peak for the life of a process, so it only counts if it has just risen.
func (m *meter) beat() store.Beat {
	m.mu.Lock()
	defer m.mu.Unlock()
	cpu, peak := processUsage()
	held := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(held)
	b := store.Beat{CPUSeconds: (cpu - m.cpu).Seconds(), MemoryBytes: int64(held[0].Value.Uint64() - held[1].Value.Uint64())}
	if m.cpu = cpu; peak > m.peak {
		b.MemoryBytes = peak
	}
	return b
}
