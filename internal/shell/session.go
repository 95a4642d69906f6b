package shell

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/stream"
)

//go:embed loop.sh
var loopSource string

const stdoutFD = 1

// stallTimeout ends a session whose link is alive but whose container does nothing, as on a hung NFS mount.
const stallTimeout = 10 * time.Minute

// Session is a running script that serves requests, on one stream. loop.sh is its other end. Only Abort may be
// called while another method runs.
type Session struct {
	nonce string
	ready Ready

	requests  *bufio.Writer
	replies   *replyReader // reads the stream's stdout, which the goroutine of open writes to a bufferedPipe
	queued    []Request
	exchanges int
	watchdog  *watchdog

	cancel context.CancelCauseFunc
	ended  chan struct{} // closed when the stream has ended
	// exitCode is nil unless the script's exit status has arrived. It may be read once ended is closed.
	exitCode *int
}

// DisconnectError means that the stream has ended by itself. Nothing is known of the requests without a reply.
type DisconnectError struct{ Err error }

func (e *DisconnectError) Error() string { return e.Err.Error() }
func (e *DisconnectError) Unwrap() error { return e.Err }

// Start opens a stream and waits for the ready line. The session lasts until Quit, Abort, an error, or the end of
// ctx. Start returns a session even with an error, because its script may have started: see StopEarlier.
//
// The script's functions can use those of loop.sh. They may include on_disconnect, which runs if stdin ends before
// Quit. They must leave the loop's variables alone: nonce, id, need, where, count, size, block and status.
func Start(ctx context.Context, runner stream.Runner, script Script) (*Session, error) {
	script.Functions = loopSource + signalSource + script.Functions
	script.Programs = append([]string{"dd"}, script.Programs...)
	bootstrap := NewBootstrap(script)
	stderr := stream.NewStderrExcerpt()
	s := open(ctx, runner, bootstrap, stderr)

	err := s.awaitReady()
	if err == nil {
		// The body waits in the buffer, and leaves with the first request.
		_, err = s.requests.WriteString(bootstrap.Body())
	}
	if err == nil {
		return s, nil
	}
	s.Abort(err)
	if s.exitCode != nil && !isStopStatus(*s.exitCode) {
		return s, stream.NoShellError(*s.exitCode, stderr.String())
	}
	return s, err
}

// open runs the stream on a goroutine of its own.
func open(ctx context.Context, runner stream.Runner, bootstrap Bootstrap, stderr *stream.FirstBytes) *Session {
	ctx, cancel := context.WithCancelCause(ctx)
	stdinReader, stdinWriter := io.Pipe()
	stdout := newBufferedPipe()
	context.AfterFunc(ctx, func() {
		stdinReader.CloseWithError(context.Cause(ctx))
		stdout.closeWithError(context.Cause(ctx))
	})
	watchdog := newWatchdog(func() {
		cancel(fmt.Errorf("the container moved no data for %v; check its file systems", stallTimeout))
	})
	s := &Session{
		nonce:    bootstrap.Nonce,
		requests: bufio.NewWriterSize(io.MultiWriter(watchdog, stdinWriter), 1<<20),
		replies:  newReplyReader(stdout, bootstrap.Nonce),
		watchdog: watchdog,
		cancel:   cancel,
		ended:    make(chan struct{}),
	}
	go func() {
		defer utilruntime.HandleCrash()
		defer close(s.ended)
		argv := []string{"sh", "-c", bootstrap.Loader(stdoutFD), bootstrap.Nonce}
		code, err := runner.Run(ctx, argv, stream.Streams{
			Stdin:      stdinReader,
			Stdout:     io.MultiWriter(watchdog, stdout),
			Stderr:     stderr,
			Repeatable: true,
		})
		if err == nil {
			s.exitCode = &code
			text := fmt.Sprintf("the container stopped, or its shell did, with status %d %s", code, stderr)
			err = errors.New(strings.TrimSpace(text))
		}
		cancel(&DisconnectError{err})
	}()
	return s
}

func (s *Session) awaitReady() error {
	s.watchdog.start(stallTimeout)
	defer s.watchdog.stop()
	var err error
	s.ready, err = s.replies.readReady()
	return err
}

// Has reports whether the container has one of the script's Programs.
func (s *Session) Has(program string) bool { return s.ready.Has(program) }

// ReadsExactly reports whether the container's dd can read an exact number of bytes. Otherwise a payload needs head.
func (s *Session) ReadsExactly() bool { return s.ready.Has(exactFeature) }

// Umask returns the umask with which the shell was started.
func (s *Session) Umask() uint32 { return s.ready.Umask }

// Abort closes the stream and waits for its end. The script is not told, and may go on running.
func (s *Session) Abort(cause error) {
	s.cancel(cause)
	<-s.ended
}

// Quit lets the script exit, after the queued requests. It reports whether the script is known to be gone.
func (s *Session) Quit() bool {
	_ = s.Do(Request{Words: []string{"quit"}, InMainShell: true}) // In place of a reply, the stream ends.
	s.Abort(context.Canceled)
	return s.exitCode != nil
}
