package stream

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
)

// markSuccess prints $0 on both outputs if the command succeeds. The exec keeps the shell from taking the
// command for one of its builtins.
const markSuccess = `(exec "$@") && printf '\036%s' "$0" && printf '\036%s' "$0" >&2`

// runMarked runs a command over a protocol whose Success proves nothing. A failing exit code is never made
// up, so only success needs the markers. They also stand in for the status that CRI-O omits on success.
func (e Exec) runMarked(ctx context.Context, p *protocol, argv []string, s Streams) (int, error) {
	// The first try would consume input that a second one needs, so ask beforehand whether there is a shell.
	if s.Stdin != nil && s.ForeignStdin {
		_, err := e.run(ctx, p, []string{"sh", "-c", ":"}, Streams{Stdout: io.Discard, Stderr: io.Discard})
		if Lacks(err, "sh") {
			return e.runUnproven(ctx, p, argv, s)
		}
	}
	nonce := rand.Text()
	out, errOut := &unmarker{to: s.Stdout, marker: []byte("\036" + nonce)}, &unmarker{to: s.Stderr, marker: []byte("\036" + nonce)}
	marked := s
	marked.Stdout, marked.Stderr = out, errOut
	rc, err := e.run(ctx, p, append([]string{"sh", "-c", markSuccess, nonce}, argv...), marked)
	if flushErr := errors.Join(out.flush(), errOut.flush()); flushErr != nil {
		return 0, flushErr
	}
	switch {
	case Lacks(err, "sh") && s.Stdin == nil:
		return e.runUnproven(ctx, p, argv, s)
	case out.seen && errOut.seen && (err == nil || errors.Is(err, ErrBroken)):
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

// unmarker passes output on without its marker. It holds back only what may be the marker's beginning.
type unmarker struct {
	to     io.Writer
	marker []byte // its first byte occurs in it only once
	held   []byte
	seen   bool
}

func (u *unmarker) Write(p []byte) (int, error) {
	data := p
	if len(u.held) > 0 {
		data, u.held = slices.Concat(u.held, p), nil
	}
	if before, after, found := bytes.Cut(data, u.marker); found {
		data, u.seen = slices.Concat(before, after), true
	} else if i := bytes.LastIndexByte(data, u.marker[0]); i >= 0 && bytes.HasPrefix(u.marker, data[i:]) {
		data, u.held = data[:i], slices.Clone(data[i:])
	}
	if len(data) == 0 {
		return len(p), nil
	}
	_, err := u.to.Write(data)
	return len(p), err
}

func (u *unmarker) flush() error { return deliver(u.to, u.held) }
