// Package command is the engine of k8s_exec.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"ferry.kube/internal/stream"
)

// Outcome is what is known of a command. After an error it holds the output so far, and no exit code.
type Outcome struct {
	Started        bool // or may have
	RC             int
	Stdout, Stderr string
}

// Run runs argv once, as given.
func Run(ctx context.Context, runner stream.Runner, argv []string) (Outcome, error) {
	var stdout, stderr strings.Builder
	rc, err := runner.Run(ctx, argv, stream.Streams{Stdout: &stdout, Stderr: &stderr})
	outcome := Outcome{Started: stream.Started(err), RC: rc, Stdout: stdout.String(), Stderr: stderr.String()}
	if err != nil && outcome.Started {
		err = fmt.Errorf("%w. The command may have run or still be running, and was not started again", err)
	}
	return outcome, err
}

// Guards are paths in the container that make a command needless. Either may be empty.
type Guards struct {
	Creates string `option:"creates"`
	Removes string `option:"removes"`
}

// Needless returns why the command need not run, or "" if it must.
func (g Guards) Needless(ctx context.Context, runner stream.Runner) (string, error) {
	for _, guard := range []struct {
		path, state string
		exists      bool
	}{{g.Creates, "exists", true}, {g.Removes, "does not exist", false}} {
		if guard.path == "" {
			continue
		}
		found, err := exists(ctx, runner, guard.path)
		if err != nil {
			return "", fmt.Errorf("cannot tell whether %s exists: %w", guard.path, err)
		}
		if found == guard.exists {
			return guard.path + " " + guard.state, nil
		}
	}
	return "", nil
}

func exists(ctx context.Context, runner stream.Runner, path string) (bool, error) {
	var stderr strings.Builder
	streams := stream.Streams{Stdout: io.Discard, Stderr: &stderr}
	rc, err := runner.Run(ctx, []string{"sh", "-c", `test -e "$1"`, "sh", path}, streams)
	if stream.Lacks(err, "sh") {
		rc, err = runner.Run(ctx, []string{"test", "-e", path}, streams)
	}
	switch {
	case stream.Lacks(err, "test"):
		return false, errors.New("creates and removes need sh or test in the container")
	case err == nil && rc > 1:
		return false, fmt.Errorf("test exited with %d: %s", rc, strings.TrimSpace(stderr.String()))
	}
	return rc == 0, err
}
