package main

import (
	"context"
	"runtime"
	"runtime/debug"
	"testing"
)

func TestOnlyALargeHeapIsCollectedMoreOften(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	runtime.GC()
	ctx, cancel := context.WithTimeout(t.Context(), 3*heapCheckInterval)
	defer cancel()
	limitHeapGrowth(ctx)
	if got := debug.SetGCPercent(100); got != 100 {
		t.Errorf("with a small heap, the percentage is %d", got)
	}

	data := make([]byte, largeHeap)
	runtime.GC()
	limitHeapGrowth(t.Context())
	runtime.KeepAlive(data)
	if got := debug.SetGCPercent(100); got != largeHeapGCPercent {
		t.Errorf("with a large heap, the percentage is %d", got)
	}
}
