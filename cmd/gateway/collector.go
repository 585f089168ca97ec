package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. That is too often for the few
// megabytes of a quiet gateway, and too much for a busy one, whose heap is
// request bodies that cost nothing to mark.
const (
	leastHeadroom = 48 << 20
	leastPercent  = 10
	// mostPercent also scales the runtime's smallest heap, of 4 MiB, and so an idle gateway's size.
	mostPercent = 500
)

// paceCollector settles, after each collection, how far the heap may grow
// before the next. GOGC stands above it.
func paceCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}

func percentFor(live uint64) int {
	return int(min(max(100*leastHeadroom/(live+1), leastPercent), mostPercent))
}
