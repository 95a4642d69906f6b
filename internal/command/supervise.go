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

// inputBufferSize fills the stream's largest frames.
const inputBufferSize = 1 << 20

// supervisor follows a wrapped command. When it gives up on it, it stops the command before it closes the
// stream: Kubernetes would leave the command running, with input that seems to have come to its end.
type supervisor struct {
	invocation
	wrapper   *wrapper
	startedAt time.Time
	ioErrors  ioErrorTrap
	activity  outputActivity
}

// runWrapped runs the command under a parent shell.
func (inv invocation) runWrapped(ctx context.Context) (int, error) {
	streamCtx, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stdinReader, stdinWriter := io.Pipe()
	s := &supervisor{
		invocation: inv,
		wrapper:    newWrapper(inv.Executor, func() { _ = stdinWriter.Close() }),
		ioErrors:   ioErrorTrap{onError: cancel},
	}
	streams := stream.Streams{
		Stdin:     stdinReader,
		Stdout:    s.activity.track(s.ioErrors.guard(inv.stdout)),
		Stderr:    s.activity.track(s.ioErrors.guard(inv.stderr)),
		UserStdin: inv.stdin != nil,
	}
	go s.wrapper.runStream(streamCtx, inv.argv, streams, s.wrapper.onMarker)
	defer func() {
		closeStream()
		<-s.wrapper.streamEnded.done
		_ = stdinReader.Close()
	}()

	if err := s.wrapper.awaitReady(ctx); err != nil {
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
	case <-s.wrapper.streamEnded.done:
		return s.result()
	case <-s.outputHeld(ctx):
		s.Warn(errOutputHeld)
		return s.wrapper.exitCode, s.ioErrors.err()
	case <-ctx.Done():
		return s.stop(streamCtx, context.Cause(ctx))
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
	// The bare Reader makes the copy use this buffer.
	_, err := io.CopyBuffer(stdin, struct{ io.Reader }{input}, make([]byte, inputBufferSize))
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
	case s.wrapper.streamErr == nil:
		return s.wrapper.streamCode, nil
	}
	err := s.unknownOutcomeError(s.wrapper.streamErr)
	if s.timeout > 0 && s.wrapper.canSleep() && !s.wrapper.commandEnded {
		err = fmt.Errorf("%w. The container stops it %v after its timeout", err, selfStopDelay)
	}
	return 0, err
}

// stop ends the command for a reason such as its timeout, and reports what became of it.
func (s *supervisor) stop(ctx context.Context, reason error) (int, error) {
	wasRunning, stopErr := s.wrapper.stopCommand(ctx)
	hasExitCode := false
	select {
	case <-s.wrapper.streamEnded.done:
		hasExitCode = s.wrapper.streamErr == nil
	case <-time.After(finalOutputTimeout):
	}
	mayHaveSelfStopped := s.timeout > 0 && time.Since(s.startedAt) >= s.timeout+selfStopDelay
	endedInTime := stopErr == nil && !wasRunning && hasExitCode && !mayHaveSelfStopped
	if endedInTime {
		return s.result()
	}
	return 0, stoppedError(reason, wasRunning, stopErr)
}
