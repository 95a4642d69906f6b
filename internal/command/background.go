package command

import (
	"context"
	"io"
	"sync/atomic"
	"time"

	"ferry.kube/internal/clock"
)

// quietLimit is how long the output of a command that has ended must be quiet. The runtime sends the status only
// when the output is closed, and a process that the command has left in the background can hold it for ever.
const quietLimit = 5 * time.Second

const heldOutputWarning = "the command has ended, but a background process still holds its output. That process was left running, " +
	"and may block or die when it next writes; redirect its output, as in: daemon >/dev/null 2>&1 &"

// activity notes when a command's output last came.
type activity struct {
	writing atomic.Bool // a slow local disk is no quiet
	last    atomic.Pointer[time.Time]
}

func (a *activity) track(to io.Writer) io.Writer {
	return sink(func(p []byte) {
		a.writing.Store(true)
		_, _ = to.Write(p) // it is an outlet
		a.last.Store(new(time.Now()))
		a.writing.Store(false)
	})
}

// awaitQuiet returns true when no output has come for quietLimit, and false if ctx ends first.
func (a *activity) awaitQuiet(ctx context.Context) bool {
	for pause := quietLimit; clock.Sleep(ctx, pause); {
		if a.writing.Load() {
			pause = quietLimit
			continue
		}
		pause = quietLimit - time.Since(*a.last.Load()) // the greeting was output
		if pause <= 0 {
			return true
		}
	}
	return false
}
