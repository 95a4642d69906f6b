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
var stopBody string

var stopSource = shell.HasArgumentSource + stopBody

// The exit codes with which stop.sh succeeds.
const (
	stoppedAll     = 0
	nothingRunning = 3
)

const (
	// stopTimeout and finalOutputTimeout together fit into the time that a process has for cleaning up after a signal.
	stopTimeout = 15 * time.Second
	// finalOutputTimeout is how long the output of a command that was stopped may take to arrive.
	finalOutputTimeout = 3 * time.Second
)

// errUnknownProcess is for a PID of 0 or 1, which would stand for all of the container's processes.
var errUnknownProcess = errors.New("its process is not known")

func withStopTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, stopTimeout, fmt.Errorf("the container did not answer within %v", stopTimeout))
}

// processes selects what stop.sh ends, with its descendants. A PID of 0 selects nothing.
type processes struct {
	parentPID int    // its children
	leaderPID int    // the other members of its session
	tag       string // those that have it in their environment
}

// stopProcesses works on a stream of its own. wasRunning says whether any of the processes ran.
func (p *parentShell) stopProcesses(ctx context.Context, which processes) (wasRunning bool, err error) {
	ctx, cancel := withStopTimeout(ctx)
	defer cancel()
	var stdout strings.Builder
	parent, leader := pidOrNone(which.parentPID), pidOrNone(which.leaderPID)
	argv := []string{"sh", "-c", shell.Compact(stopSource), p.Nonce, parent, leader, which.tag}
	code, err := p.executor.Runner.Run(ctx, argv, stream.Streams{Stdout: &stdout, Stderr: io.Discard, Repeatable: true})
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

func pidOrNone(pid int) string {
	if pid == 0 {
		return "none"
	}
	return strconv.Itoa(pid)
}

// stoppedError says what became of a command that had to be stopped, given the results of stopProcesses.
func stoppedError(reason error, wasRunning bool, failure error) error {
	switch {
	case failure != nil:
		return &StopError{Reason: reason, Failure: failure}
	case wasRunning:
		return fmt.Errorf("%w. It was stopped, with its children", reason)
	default:
		return fmt.Errorf("%w. None of its processes is running any more", reason)
	}
}

// stopLoader is for a stream that broke before the ready line. If it was the runtime that died, the shell's stdin
// stays open, and it would wait for its script for ever. The end of ctx does not keep it from being stopped.
func (p *parentShell) stopLoader(ctx context.Context) error {
	ctx, cancel := withStopTimeout(context.WithoutCancel(ctx))
	defer cancel()
	if err := p.Stop(ctx, p.executor.Runner); err != nil {
		return &shell.LeftoverWarning{What: "a shell process", Cause: err}
	}
	return nil
}
