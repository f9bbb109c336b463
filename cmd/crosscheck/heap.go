package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// usualMemory is what the Go runtime may hold while entities are of ordinary size,
	// and usualLive the most of that which is then in use.
	usualMemory = 135 << 20
	usualLive   = 85 << 20
)

// boundHeap has garbage collected sooner than let the process pass usualMemory. When
// huge entities need more, the bound follows them: a fixed one would have the collector
// run without pause. Go's own settings take its place, if the user gives any.
func boundHeap() {
	if os.Getenv("GOMEMLIMIT")+os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		followLiveHeap([]metrics.Sample{{Name: "/gc/heap/live:bytes"}})
	}
}

// followLiveHeap sets the bound now, and again after each collection.
func followLiveHeap(live []metrics.Sample) {
	metrics.Read(live)
	debug.SetMemoryLimit(usualMemory + 2*max(0, int64(live[0].Value.Uint64())-usualLive))
	runtime.AddCleanup(new(*byte), followLiveHeap, live)
}
