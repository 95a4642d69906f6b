package transfer

import (
	"bufio"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
)

//go:embed container.sh
var scriptSource string

// script travels in a URL, which proxies limit to 8 KiB.
var script = regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*`).ReplaceAllString(scriptSource, "")

// stallLimit ends a copy whose link is alive but whose container does nothing, as on a hung NFS mount.
const stallLimit = 10 * time.Minute

// shell is a running container.sh, on one stream.
type shell struct {
	nonce    string
	pid      string
	umask    uint32
	features []string // tar, find, exact

	requests *bufio.Writer
	replies  *replyReader
	queued   []request

	abort  context.CancelCauseFunc
	ended  chan struct{}
	exited bool // the script's exit status arrived; read it after ended
}

// lostError means that the script is out of reach, and nothing is known of requests without a reply.
type lostError struct{ err error }

func (e *lostError) Error() string { return e.err.Error() }
func (e *lostError) Unwrap() error { return e.err }

func openShell(ctx context.Context, runner stream.Runner) (*shell, error) {
	ctx, abort := context.WithCancelCause(ctx)
	stall := time.AfterFunc(stallLimit, func() {
		abort(fmt.Errorf("the container moved no data for %v; check its file systems", stallLimit))
	})
	stdinR, stdinW := io.Pipe()
	stdoutR, stdoutW := io.Pipe()
	context.AfterFunc(ctx, func() {
		stall.Stop()
		lost := &lostError{context.Cause(ctx)}
		stdinR.CloseWithError(lost)
		stdoutW.CloseWithError(lost)
	})
	s := &shell{nonce: rand.Text(), abort: abort, ended: make(chan struct{})}
	s.requests = bufio.NewWriterSize(progress{stdinW, stall}, 1<<20)
	s.replies = newReplyReader(stdoutR, s.nonce)
	go func() {
		defer utilruntime.HandleCrash()
		defer close(s.ended)
		stderr := &firstBytes{}
		rc, err := runner.Run(ctx, []string{"sh", "-c", script, s.nonce}, stream.Streams{Stdin: stdinR, Stdout: progress{stdoutW, stall}, Stderr: stderr})
		if s.exited = err == nil; s.exited {
			err = fmt.Errorf("the container stopped, or its shell did, with status %d %s", rc, stderr)
		}
		if stream.Lacks(err, "sh") {
			err = errors.New("the container has no sh; a copy needs it and the basic file utilities")
		}
		abort(err)
	}()
	// Nothing is sent before the greeting: a write to a command that cannot start may destroy the reason.
	if err := s.replies.read(request{output: s.readGreeting}); err != nil {
		s.kill(err)
		return nil, err
	}
	return s, nil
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

func (s *shell) do(requests ...request) error {
	if len(requests) == 0 {
		return nil
	}
	return s.exchange(func(yield func(request, error) bool) {
		for _, r := range requests {
			if !yield(r, nil) {
				return
			}
		}
	})
}

// exchange sends requests without waiting for replies, and reads those meanwhile. The sequence is run on
// another goroutine, and resumes only when a payload has been consumed. Any error ends the shell.
func (s *shell) exchange(requests iter.Seq2[request, error]) error {
	sent := make(chan pending, 4096)
	go func() {
		defer utilruntime.HandleCrash()
		defer close(sent)
		if err := s.sendAll(requests, sent); err != nil {
			s.abort(err)
			sent <- pending{err: err}
		}
	}()
	var first error
	for p := range sent {
		if first == nil {
			if first = p.err; first == nil {
				first = s.replies.read(p.request)
			}
			if first != nil {
				s.kill(first)
			}
		}
		if p.answered != nil {
			close(p.answered)
		}
	}
	return first
}

// pending is a request whose reply is awaited, or the reason why no more will be sent.
type pending struct {
	request  request
	answered chan struct{}
	err      error
}

func (s *shell) sendAll(requests iter.Seq2[request, error], sent chan<- pending) error {
	send := func(r request) error {
		p := pending{request: request{output: r.output, declined: r.declined}, answered: make(chan struct{})}
		// The reader must know of it first: a reply that reports a failure comes while the payload is written.
		sent <- p
		if err := r.write(s.requests, s.nonce); err != nil {
			return err
		}
		if r.payload != nil && !s.has("exact") {
			<-p.answered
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
	for r, err := range requests {
		if err == nil {
			err = send(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *shell) kill(cause error) {
	s.abort(cause)
	<-s.ended
}

// quit is the acknowledgement that lets the script exit. It reports whether the script is known to be gone.
func (s *shell) quit() bool {
	if (request{words: []string{"quit"}}).write(s.requests, s.nonce) == nil {
		_, _ = io.Copy(io.Discard, s.replies.in) // until the stream ends
	}
	<-s.ended
	return s.exited
}

// progress is a writer that puts off the stall timer.
type progress struct {
	to    io.Writer
	stall *time.Timer
}

func (p progress) Write(data []byte) (int, error) {
	p.stall.Reset(stallLimit)
	return p.to.Write(data)
}

// firstBytes keeps the beginning of what is written to it.
type firstBytes struct{ kept []byte }

func (f *firstBytes) Write(data []byte) (int, error) {
	f.kept = append(f.kept, data[:min(len(data), 1000-len(f.kept))]...)
	return len(data), nil
}

func (f *firstBytes) String() string { return strings.TrimSpace(string(f.kept)) }
