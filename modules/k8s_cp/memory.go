package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Go lets the heap grow to twice of what is in use. For a large tree that is much memory in an operator's pod. A lower
// percentage from the start would slow small copies down.
const (
	largeHeap          = 32 << 20
	largeHeapGCPercent = 30
	heapCheckInterval  = 100 * time.Millisecond
)

// limitHeapGrowth waits until the heap is large, and then has the garbage collector run more often.
func limitHeapGrowth(ctx context.Context) {
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	isLarge := func(context.Context) (bool, error) {
		metrics.Read(inUse)
		return inUse[0].Value.Uint64() >= largeHeap, nil
	}
	if wait.PollUntilContextCancel(ctx, heapCheckInterval, false, isLarge) == nil {
		debug.SetGCPercent(largeHeapGCPercent)
	}
}
