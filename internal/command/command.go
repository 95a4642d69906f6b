// Package command runs a command in a container, with its input, output and timeout. An Executor opens a stream for
// each command, and a KeptShell runs many over one.
package command

import (
	"context"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

// Command says what to run, and how. All fields but Argv may be empty.
type Command struct {
	Argv    []string
	Dir     string
	Env     map[string]string
	Timeout time.Duration

	// Stdin is the command's input, unless StdinFile names a local file for that.
	Stdin     string
	StdinFile string
	// StdoutFile names a local file that gets stdout. It is replaced only if the command exits with 0.
	StdoutFile string
	// TeeStdout and TeeStderr also get the outputs, as those arrive.
	TeeStdout, TeeStderr io.Writer
	// TeeOnly keeps the outputs out of the Result, and so lifts MaxOutput.
	TeeOnly bool
	// Stoppable asks for a parent shell where the container has one, so that the end of the context stops the command.
	Stoppable bool
}

// IsPlain reports whether the command needs no parent shell, so that its words are those of the exec request.
func (c Command) IsPlain() bool {
	return !c.needsShell() && c.Timeout == 0 && !c.Stoppable && c.Stdin == "" && c.StdinFile == ""
}

// needsShell reports whether the command cannot run at all in a container without a shell.
func (c Command) needsShell() bool { return c.Dir != "" || len(c.Env) > 0 }

// Result is what is known of a command. After an error it holds the output so far, and no exit code.
type Result struct {
	Started        bool // or may have
	ExitCode       int
	Stdout, Stderr string
	Start, End     time.Time // by this host's clock
}

// Executor runs commands in one container.
type Executor struct {
	Runner stream.Runner
	// Root, if set, is the directory below which the runner finds a command's Dir and the paths of preconditions. Those
	// must then be absolute.
	Root string
	Warn func(error)
}

// Run runs a command once. A command that exits with another code than 0 is no error.
func (e Executor) Run(ctx context.Context, cmd Command) (Result, error) {
	return e.runWith(ctx, cmd, runOnOwnStream)
}

// runWith opens the command's standard streams, and has start run it.
func (e Executor) runWith(
	ctx context.Context, cmd Command, start func(context.Context, invocation) (int, error),
) (Result, error) {
	stdout, stderr := newCaptures()
	inv := invocation{
		Executor:   e,
		argv:       cmd.Argv,
		dir:        cmd.Dir,
		env:        cmd.Env,
		timeout:    cmd.Timeout,
		isPlain:    cmd.IsPlain(),
		needsShell: cmd.needsShell(),
		stdout:     stdout,
		stderr:     stderr,
	}
	if cmd.TeeOnly {
		inv.stdout, inv.stderr = io.Discard, io.Discard
	}
	stdin, size, err := openStdin(ctx, cmd)
	if err != nil {
		return Result{}, err
	}
	if stdin != nil {
		defer stdin.Close()
		inv.stdin = stdin
		inv.stdinSize = size
	}
	var output *outputFile
	if cmd.StdoutFile != "" {
		output, err = createOutputFile(cmd.StdoutFile)
		if err != nil {
			return Result{}, &CreateOutputError{Path: cmd.StdoutFile, Err: err}
		}
		defer output.discard()
		inv.stdout = output
	}
	inv.stdout = tee(cmd.TeeStdout, inv.stdout)
	inv.stderr = tee(cmd.TeeStderr, inv.stderr)

	startedAt := time.Now()
	code, err := start(ctx, inv)
	result := Result{Started: stream.Started(err), ExitCode: code, Start: startedAt, End: time.Now()}
	result.Stdout = stdout.String()
	result.Stderr = stderr.String()
	if err != nil {
		return result, err
	}

	if input, isFile := stdin.(*inputFile); isFile {
		if err := input.verifyPartialRead(); err != nil {
			return result, err
		}
	}
	if output != nil && code == 0 {
		return result, output.commit()
	}
	return result, nil
}

// tee writes to extra first, so that it also gets what w refuses. extra may be nil.
func tee(extra, w io.Writer) io.Writer {
	if extra == nil {
		return w
	}
	return io.MultiWriter(extra, w)
}

// openStdin returns nil if the command gets no input.
func openStdin(ctx context.Context, cmd Command) (input io.ReadCloser, size int64, err error) {
	switch {
	case cmd.StdinFile != "":
		return openInputFile(ctx, cmd.StdinFile)
	case cmd.Stdin != "":
		return io.NopCloser(strings.NewReader(cmd.Stdin)), int64(len(cmd.Stdin)), nil
	default:
		return nil, 0, nil
	}
}
