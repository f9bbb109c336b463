package main

import (
	"context"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// usualMemory is what the Go runtime may hold while entities are of ordinary size.
const usualMemory = 135 << 20

// boundHeap has garbage collected sooner than let the process pass usualMemory. When
// huge entities need more, the bound follows them: a fixed one would have the collector
// run without pause. Go's own settings take its place, if the user gives any.
func boundHeap(ctx context.Context) {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") != "" {
		return
	}
	debug.SetGCPercent(300)
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for ticker := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-ticker {
		metrics.Read(live)
		debug.SetMemoryLimit(max(usualMemory, int64(live[0].Value.Uint64())*3/2))
	}
}
