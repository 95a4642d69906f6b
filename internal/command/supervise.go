package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
	"ferry.kube/internal/wording"
)

const (
	// startLimit ends the wait for a runtime that takes the stream but starts nothing. A credential plugin may use up two minutes.
	startLimit = 3 * time.Minute
	// lastWords is how long the output of a command that was stopped may take to arrive.
	lastWords = 3 * time.Second
)

// supervisor follows a wrapped command. When it gives up on it, it stops the command before it closes the
// stream: Kubernetes would leave the command running, with input that seems to have come to its end.
type supervisor struct {
	launch
	wrapper *wrapper
	began   time.Time
	fault   fault
	output  activity
	// complaint is what came before the greeting, from the shell or the runtime.
	complaint *stream.FirstBytes

	ended chan struct{} // closed with the stream; then rc and err are its verdict
	rc    int
	err   error
}

func (l launch) runWrapped(ctx context.Context) (int, error) {
	link, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	stdin, feed := io.Pipe()
	s := &supervisor{launch: l, fault: fault{react: giveUp}, ended: make(chan struct{}), complaint: stream.NewComplaint()}
	s.wrapper = newWrapper(func() { _ = feed.Close() })
	go s.stream(link, stdin)
	defer func() {
		hangUp()
		<-s.ended
		_ = stdin.Close()
	}()

	// Nothing is sent before the greeting: a write to a program that cannot start may destroy the reason.
	if err := s.awaitGreeting(ctx); err != nil {
		return 0, &stream.NotStartedError{Err: err}
	}
	s.began = time.Now()
	go s.feed(feed)
	if l.timeout > 0 {
		defer time.AfterFunc(l.timeout, func() {
			if !isClosed(s.wrapper.exited) {
				giveUp(l.expiry())
			}
		}).Stop()
	}
	select {
	case <-s.ended:
		return s.verdict()
	case <-s.outputHeld(ctx):
		s.warn(heldOutputWarning)
		return s.wrapper.status, s.fault.err()
	case <-ctx.Done():
		return s.abandon(link, context.Cause(ctx))
	}
}

// outputHeld returns a channel that is closed if the command has ended, and its output stays open but quiet. With a
// timeout, it is closed soon after that even if the output goes on.
func (s *supervisor) outputHeld(ctx context.Context) <-chan struct{} {
	held := make(chan struct{})
	go func() {
		defer utilruntime.HandleCrash()
		select {
		case <-s.wrapper.exited:
		case <-ctx.Done():
			return
		}
		limited := ctx
		if s.timeout > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithDeadline(ctx, s.began.Add(s.timeout+quietLimit))
			defer cancel()
		}
		s.output.awaitQuiet(limited)
		if ctx.Err() == nil {
			close(held)
		}
	}()
	return held
}

func (s *supervisor) stream(ctx context.Context, stdin io.Reader) {
	defer utilruntime.HandleCrash()
	defer close(s.ended)
	stdout := stream.NewSieve(s.outlet(s.stdout), s.wrapper.nonce, s.wrapper.hear)
	stderr := stream.NewSieve(s.outlet(s.stderr), s.wrapper.nonce, s.wrapper.hear)
	s.rc, s.err = s.runner.Run(ctx, s.wrapper.argv(s.argv), stream.Streams{
		Stdin: stdin, Stdout: s.output.track(stdout), Stderr: s.output.track(stderr),
		ForeignStdin: s.stdin != nil, Beats: s.wrapper.beats.Load, Repeatable: true, // it waits for its settings
	})
	_, _ = stdout.Flush(), stderr.Flush() // an outlet cannot fail
}

func (s *supervisor) awaitGreeting(ctx context.Context) error {
	select {
	case <-s.wrapper.ready:
		return context.Cause(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(startLimit):
		return fmt.Errorf("the runtime started nothing within %v; check the pod's node", startLimit)
	case <-s.ended:
	}
	switch {
	case s.err == nil:
		return stream.NoGreeting(s.rc, s.complaint.String())
	case stream.Lacks(s.err, "sh"):
		return stream.ErrNoShell
	case errors.Is(s.err, stream.ErrBroken):
		if err := s.wrapper.dismiss(context.WithoutCancel(ctx), s.runner); err != nil {
			s.warn(wording.LeftBehind("a shell process", err))
		}
		return fmt.Errorf("%w. The command was not started", s.err)
	default:
		return s.err
	}
}

// feed writes the settings and the input. A write fails once the command has ended, which is no fault.
func (s *supervisor) feed(to *io.PipeWriter) {
	defer utilruntime.HandleCrash()
	from := io.MultiReader(strings.NewReader(s.wrapper.settings(s.launch)), cmp.Or[io.Reader](s.stdin, strings.NewReader("")))
	// The bare Reader makes the copy use this buffer, which fills the stream's largest frames.
	_, err := io.CopyBuffer(to, struct{ io.Reader }{from}, make([]byte, 1<<20))
	if err != nil && !errors.Is(err, io.ErrClosedPipe) {
		s.fault.report(fmt.Errorf("reading the command's input: %w", err))
		return
	}
	_ = to.Close()
}

// outlet keeps what comes before the greeting from the command's output.
func (s *supervisor) outlet(to io.Writer) io.Writer {
	to = s.fault.outlet(to)
	return sink(func(p []byte) {
		if isClosed(s.wrapper.ready) {
			_, _ = to.Write(p)
		} else {
			_, _ = s.complaint.Write(p)
		}
	})
}

// verdict is for a stream that has ended by itself.
func (s *supervisor) verdict() (int, error) {
	switch fault := s.fault.err(); {
	case s.wrapper.refusal != "":
		return 0, &stream.NotStartedError{Err: s.wrapper.refused(s.launch)}
	case fault != nil:
		return 0, fault
	case s.err == nil:
		return s.rc, nil
	case s.timeout > 0 && s.wrapper.beats.Load() && !s.wrapper.finished:
		return 0, fmt.Errorf("%w. The container stops it %v after its timeout", s.lost(s.err), backstop)
	default:
		return 0, s.lost(s.err)
	}
}

func (s *supervisor) abandon(ctx context.Context, why error) (int, error) {
	found, stopErr := s.wrapper.stop(ctx, s.runner)
	exited := false
	select {
	case <-s.ended:
		exited = s.err == nil
	case <-time.After(lastWords):
	}
	switch {
	case stopErr != nil:
		return 0, unstopped(why, stopErr)
	case found:
		return 0, fmt.Errorf("%w. It was stopped, with its children", why)
	// A command that ended just in time has its own verdict, unless it was the backstop that ended it.
	case exited && (s.timeout == 0 || time.Since(s.began) < s.timeout+backstop):
		return s.verdict()
	default:
		return 0, fmt.Errorf("%w. None of its processes is running any more", why)
	}
}
