package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
)

//go:embed kept.sh
var keptSource string

const (
	// keptLifetime is how long a KeptShell takes commands. The next stream is checked by RBAC again.
	keptLifetime = 10 * time.Minute
	// selfQuitDelay is how long after that the script quits by itself, in case the client is gone.
	selfQuitDelay = time.Minute
	// heartbeatInterval is that of kept.sh, which counts its beats to tell the time.
	heartbeatInterval = 5 * time.Second
)

// ErrCannotKeep means that the container lacks a program that a KeptShell needs. An Executor still works there.
var ErrCannotKeep = errors.New("a kept stream needs cat and head in the container")

// KeptShell runs one command after another over one stream, so that each costs a single round trip. It serves one
// caller at a time.
type KeptShell struct {
	parent      *parentShell
	stdin       io.Writer
	closeStream context.CancelFunc
	openedAt    time.Time
	// awaitsRequest is false while a request is served, and for good after one that was not served to its end.
	awaitsRequest bool

	mu      sync.Mutex // held while the stream passes something to current
	current *keptRequest
}

// Keep opens a stream for several commands. The stream outlives ctx, until Close.
func (e Executor) Keep(ctx context.Context) (*KeptShell, error) {
	script := fmt.Sprintf("_beats=%d\n%s", (keptLifetime+selfQuitDelay)/heartbeatInterval, keptSource)
	streamCtx, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	stdinReader, stdinWriter := io.Pipe()
	k := &KeptShell{
		parent:        newParentShell(e, script, "cat", "head", "setsid", "sleep"),
		stdin:         stdinWriter,
		closeStream:   closeStream,
		openedAt:      time.Now(),
		awaitsRequest: true,
	}
	go k.runStream(streamCtx, stdinReader)
	if err := k.parent.awaitReady(ctx); err != nil {
		closeStream()
		return nil, &stream.NotStartedError{Err: err}
	}
	_, _ = io.WriteString(k.stdin, k.parent.Body()) // If the stream has ended, the first request finds that out.
	if !k.parent.readyLine.Has("cat") || !k.parent.readyLine.Has("head") {
		return nil, &stream.NotStartedError{Err: errors.Join(ErrCannotKeep, k.Close(ctx))}
	}
	return k, nil
}

func (k *KeptShell) runStream(ctx context.Context, stdin *io.PipeReader) {
	defer stdin.Close() // That ends a write which nothing reads any more.
	streams := stream.Streams{
		Stdin:  stdin,
		Stdout: writeFunc(func(p []byte) { k.deliver(func(r *keptRequest) { _, _ = r.stdout.Write(p) }) }),
		Stderr: writeFunc(func(p []byte) { k.deliver(func(r *keptRequest) { _, _ = r.stderr.Write(p) }) }),
	}
	onMarker := func(text string) { k.deliver(func(r *keptRequest) { r.onShellMarker(text) }) }
	k.parent.runStream(ctx, nil, streams, onMarker)
}

// deliver drops what comes between requests.
func (k *KeptShell) deliver(to func(*keptRequest)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.current != nil {
		to(k.current)
	}
}

func (k *KeptShell) setCurrent(r *keptRequest) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.current = r
}

// IsUsable reports whether the shell takes another command, as far as is known without a round trip.
func (k *KeptShell) IsUsable() bool {
	return k.awaitsRequest && !k.parent.streamEnded.hasFired() && time.Since(k.openedAt) < keptLifetime
}

