package shell

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/retry"
	"ferry.kube/internal/stream"
)

// HasArgumentSource defines the shell function has_argument.
//
//go:embed has_argument.sh
var HasArgumentSource string

//go:embed signal.sh
var signalFunctions string

var signalSource = HasArgumentSource + signalFunctions

// A script has about three seconds to obey TERM. Then it gets KILL, and one more check.
const (
	termAttempt  = 1
	killAttempt  = 32
	stopAttempts = 33
	stopStep     = 6 * time.Millisecond
)

// StopEarlier stops the script of an earlier session in the same container, with its children.
//
// A disconnect does not stop a script, or not its children. A write to its stdout blocks for ever, and behind a link
// that went silent so does a read. It could also still be writing to a file that this session is about to use.
func (s *Session) StopEarlier(ctx context.Context, earlier *Session) error {
	return s.stopScript(ctx, earlier.nonce)
}

// Stop is StopEarlier for a script that is no session, and whose ready line was lost. Such a script only waits for its
// body, so one TERM ends it.
//
// Stop opens no session, which would wait for its body too, and so stay in the container if this stream broke as well.
func (b Bootstrap) Stop(ctx context.Context, runner stream.Runner) error {
	var output strings.Builder
	script := Compact(signalSource) + `signal TERM "$0"; echo done`
	streams := stream.Streams{Stdout: &output, Stderr: io.Discard, Repeatable: true}
	code, err := runner.Run(ctx, []string{"sh", "-c", script, b.Nonce}, streams)
	if err == nil && !strings.HasSuffix(output.String(), "done\n") {
		return fmt.Errorf("the script that ends it exited with %d", code)
	}
	return err
}

func (s *Session) stopScript(ctx context.Context, nonce string) error {
	policy := retry.Policy{
		MaxAttempts: stopAttempts,
		Backoff:     func(attempt int, _ time.Duration) time.Duration { return time.Duration(attempt) * stopStep },
	}
	attempt := 0
	err := policy.Poll(ctx, func() (bool, error) {
		attempt++
		return s.signal(signalFor(attempt), nonce)
	})
	if errors.Is(err, retry.ErrExhausted) { // Nothing more can be done about a process that outlasts KILL.
		return nil
	}
	return err
}

func signalFor(attempt int) string {
	switch attempt {
	case termAttempt:
		return "TERM"
	case killAttempt: // A shell that is blocked in its own write ignores TERM.
		return "KILL"
	default: // The signal 0 only checks that the process exists.
		return "0"
	}
}

func (s *Session) signal(name, nonce string) (gone bool, err error) {
	err = s.Do(Request{
		Words: []string{"signal", name, nonce},
		OnFailure: func(*ExitError) error {
			gone = true
			return nil
		},
	})
	return gone, err
}
