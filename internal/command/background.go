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

// awaitQuiet returns when no output has come for quietLimit, or ctx ends.
func (a *activity) awaitQuiet(ctx context.Context) {
	for pause := quietLimit; pause > 0 && clock.Sleep(ctx, pause); {
		pause = quietLimit
		if !a.writing.Load() {
			pause -= time.Since(*a.last.Load()) // the greeting was output
		}
	}
}
