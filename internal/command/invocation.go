package command

import (
	"context"
	"errors"
	"io"
	"time"

	"ferry.kube/internal/stream"
)

// invocation is a command whose standard streams are open.
type invocation struct {
	Executor

	argv           []string
	dir            string
	env            map[string]string
	timeout        time.Duration
	isPlain        bool
	needsShell     bool
	stdin          io.Reader // may be nil
	stdinSize      int64     // when it was opened, and 0 for a device
	stdout, stderr io.Writer
}

// runOnOwnStream wraps the command only where it must. Run directly, it needs no shell and shows as itself to audit and
// policy.
func runOnOwnStream(ctx context.Context, inv invocation) (int, error) {
	if inv.isPlain {
		return inv.runDirectly(ctx)
	}
	code, err := inv.runWrapped(ctx)
	switch {
	case !errors.Is(err, stream.ErrNoShell):
		return code, err
	case inv.needsShell:
		return 0, &ShellRequiredError{Err: err}
	default:
		return inv.runDirectly(ctx)
	}
}

// unknownOutcomeError is for a failure after which nothing more is known of the command.
func (inv invocation) unknownOutcomeError(cause error) error {
	return &UnknownOutcomeError{Err: cause, HadInput: inv.stdin != nil}
}
