package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
)

// markSuccess prints a note before the command starts, and one on both outputs if it succeeds. The exec keeps the
// shell from taking the command for one of its builtins.
const markSuccess = `printf '\036%sstart\n' "$0" >&2; (exec "$@") && printf '\036%s\n' "$0" && printf '\036%s\n' "$0" >&2`

// marked follows the notes of markSuccess.
type marked struct {
	Streams
	start     sync.Once
	started   chan struct{} // closed at the first note
	ended     chan struct{} // closed with the stream
	successes int
	complaint *FirstBytes // what came on stderr before the first note
}

func (m *marked) hear(note string) {
	if note == "start" {
		m.start.Do(func() { close(m.started) })
	} else {
		m.successes++
	}
}

func (m *marked) hasStarted() bool {
	select {
	case <-m.started:
		return true
	default:
		return false
	}
}

// Read holds the input back until the command starts, so that another try finds it whole.
func (m *marked) Read(p []byte) (int, error) {
	select {
	case <-m.started:
		return m.Stdin.Read(p)
	case <-m.ended:
		return 0, io.ErrClosedPipe
	}
}

// Write takes stderr.
func (m *marked) Write(p []byte) (int, error) {
	if m.hasStarted() {
		return m.Stderr.Write(p)
	}
	return m.complaint.Write(p)
}

// runMarked runs a command over a protocol whose Success proves nothing. A failing exit code is never made
// up, so only success needs the markers. They also stand in for the status that CRI-O omits on success.
func (e Exec) runMarked(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	m := &marked{Streams: s, started: make(chan struct{}), ended: make(chan struct{}), complaint: NewComplaint()}
	defer close(m.ended)
	nonce, through := rand.Text(), s
	out, errOut := NewSieve(s.Stdout, nonce, m.hear), NewSieve(m, nonce, m.hear)
	through.Stdout, through.Stderr = out, errOut
	if s.Stdin != nil {
		through.Stdin = m
	}
	rc, err := e.run(ctx, p, append([]string{"sh", "-c", markSuccess, nonce}, argv...), through)
	if flushErr := errors.Join(out.Flush(), errOut.Flush()); flushErr != nil {
		return 0, flushErr
	}
	if err == nil && rc != 0 && !m.hasStarted() {
		err = NoGreeting(rc, m.complaint.String())
	}
	switch {
	case m.hasStarted() && !Started(err): // the note counts for more than the status's words
		return 0, errors.New(err.Error())
	case Lacks(err, "sh"):
		return e.runUnproven(ctx, p, argv, s)
	case !Started(err) && restarting.MatchString(err.Error()): // v5 has its handshake with the API server alone
		return 0, &NotStartedError{transientError{err}}
	case m.successes == 2 && (err == nil || errors.Is(err, ErrBroken)):
		return rc, nil
	case err == nil && rc == 0:
		return 0, broken(io.EOF)
	default:
		return rc, err
	}
}

func (e Exec) runUnproven(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	rc, err := e.run(ctx, p, argv, s)
	if err == nil && rc == 0 {
		e.Warn(fmt.Sprintf("the command's success in pod %s is unproven: the only stream on offer, WebSocket v5, reports a cut as a success, "+
			"and the container has no sh to confirm it; allow SPDY, which needs create on pods/exec", e.Pod))
	}
	return rc, err
}
