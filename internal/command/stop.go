package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

var (
	//go:embed stop.sh
	stopSource string
	//go:embed dismiss.sh
	dismissSource string
)

// stopLimit, with lastWords, fits into the time that a stopped task has for cleaning up.
const stopLimit = 15 * time.Second

func withStopLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, stopLimit, fmt.Errorf("the container did not answer within %v", stopLimit))
}

// stop ends the command and its children, on a stream of its own. found says whether any of them ran.
func (w *wrapper) stop(ctx context.Context, runner stream.Runner) (found bool, err error) {
	if w.pid <= 1 || w.leader <= 1 { // these would stand for all of the container's processes
		return false, errors.New("its process is not known")
	}
	ctx, cancel := withStopLimit(ctx)
	defer cancel()
	var why strings.Builder
	argv := []string{"sh", "-c", stream.Compact(stopSource), w.nonce, strconv.Itoa(w.pid), strconv.Itoa(w.leader)}
	rc, err := runner.Run(ctx, argv, stream.Streams{Stdout: &why, Stderr: io.Discard, Repeatable: true})
	switch {
	case err != nil:
		return false, err
	case rc == 0 || rc == 3:
		return rc == 0, nil
	case why.Len() > 0:
		return true, errors.New(strings.TrimSpace(why.String()))
	default:
		return true, fmt.Errorf("the script that stops it exited with %d", rc)
	}
}

// dismiss is for a stream that broke before the greeting. If it was the runtime that died, the wrapper's input stays
// open, and it would wait for its settings for ever.
func (w *wrapper) dismiss(ctx context.Context, runner stream.Runner) error {
	ctx, cancel := withStopLimit(ctx)
	defer cancel()
	var answer strings.Builder
	argv := []string{"sh", "-c", stream.Compact(dismissSource), w.nonce}
	rc, err := runner.Run(ctx, argv, stream.Streams{Stdout: &answer, Stderr: io.Discard, Repeatable: true})
	if err == nil && !strings.HasSuffix(answer.String(), "done\n") {
		return fmt.Errorf("the script that ends it exited with %d", rc)
	}
	return err
}

// unstopped does not wrap obstacle, whose kind would be taken for a verdict on the command.
func unstopped(why, obstacle error) error {
	return fmt.Errorf("%w. It could not be stopped, and may still be running: %s", why, obstacle.Error())
}
