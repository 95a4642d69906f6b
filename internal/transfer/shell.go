package transfer

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
)

//go:embed container.sh
var scriptSource string

var script = stream.Compact(scriptSource)

// stallLimit ends a copy whose link is alive but whose container does nothing, as on a hung NFS mount.
const stallLimit = 10 * time.Minute

// shell is a running container.sh, on one stream.
type shell struct {
	nonce    string
	pid      string
	umask    uint32
	features []string // the programs that it has, and "exact" if dd can take a given number of bytes

	requests  *bufio.Writer
	replies   *replyReader
	queued    []request
	exchanges int // each is a round trip at least
	watchdog  *watchdog

	abort  context.CancelCauseFunc
	ended  chan struct{}
	exited bool // the script's exit status arrived; read it and rc after ended
	rc     int
}

// cutError means that the stream has ended by itself, and nothing is known of requests without a reply.
type cutError struct{ err error }

func (e *cutError) Error() string { return e.err.Error() }
func (e *cutError) Unwrap() error { return e.err }

// openShell returns a shell even with an error, because its script may have started.
func openShell(ctx context.Context, runner stream.Runner) (*shell, error) {
	ctx, abort := context.WithCancelCause(ctx)
	s := &shell{nonce: rand.Text(), abort: abort, ended: make(chan struct{})}
	s.watchdog = newWatchdog(func() {
		abort(fmt.Errorf("the container moved no data for %v; check its file systems", stallLimit))
	})
	stdinR, stdinW := io.Pipe()
	stdout := newSpool()
	context.AfterFunc(ctx, func() {
		stdinR.CloseWithError(context.Cause(ctx))
		stdout.close(context.Cause(ctx))
	})
	s.requests = bufio.NewWriterSize(io.MultiWriter(s.watchdog, stdinW), 1<<20)
	s.replies = newReplyReader(stdout, s.nonce)
	stderr := stream.NewComplaint()
	go func() {
		defer utilruntime.HandleCrash()
		defer close(s.ended)
		streams := stream.Streams{Stdin: stdinR, Stdout: io.MultiWriter(s.watchdog, stdout), Stderr: stderr, Repeatable: true}
		rc, err := runner.Run(ctx, []string{"sh", "-c", script, s.nonce}, streams)
		s.rc, s.exited = rc, err == nil
		if s.exited {
			err = errors.New(strings.TrimSpace(fmt.Sprintf("the container stopped, or its shell did, with status %d %s", rc, stderr)))
		}
		abort(&cutError{err})
	}()
	// Nothing is sent before the greeting: a write to a command that cannot start may destroy the reason.
	err := s.await(request{output: s.readGreeting})
	if err == nil {
		return s, nil
	}
	s.kill(err)
	if s.exited && s.rc != killed && s.rc != terminated {
		return s, stream.NoGreeting(s.rc, stderr.String())
	}
	return s, err
}

func (s *shell) readGreeting(r io.Reader) error {
	text, err := readShort(r)
	if err != nil {
		return err
	}
	// A profile that prints something comes before the last line.
	words := strings.Fields(text[strings.LastIndexByte(text, '\n')+1:])
	if len(words) >= 2 {
		if umask, err := strconv.ParseUint(words[1], 8, 32); err == nil {
			s.pid, s.umask, s.features = words[0], uint32(umask), words[2:]
			return nil
		}
	}
	return fmt.Errorf("the container's sh is not a POSIX shell; it answered %.200q", text)
}

func (s *shell) has(feature string) bool { return slices.Contains(s.features, feature) }

// queue puts requests off until the next exchange, to save a round trip.
func (s *shell) queue(requests ...request) { s.queued = append(s.queued, requests...) }

// later queues requests, and returns the function that waits for their replies. It costs no round trip if another
// exchange has come between.
func (s *shell) later(requests ...request) (wait func() error) {
	s.queue(requests...)
	askedAt := s.exchanges
	return func() error {
		if len(requests) == 0 || s.exchanges != askedAt {
			return nil
		}
		return s.exchange(func(sender) error { return nil })
	}
}

func (s *shell) do(requests ...request) error {
	if len(requests) == 0 {
		return nil
	}
	return s.exchange(func(send sender) error {
		for _, r := range requests {
			if err := send(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// sender returns when a request's payload has been consumed, and its window has room for the next.
type sender func(request) error

// exchange has ask send requests, on another goroutine, and reads the replies meanwhile. Any error ends the shell.
func (s *shell) exchange(ask func(sender) error) error {
	s.exchanges++
	sent := make(chan pending, 4096)
	var first, unsent error
	go func() {
		defer utilruntime.HandleCrash()
		defer close(sent)
		if unsent = s.sendAll(ask, sent); unsent != nil {
			s.abort(unsent)
		}
	}()
	for p := range sent {
		if first == nil {
			if first = s.await(p.request); first != nil {
				s.abort(first)
			}
		}
		close(p.answered)
	}
	err := cmp.Or(first, unsent)
	if err != nil {
		s.kill(err)
	}
	return err
}

func (s *shell) await(r request) error {
	s.watchdog.allow(stallLimit + r.patience)
	defer s.watchdog.allow(0)
	return s.replies.read(r)
}

// pending is a request whose reply is awaited.
type pending struct {
	request  request
	answered chan struct{}
}

func (s *shell) sendAll(ask func(sender) error, sent chan<- pending) error {
	var window []chan struct{}
	send := func(r request) error {
		p := pending{request: r, answered: make(chan struct{})}
		p.request.words, p.request.payload = nil, nil
		// The reader must know of it first: a reply that reports a failure comes while the payload is written.
		sent <- p
		if err := r.write(s.requests, s.nonce, s.has("exact")); err != nil {
			return err
		}
		if r.payload != nil && !s.has("exact") {
			r.window = 1
		}
		if r.window > 0 {
			for window = append(window, p.answered); len(window) >= r.window; window = window[1:] {
				<-window[0]
			}
		}
		return nil
	}
	queued := s.queued
	s.queued = nil
	for _, r := range queued {
		if err := send(r); err != nil {
			return err
		}
	}
	return ask(send)
}

func (s *shell) kill(cause error) {
	s.abort(cause)
	<-s.ended
}

// quit is the acknowledgement that lets the script exit, after what is queued. It reports whether the script is
// known to be gone.
func (s *shell) quit() bool {
	_ = s.do(request{words: []string{"quit"}}) // in place of a reply, the stream ends
	s.kill(context.Canceled)
	return s.exited
}

// watchdog barks if nothing is written to it for too long.
type watchdog struct {
	mu    sync.Mutex
	timer *time.Timer
	limit time.Duration
}

func newWatchdog(bark func()) *watchdog {
	w := &watchdog{timer: time.AfterFunc(stallLimit, bark)}
	w.allow(0)
	return w
}

// allow sets the limit, and with 0 lifts it.
func (w *watchdog) allow(limit time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.timer.Stop()
	if w.limit = limit; limit > 0 {
		w.timer.Reset(limit)
	}
}

func (w *watchdog) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.limit > 0 {
		w.timer.Reset(w.limit)
	}
	return len(data), nil
}
