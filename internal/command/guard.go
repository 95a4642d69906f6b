package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/stream"
)

// guardLimit ends a look at a path on a file system that hangs.
const guardLimit = 2 * time.Minute

// Guarded reports whether the command depends on a path in the container.
func (o Options) Guarded() bool { return o.Creates != "" || o.Removes != "" }

// Needless returns why the command need not run, or "" if it must.
func (o Options) Needless(ctx context.Context, runner stream.Runner) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, guardLimit, fmt.Errorf("no answer within %v; check the container's file systems", guardLimit))
	defer cancel()
	for _, guard := range []struct {
		path, state string
		exists      bool
	}{{o.Creates, "exists", true}, {o.Removes, "does not exist", false}} {
		if guard.path == "" {
			continue
		}
		found, err := exists(ctx, runner, o.Chdir, guard.path)
		if err != nil {
			return "", fmt.Errorf("cannot tell whether %s exists: %w", guard.path, err)
		}
		if found == guard.exists {
			return guard.path + " " + guard.state, nil
		}
	}
	return "", nil
}

// exists looks from dir, which may be empty.
func exists(ctx context.Context, runner stream.Runner, dir, path string) (bool, error) {
	var stderr strings.Builder
	look := func(argv ...string) (int, error) {
		if dir != "" {
			return launch{runner: runner, argv: argv, dir: dir, stdout: io.Discard, stderr: &stderr}.run(ctx)
		}
		return runner.Run(ctx, argv, stream.Streams{Stdout: io.Discard, Stderr: &stderr})
	}
	rc, err := look("sh", "-c", `test -e "$1"`, "sh", path)
	if dir == "" && stream.Lacks(err, "sh") {
		rc, err = look("test", "-e", path)
	}
	switch {
	case stream.Lacks(err, "test"):
		return false, errors.New("creates and removes need sh or test in the container")
	case err == nil && rc > 1:
		return false, fmt.Errorf("test exited with %d: %s", rc, strings.TrimSpace(stderr.String()))
	}
	return rc == 0, err
}
