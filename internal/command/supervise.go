package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
)

const (
	// startTimeout ends the wait for a runtime that takes the stream but starts nothing. A credential plugin may use
	// up two minutes of it.
	startTimeout = 3 * time.Minute
	// finalOutputTimeout is how long the output of a command that was stopped may take to arrive.
	finalOutputTimeout = 3 * time.Second
)

// supervisor follows a wrapped command. When it gives up on it, it stops the command before it closes the
// stream: Kubernetes would leave the command running, with input that seems to have come to its end.
type supervisor struct {
	invocation
	wrapper   *wrapper
	startedAt time.Time
	ioErrors  ioErrorTrap
	activity  outputActivity
	// earlyOutput is what came before the ready line, from the shell or the runtime.
	earlyOutput *stream.FirstBytes

	streamEnded chan struct{} // The next two fields may be read once it is closed.
	streamCode  int
	streamErr   error
}

// runWrapped runs the command under a parent shell.
func (inv invocation) runWrapped(ctx context.Context) (int, error) {
	streamCtx, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdinReader, stdinWriter := io.Pipe()
	s := &supervisor{
		invocation:  inv,
		wrapper:     newWrapper(func() { _ = stdinWriter.Close() }),
		ioErrors:    ioErrorTrap{onError: cancel},
		earlyOutput: stream.NewStderrExcerpt(),
		streamEnded: make(chan struct{}),
	}
	go s.runStream(streamCtx, stdinReader)
	defer func() {
		closeStream()
		<-s.streamEnded
		_ = stdinReader.Close()
	}()

	if err := s.awaitReady(ctx); err != nil {
		return 0, &stream.NotStartedError{Err: err}
	}
	s.startedAt = time.Now()
	go s.sendInput(stdinWriter)
	if inv.timeout > 0 {
		timer := time.AfterFunc(inv.timeout, func() {
			if !s.wrapper.exited.hasFired() {
				cancel(&TimeoutError{inv.timeout})
			}
		})
		defer timer.Stop()
	}

	select {
	case <-s.streamEnded:
		return s.result()
	case <-s.outputHeld(ctx):
		s.Warn(errOutputHeld)
		return s.wrapper.exitCode, s.ioErrors.err()
	case <-ctx.Done():
		return s.stop(streamCtx, context.Cause(ctx))
	}
}

func (s *supervisor) runStream(ctx context.Context, stdin io.Reader) {
	defer utilruntime.HandleCrash()
	defer close(s.streamEnded)
	stdout := s.wrapper.Filter(s.outputTo(s.stdout), s.wrapper.onMarker)
	stderr := s.wrapper.Filter(s.outputTo(s.stderr), s.wrapper.onMarker)
	s.streamCode, s.streamErr = s.Runner.Run(ctx, s.wrapper.argv(s.argv), stream.Streams{
		Stdin:        stdin,
		Stdout:       s.activity.track(stdout),
		Stderr:       s.activity.track(stderr),
		UserStdin:    s.stdin != nil,
		HasHeartbeat: s.wrapper.canSleep,
		Repeatable:   true, // The shell does nothing until it gets its script.
	})
	// A writeFunc cannot fail.
	_ = stdout.Flush()
	_ = stderr.Flush()
}

// outputTo keeps what comes before the ready line out of the command's output.
func (s *supervisor) outputTo(w io.Writer) writeFunc {
	write := s.ioErrors.guard(w)
	return func(p []byte) {
		if s.wrapper.ready.hasFired() {
			write(p)
		} else {
			_, _ = s.earlyOutput.Write(p)
		}
	}
}

// awaitReady waits for the ready line. Until then the command is known not to have started.
func (s *supervisor) awaitReady(ctx context.Context) error {
	select {
	case <-s.wrapper.ready.done:
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(startTimeout):
		return fmt.Errorf("the runtime started nothing within %v; check the pod's node", startTimeout)
	case <-s.streamEnded:
		return s.handleEarlyEnd(ctx)
	}
}

