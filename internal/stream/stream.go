// Package stream runs one command in a container, over a stream that can be trusted: an exit code is
// returned only if the runtime sent it, and a dead link ends the run.
package stream

import (
	"context"
	"io"
)

// Streams are a command's standard streams. Stdin may be nil.
//
// Run does not wait for a Read of Stdin that is still blocked when the command ends; the caller unblocks it.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	// UserStdin says that Stdin is read by the user's command, and not by one of our scripts. Such a command must be
	// told where its input ends, and may leave that input unread for as long as it likes.
	UserStdin bool
	// HasHeartbeat, if set, reports whether the container writes something every few seconds. Then unread input
	// cannot explain a silent link.
	HasHeartbeat func() bool
	// Repeatable says that the command does nothing by itself, so that it may be started again after any refusal.
	Repeatable bool
}

// Runner runs commands in one container. An error means that there is no exit code. It is a
// *NotStartedError only if the command is known not to have run.
type Runner interface {
	Run(ctx context.Context, argv []string, s Streams) (rc int, err error)
}
