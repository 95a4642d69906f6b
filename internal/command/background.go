package command

import (
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"ferry.kube/internal/retry"
)

// quietPeriod is how long the output of a command that has ended must be quiet. The runtime sends the status only
// when the output is closed, and a process that the command has left in the background can hold it for ever.
const quietPeriod = 5 * time.Second

var errOutputHeld = errors.New("the command has ended, but a background process still holds its output. " +
	"That process was left running, and may block or die when it next writes; " +
	"redirect its output, as in: daemon >/dev/null 2>&1 &")

// outputActivity records when a command's output last came.
type outputActivity struct {
	writing     atomic.Bool // A write to a slow local disk counts as activity.
	lastWriteAt atomic.Pointer[time.Time]
}

// track records the writes to w, which must not fail.
func (a *outputActivity) track(w io.Writer) writeFunc {
	return func(p []byte) {
		a.writing.Store(true)
		_, _ = w.Write(p)
		a.lastWriteAt.Store(new(time.Now()))
		a.writing.Store(false)
	}
}

// awaitQuiet waits for quietPeriod at least, and until no output has come for that long, or ctx ends.
func (a *outputActivity) awaitQuiet(ctx context.Context) {
	for delay := quietPeriod; delay > 0; delay = a.timeUntilQuiet() {
		if err := retry.Sleep(ctx, delay); err != nil {
			return
		}
	}
}

func (a *outputActivity) timeUntilQuiet() time.Duration {
	if a.writing.Load() {
		return quietPeriod
	}
	if last := a.lastWriteAt.Load(); last != nil {
		return quietPeriod - time.Since(*last)
	}
	return 0
}
