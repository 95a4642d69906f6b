package transfer

import (
	"sync/atomic"
	"time"
)

// Phase is what a copy is doing.
type Phase uint8

// An attempt goes from Comparing to Committing.
const (
	Connecting Phase = iota
	Comparing
	Preparing
	Searching
	Transferring
	Verifying
	Validating
	BackingUp
	Committing
	Syncing
	Reconnecting
	CleaningUp
)

// Progress is the event by which a copy says that a phase begins.
type Progress struct {
	Phase Phase
	// Transferred is set while Transferring. Any goroutine may call it, at any time.
	Transferred func() Transferred
	// Cause is set while Reconnecting.
	Cause error
}

// Transferred is how far an attempt has got with its files. Bytes count before any compression.
type Transferred struct {
	Files   int
	Total   int64
	Done    int64 // what is at the destination, also from earlier attempts and old files
	Sent    int64 // what this attempt has sent
	Elapsed time.Duration
}

// byteCounter counts the bytes that reach the destination in one attempt.
type byteCounter struct {
	files   int
	total   int64
	began   time.Time
	sent    atomic.Int64
	skipped atomic.Int64 // what did not have to travel
}

func newByteCounter(files itemList) *byteCounter {
	counter := &byteCounter{files: len(files), total: sizeOf(files), began: time.Now()}
	for _, it := range files {
		counter.skip(it.stagedBytes)
	}
	return counter
}

func (c *byteCounter) add(bytes int64)  { c.sent.Add(bytes) }
func (c *byteCounter) skip(bytes int64) { c.skipped.Add(bytes) }

func (c *byteCounter) snapshot() Transferred {
	sent := c.sent.Load()
	done := min(c.skipped.Load()+sent, c.total) // a file may grow, or be sent twice
	return Transferred{Files: c.files, Total: c.total, Done: done, Sent: sent, Elapsed: time.Since(c.began)}
}
