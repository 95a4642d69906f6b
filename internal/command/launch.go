package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"ferry.kube/internal/stream"
)

// runOut is how long a command that cannot be stopped may go on writing, after its output is of no more use.
const runOut = 5 * time.Second

// launch is one command, with all that it is given.
type launch struct {
	runner stream.Runner
	warn   func(string)

	argv           []string
	dir            string
	env            map[string]string
	timeout        time.Duration
	stdin          io.Reader // may be nil
	stdout, stderr io.Writer
}

// run wraps the command only where it must. As given, it needs no shell and shows as itself to audit and policy.
func (l launch) run(ctx context.Context) (int, error) {
	needsShell := l.dir != "" || len(l.env) > 0
	if !needsShell && l.timeout == 0 && l.stdin == nil {
		return l.runAsGiven(ctx)
	}
	rc, err := l.runWrapped(ctx)
	switch {
	case !errors.Is(err, stream.ErrNoShell):
		return rc, err
	case needsShell:
		return 0, fmt.Errorf("chdir and env need a shell, but %w", err)
	default:
		return l.runAsGiven(ctx)
	}
}

func (l launch) runAsGiven(ctx context.Context) (int, error) {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	if l.timeout > 0 {
		defer time.AfterFunc(l.timeout, func() { giveUp(l.expiry()) }).Stop()
	}
	fault := &fault{react: func(err error) { time.AfterFunc(runOut, func() { giveUp(err) }) }}
	streams := stream.Streams{Stdout: fault.outlet(l.stdout), Stderr: fault.outlet(l.stderr), ForeignStdin: true}
	input := &meteredInput{Reader: l.stdin}
	if l.stdin != nil {
		streams.Stdin = input
	}
	rc, err := l.runner.Run(ctx, l.argv, streams)
	switch {
	case fault.err() != nil && err == nil:
		return 0, fault.err()
	case fault.err() != nil:
		return 0, l.lost(fault.err())
	// Nothing keeps the outputs open, and containerd cuts the input when one closes.
	case err == nil && rc == 0 && l.stdin != nil && !input.exhausted.Load():
		err = errors.New("the command ended before all its input was sent; without sh in the container, the runtime may have cut it short")
	case err == nil && rc == 0 && l.stdin != nil:
		l.warn("it is unproven that the command got all its input: without sh in the container, " +
			"the runtime cuts it short if the program closes its stdout or stderr")
	case err == nil || !stream.Started(err):
	case errors.Is(err, ErrTimedOut):
		err = unstopped(err, stream.ErrNoShell)
	default:
		err = l.lost(err)
	}
	return rc, err
}

func (l launch) expiry() error {
	return fmt.Errorf("%w after %.0f s (option timeout)", ErrTimedOut, l.timeout.Seconds())
}

// lost words an error after which nothing more is known of the command.
func (l launch) lost(cause error) error {
	err := fmt.Errorf("%w. The command may have run or still be running, and was not started again", cause)
	if l.stdin != nil {
		err = fmt.Errorf("%w. It may have taken a part of its input for the whole", err)
	}
	return err
}
