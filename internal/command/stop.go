package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

//go:embed stop.sh
var stopSource string

// The exit codes with which stop.sh succeeds.
const (
	stoppedAll     = 0
	nothingRunning = 3
)

// stopTimeout and finalOutputTimeout together fit into the time that a process has for cleaning up after a signal.
const stopTimeout = 15 * time.Second

func withStopTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, stopTimeout, fmt.Errorf("the container did not answer within %v", stopTimeout))
}

// stopCommand ends the command and its children, on a stream of its own. wasRunning says whether any of them ran.
func (w *wrapper) stopCommand(ctx context.Context, runner stream.Runner) (wasRunning bool, err error) {
	if w.pid <= 1 || w.leaderPID <= 1 { // These would stand for all of the container's processes.
		return false, errors.New("its process is not known")
	}
	ctx, cancel := withStopTimeout(ctx)
	defer cancel()
	var stdout strings.Builder
	argv := []string{"sh", "-c", shell.Compact(stopSource), w.Nonce, strconv.Itoa(w.pid), strconv.Itoa(w.leaderPID)}
	code, err := runner.Run(ctx, argv, stream.Streams{Stdout: &stdout, Stderr: io.Discard, Repeatable: true})
	switch {
	case err != nil:
		return false, err
	case code == stoppedAll:
		return true, nil
	case code == nothingRunning:
		return false, nil
	case stdout.Len() > 0:
		return true, errors.New(strings.TrimSpace(stdout.String()))
	default:
		return true, fmt.Errorf("the script that stops it exited with %d", code)
	}
}

// stopShell is for a stream that broke before the ready line. If it was the runtime that died, the shell's stdin
// stays open, and it would wait for its script for ever. The end of ctx does not keep it from being stopped.
func (w *wrapper) stopShell(ctx context.Context, runner stream.Runner) error {
	ctx, cancel := withStopTimeout(context.WithoutCancel(ctx))
	defer cancel()
	if err := w.Stop(ctx, runner); err != nil {
		return &shell.LeftoverWarning{What: "a shell process", Cause: err}
	}
	return nil
}