// Probe makes a round trip that runs nothing. After an error the shell is not usable.
func (k *KeptShell) Probe(ctx context.Context) error {
	r := newKeptRequest(invocation{stdout: io.Discard, stderr: io.Discard}, func(error) {})
	k.begin(r)
	defer k.end(r)
	select {
	case <-r.done.done:
		return nil
	case <-k.parent.streamEnded.done:
		return k.lossCause()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Run is Executor.Run for a usable shell, and for a command without Dir, Env and Timeout. The end of ctx stops the
// command.
func (k *KeptShell) Run(ctx context.Context, cmd Command) (Result, error) {
	return k.parent.executor.runWith(ctx, cmd, k.run)
}

func (k *KeptShell) run(ctx context.Context, inv invocation) (int, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r := newKeptRequest(inv, cancel)
	k.begin(r)
	defer k.end(r)

	select {
	case <-r.exited.done:
		if !k.awaitDone(r, quietPeriod) && !k.parent.streamEnded.hasFired() {
			inv.Warn(errOutputHeld)
		}
	case <-r.done.done:
	case <-k.parent.streamEnded.done:
	case <-ctx.Done():
		return 0, k.stop(context.WithoutCancel(ctx), r, context.Cause(ctx))
	}
	return k.result(r)
}

func (k *KeptShell) begin(r *keptRequest) {
	k.awaitsRequest = false
	k.setCurrent(r)
	go func() {
		defer utilruntime.HandleCrash()
		r.send(k.stdin, k.parent.Nonce)
	}()
}

func (k *KeptShell) end(r *keptRequest) {
	k.setCurrent(nil)
	k.awaitsRequest = r.done.hasFired() && !r.inputCut.hasFired()
}

// awaitDone reports whether the shell has served the request to its end in that time.
func (k *KeptShell) awaitDone(r *keptRequest, timeout time.Duration) bool {
	select {
	case <-r.done.done:
	case <-k.parent.streamEnded.done:
	case <-time.After(timeout):
	}
	return r.done.hasFired()
}

// result is for a command that has exited, or whose request or stream has ended.
func (k *KeptShell) result(r *keptRequest) (int, error) {
	switch {
	case r.ioErrors.err() != nil:
		return 0, r.ioErrors.err()
	case r.inputCut.hasFired():
		return 0, r.unknownOutcomeError(errors.New("the program that passes the input on has failed"))
	case r.exited.hasFired():
		return r.exitCode, nil
	case r.done.hasFired():
		return 0, r.unknownOutcomeError(errors.New("a process that passes the output on was killed"))
	case k.parent.streamErr == nil && !r.started.hasFired(): // All output precedes a status, and so would the marker.
		return 0, &stream.NotStartedError{Err: k.lossCause()}
	default:
		return 0, r.unknownOutcomeError(k.lossCause())
	}
}

// lossCause is for a stream that has ended. Its error says nothing about the current command, so it is not wrapped.
func (k *KeptShell) lossCause() error {
	if k.parent.streamErr != nil {
		return errors.New(k.parent.streamErr.Error())
	}
	return &ShellEndedError{ExitCode: k.parent.streamCode}
}

// stop ends the command for a reason, and reports what became of it.
func (k *KeptShell) stop(ctx context.Context, r *keptRequest, reason error) error {
	select {
	case <-r.started.done:
	case <-k.parent.streamEnded.done:
	case <-time.After(stopTimeout):
	}
	if !r.started.hasFired() || r.parentPID <= 1 {
		return &StopError{Reason: reason, Failure: errUnknownProcess}
	}
	wasRunning, err := k.parent.stopProcesses(ctx, processes{parentPID: r.parentPID, tag: r.tag})
	k.awaitDone(r, finalOutputTimeout)
	return stoppedError(reason, wasRunning, err)
}

// Close ends the shell, and may be called again after an error. It stops no command and none of their children. A
// command that has outlived its stream loses its input and outputs, and the shell ends with it.
func (k *KeptShell) Close(ctx context.Context) error {
	if k.awaitsRequest {
		k.awaitsRequest = false
		go func() { _, _ = io.WriteString(k.stdin, "quit\n") }()
		select {
		case <-k.parent.streamEnded.done:
		case <-time.After(finalOutputTimeout):
		}
	}
	k.closeStream()
	<-k.parent.streamEnded.done
	if k.parent.streamErr == nil {
		return nil
	}
	_, err := k.parent.stopProcesses(ctx, processes{tag: k.parent.Nonce})
	return err
}
