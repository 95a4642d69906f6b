package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

//go:embed exists.sh
var existsSource string

// guardLimit ends a look at a path on a file system that hangs.
const guardLimit = 2 * time.Minute

// Guarded reports whether the command depends on a path in the container.
func (o Options) Guarded() bool { return o.Creates != "" || o.Removes != "" }

// Needless returns why the command need not run, or "" if it must.
func (o Options) Needless(ctx context.Context, runner stream.Runner, warn func(string)) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, guardLimit, fmt.Errorf("no answer within %v; check the container's file systems", guardLimit))
	defer cancel()
	for _, guard := range []struct {
		path, state string
		exists      bool
	}{{o.Creates, "exists", true}, {o.Removes, "does not exist", false}} {
		if guard.path == "" {
			continue
		}
		found, err := exists(ctx, launch{runner: runner, warn: warn, dir: o.Chdir}, guard.path)
		if err != nil {
			return "", fmt.Errorf("cannot tell whether %s exists: %w", guard.path, err)
		}
		if found == guard.exists {
			return guard.path + " " + guard.state, nil
		}
	}
	return "", nil
}

// exists looks from the directory of l, which may have none.
func exists(ctx context.Context, l launch, path string) (bool, error) {
	var stdout strings.Builder
	stderr := stream.NewComplaint()
	l.argv, l.stdout, l.stderr = []string{"sh", "-c", stream.Compact(existsSource), "sh", path}, &stdout, stderr
	var rc int
	var err error
	if l.dir != "" {
		rc, err = l.run(ctx)
	} else {
		rc, err = l.runner.Run(ctx, l.argv, stream.Streams{Stdout: l.stdout, Stderr: l.stderr, Repeatable: true})
	}
	_, answer, answered := strings.Cut(stdout.String(), "\036")
	if err == nil && !answered {
		err = stream.NoGreeting(rc, stderr.String())
	}
	switch {
	case l.dir == "" && stream.Lacks(err, "sh"):
		return existsByTest(ctx, l.runner, path)
	case err != nil:
		return false, err
	case answer == "exists":
		return true, nil
	case stream.SaysMissing(answer):
		return false, nil
	default:
		return false, errors.New(answer)
	}
}

// existsByTest serves a container without a shell. test prints nothing, and 1 is also CRI-O's exit code for a program
// that cannot start. So either answer takes an exit code of 0.
func existsByTest(ctx context.Context, runner stream.Runner, path string) (bool, error) {
	streams := stream.Streams{Stdout: io.Discard, Stderr: io.Discard, Repeatable: true}
	for i, argv := range [][]string{{"test", "-e", path}, {"test", "!", "-e", path}} {
		rc, err := runner.Run(ctx, argv, streams)
		if err != nil && !stream.Lacks(err, "test") {
			return false, err
		}
		if err == nil && rc == 0 {
			return i == 0, nil
		}
	}
	return false, errors.New("creates and removes need sh or test in the container")
}
