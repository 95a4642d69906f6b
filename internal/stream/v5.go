package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
)

// markerScript prints a marker before the command starts, and one on each output if it succeeds. The exec keeps the
// shell from taking the command for one of its builtins. With the trap, the shell outlasts a signal to its whole group,
// and reaps the command.
const markerScript = `trap : HUP INT TERM; printf '\036%sstart\n' "$0" >&2; ` +
	`(exec "$@") && printf '\036%s\n' "$0" && printf '\036%s\n' "$0" >&2`

// runWithMarkers runs a command over a protocol whose Success proves nothing. A failing exit code is never made
// up, so only success needs the markers. They also stand in for the status that CRI-O omits on success.
func (e Exec) runWithMarkers(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	markers := newMarkerTracker(s)
	defer markers.close()
	nonce := rand.Text()
	stdout := NewMarkerFilter(s.Stdout, nonce, markers.onMarker)
	stderr := NewMarkerFilter(markers, nonce, markers.onMarker)
	filtered := s
	filtered.Stdout = stdout
	filtered.Stderr = stderr
	if s.Stdin != nil {
		filtered.Stdin = markers
	}

	rc, err := e.runOver(ctx, p, append([]string{"sh", "-c", markerScript, nonce}, argv...), filtered)
	if flushErr := errors.Join(stdout.Flush(), stderr.Flush()); flushErr != nil {
		return 0, flushErr
	}
	if err == nil && rc != 0 && !markers.started {
		err = NoShellError(rc, markers.earlyStderr.String())
	}
	if failure, ok := errors.AsType[*noExitCodeError](err); ok && !failure.isFromRuntime() {
		err = brokenError(errors.New(failure.message)) // The API server has lost its own stream to the node.
	}
	switch {
	case markers.started && !Started(err): // The marker is better evidence than the status's message.
		return 0, errors.New(err.Error())
	case Lacks(err, "sh"):
		return e.runWithoutMarkers(ctx, p, argv, s)
	case !Started(err) && nodeRestarting.MatchString(err.Error()): // v5 has its handshake with the API server alone.
		return 0, &NotStartedError{transientError{err}}
	case markers.provesSuccess() && (err == nil || errors.Is(err, ErrBroken)):
		return rc, nil
	case err == nil && rc == 0:
		return 0, brokenError(io.EOF)
	default:
		return rc, err
	}
}

// runWithoutMarkers serves a container that has no shell.
func (e Exec) runWithoutMarkers(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	rc, err := e.runOver(ctx, p, argv, s)
	if err == nil && rc == 0 {
		e.Warn(fmt.Sprintf("the command's success in pod %s is unproven: the only stream on offer, WebSocket v5, "+
			"reports a cut as a success, and the container has no sh to confirm it; "+
			"allow SPDY, which needs create on pods/exec", e.Pod))
	}
	return rc, err
}

// markerTracker follows the markers of markerScript. It stands in for the command's stdin and stderr, which it
// connects at the first marker. Only Read is called on another goroutine than the one that runs the stream.
type markerTracker struct {
	stdin       io.Reader
	stderr      io.Writer
	earlyStderr *FirstBytes // what came before the first marker

	started        bool
	successMarkers int

	releaseStdin chan struct{} // closed at the first marker
	closed       chan struct{}
}

func newMarkerTracker(s Streams) *markerTracker {
	return &markerTracker{
		stdin:        s.Stdin,
		stderr:       s.Stderr,
		earlyStderr:  NewStderrExcerpt(),
		releaseStdin: make(chan struct{}),
		closed:       make(chan struct{}),
	}
}

func (m *markerTracker) onMarker(text string) {
	if text != "start" {
		m.successMarkers++
	} else if !m.started {
		m.started = true
		close(m.releaseStdin)
	}
}

// provesSuccess reports whether both outputs have arrived up to their marker.
func (m *markerTracker) provesSuccess() bool { return m.successMarkers == 2 }

// Read holds the input back until the command starts, so that another attempt finds it whole.
func (m *markerTracker) Read(p []byte) (int, error) {
	select {
	case <-m.releaseStdin:
		return m.stdin.Read(p)
	case <-m.closed:
		return 0, io.ErrClosedPipe
	}
}

// Write takes stderr.
func (m *markerTracker) Write(p []byte) (int, error) {
	if m.started {
		return m.stderr.Write(p)
	}
	return m.earlyStderr.Write(p)
}

func (m *markerTracker) close() { close(m.closed) }