// handleEarlyEnd is for a stream that has ended before the ready line.
func (s *supervisor) handleEarlyEnd(ctx context.Context) error {
	switch {
	case s.streamErr == nil:
		return stream.NoShellError(s.streamCode, s.earlyOutput.String())
	case stream.Lacks(s.streamErr, "sh"):
		return stream.ErrNoShell
	case errors.Is(s.streamErr, stream.ErrBroken):
		if err := s.wrapper.stopShell(ctx, s.Runner); err != nil {
			s.Warn(err)
		}
		return fmt.Errorf("%w. The command was not started", s.streamErr)
	default:
		return s.streamErr
	}
}

// sendInput writes the script, its settings and the command's input. A write fails once the command has ended, which
// is no error.
func (s *supervisor) sendInput(stdin *io.PipeWriter) {
	defer utilruntime.HandleCrash()
	var input io.Reader = strings.NewReader(s.wrapper.Body() + s.wrapper.settings(s.invocation))
	if s.stdin != nil {
		input = io.MultiReader(input, s.stdin)
	}
	// The bare Reader makes the copy use this buffer, which fills the stream's largest frames.
	_, err := io.CopyBuffer(stdin, struct{ io.Reader }{input}, make([]byte, 1<<20))
	if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		s.ioErrors.report(fmt.Errorf("reading the command's input: %w", err))
		return
	}
	_ = stdin.Close()
}

// outputHeld returns a channel that is closed if the command has ended, and its output stays open but quiet. With a
// timeout, it is closed soon after that even if the output goes on.
func (s *supervisor) outputHeld(ctx context.Context) <-chan struct{} {
	held := make(chan struct{})
	go func() {
		defer utilruntime.HandleCrash()
		select {
		case <-s.wrapper.exited.done:
		case <-ctx.Done():
			return
		}
		waitCtx := ctx
		if s.timeout > 0 {
			var cancel context.CancelFunc
			waitCtx, cancel = context.WithDeadline(ctx, s.startedAt.Add(s.timeout+quietPeriod))
			defer cancel()
		}
		s.activity.awaitQuiet(waitCtx)
		if ctx.Err() == nil {
			close(held)
		}
	}()
	return held
}

// result is for a stream that has ended by itself.
func (s *supervisor) result() (int, error) {
	ioErr := s.ioErrors.err()
	switch {
	case s.wrapper.startFailure != "":
		return 0, &stream.NotStartedError{Err: s.wrapper.startError(s.invocation)}
	case ioErr != nil:
		return 0, ioErr
	case s.streamErr == nil:
		return s.streamCode, nil
	}
	err := s.unknownOutcomeError(s.streamErr)
	if s.timeout > 0 && s.wrapper.canSleep() && !s.wrapper.commandEnded {
		err = fmt.Errorf("%w. The container stops it %v after its timeout", err, selfStopDelay)
	}
	return 0, err
}

// stop ends the command for a reason such as its timeout, and reports what became of it.
func (s *supervisor) stop(ctx context.Context, reason error) (int, error) {
	wasRunning, stopErr := s.wrapper.stopCommand(ctx, s.Runner)
	hasExitCode := false
	select {
	case <-s.streamEnded:
		hasExitCode = s.streamErr == nil
	case <-time.After(finalOutputTimeout):
	}
	mayHaveSelfStopped := s.timeout > 0 && time.Since(s.startedAt) >= s.timeout+selfStopDelay
	switch {
	case stopErr != nil:
		return 0, &StopError{Reason: reason, Failure: stopErr}
	case wasRunning:
		return 0, fmt.Errorf("%w. It was stopped, with its children", reason)
	case hasExitCode && !mayHaveSelfStopped: // It ended just in time.
		return s.result()
	default:
		return 0, fmt.Errorf("%w. None of its processes is running any more", reason)
	}
}
