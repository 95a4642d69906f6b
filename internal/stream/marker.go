package stream

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
)

// markSuccess prints a note on both outputs if the command succeeds. The exec keeps the shell from taking the
// command for one of its builtins.
const markSuccess = `(exec "$@") && printf '\036%s\n' "$0" && printf '\036%s\n' "$0" >&2`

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
	marks := 0
	count := func(string) { marks++ }
	out, errOut := NewSieve(s.Stdout, nonce, count), NewSieve(s.Stderr, nonce, count)
	marked := s
	marked.Stdout, marked.Stderr = out, errOut
	rc, err := e.run(ctx, p, append([]string{"sh", "-c", markSuccess, nonce}, argv...), marked)
	if flushErr := errors.Join(out.Flush(), errOut.Flush()); flushErr != nil {
		return 0, flushErr
	}
	switch {
	case Lacks(err, "sh") && s.Stdin == nil:
		return e.runUnproven(ctx, p, argv, s)
	case marks == 2 && (err == nil || errors.Is(err, ErrBroken)):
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
