// Package command is the engine of k8s_exec.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

// ErrTimedOut means that the command has outlasted its timeout.
var ErrTimedOut = errors.New("the command timed out")

// Outcome is what is known of a command. After an error it holds the output so far, and no exit code.
type Outcome struct {
	Started        bool // or may have
	RC             int
	Stdout, Stderr string
	Start, End     time.Time // by this host's clock
}

// Run runs argv once.
func (o Options) Run(ctx context.Context, runner stream.Runner, argv []string, warn func(string)) (Outcome, error) {
	stdin, err := o.openInput()
	if err != nil {
		return Outcome{}, err
	}
	stdout, stderr := newCaptures()
	l := launch{
		runner: runner, warn: warn, argv: argv, dir: o.Chdir, env: o.Env, timeout: time.Duration(o.Timeout) * time.Second,
		stdout: stdout, stderr: stderr,
	}
	if stdin != nil {
		defer stdin.Close()
		l.stdin = stdin
	}
	var file *outputFile
	if o.StdoutFile != "" {
		if file, err = createOutput(o.StdoutFile); err != nil {
			return Outcome{}, fmt.Errorf("stdout_file %s cannot be written: %w", o.StdoutFile, err)
		}
		defer file.discard()
		l.stdout = file
	}

	outcome := Outcome{Start: time.Now()}
	outcome.RC, err = l.run(ctx)
	outcome.End, outcome.Started = time.Now(), stream.Started(err)
	outcome.Stdout, outcome.Stderr = o.trim(stdout.String()), o.trim(stderr.String())
	if file != nil && err == nil && outcome.RC == 0 {
		err = file.commit()
	}
	return outcome, err
}

func (o Options) trim(output string) string {
	if o.StripEmptyEnds {
		return strings.TrimRight(output, "\r\n")
	}
	return output
}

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
	case !errors.Is(err, errNoShell):
		return rc, err
	case needsShell:
		return 0, fmt.Errorf("chdir and env need a shell, but %w", err)
	default:
		return l.runAsGiven(ctx)
	}
}

func (l launch) runAsGiven(ctx context.Context) (int, error) {
	if l.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, l.timeout, l.expiry())
		defer cancel()
	}
	streams := stream.Streams{Stdout: l.stdout, Stderr: l.stderr, ForeignStdin: true}
	input := &meteredInput{Reader: l.stdin}
	if l.stdin != nil {
		streams.Stdin = input
	}
	rc, err := l.runner.Run(ctx, l.argv, streams)
	switch {
	case err == nil && rc == 0 && l.stdin != nil && !input.exhausted.Load():
		l.warn("the command ended before all its input was sent; in a container without sh, the input is also cut if it closes stdout or stderr")
	case err == nil || !stream.Started(err):
	case errors.Is(err, ErrTimedOut):
		err = unstopped(err, errNoShell)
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
