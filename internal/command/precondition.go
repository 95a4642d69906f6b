package command

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

//go:embed exists.sh
var existsSource string

// preconditionTimeout ends the checks on a file system that hangs.
const preconditionTimeout = 2 * time.Minute

// Precondition is a path in the container that must exist, or must be missing, for a command to run.
type Precondition struct {
	Path      string
	MustExist bool
}

// SkipReason returns why a command need not run, or "" if all its preconditions hold. Relative paths start at dir,
// which may be empty.
func (e Executor) SkipReason(ctx context.Context, dir string, preconditions []Precondition) (string, error) {
	timedOut := fmt.Errorf("no answer within %v; check the container's file systems", preconditionTimeout)
	ctx, cancel := context.WithTimeoutCause(ctx, preconditionTimeout, timedOut)
	defer cancel()
	for _, p := range preconditions {
		exists, err := e.exists(ctx, dir, e.Root+p.Path)
		switch {
		case err != nil:
			return "", fmt.Errorf("cannot tell whether %s exists: %w", p.Path, err)
		case exists && !p.MustExist:
			return p.Path + " exists", nil
		case !exists && p.MustExist:
			return p.Path + " does not exist", nil
		}
	}
	return "", nil
}

func (e Executor) exists(ctx context.Context, dir, path string) (bool, error) {
	answer, err := e.runExistsScript(ctx, dir, path)
	switch {
	case dir == "" && stream.Lacks(err, "sh"):
		return e.existsByTest(ctx, path)
	case err != nil:
		return false, err
	case answer == "exists":
		return true, nil
	case shell.SaysMissing(answer):
		return false, nil
	default:
		return false, errors.New(answer)
	}
}

// runExistsScript returns "exists", or the shell's message about why the path cannot be opened.
func (e Executor) runExistsScript(ctx context.Context, dir, path string) (answer string, err error) {
	argv := []string{"sh", "-c", shell.Compact(existsSource), "sh", path}
	var stdout strings.Builder
	stderr := stream.NewStderrExcerpt()
	var code int
	if dir == "" {
		code, err = e.Runner.Run(ctx, argv, stream.Streams{Stdout: &stdout, Stderr: stderr, Repeatable: true})
	} else {
		code, err = runOnOwnStream(ctx, invocation{Executor: e, argv: argv, dir: dir, stdout: &stdout, stderr: stderr})
	}
	if err != nil {
		return "", err
	}
	_, answer, answered := strings.Cut(stdout.String(), "\036")
	if !answered {
		return "", stream.NoShellError(code, stderr.String())
	}
	return answer, nil
}

// existsByTest serves a container without a shell. test prints nothing, and 1 is also CRI-O's exit code for a program
// that cannot start. So either answer takes an exit code of 0.
func (e Executor) existsByTest(ctx context.Context, path string) (bool, error) {
	exists, err := e.test(ctx, "-e", path)
	if exists || err != nil {
		return exists, err
	}
	missing, err := e.test(ctx, "!", "-e", path)
	if missing || err != nil {
		return false, err
	}
	return false, ErrCannotTestPath
}

// test reports whether the container has the program test, and that finds the expression true.
func (e Executor) test(ctx context.Context, expression ...string) (bool, error) {
	streams := stream.Streams{Stdout: io.Discard, Stderr: io.Discard, Repeatable: true}
	code, err := e.Runner.Run(ctx, append([]string{"test"}, expression...), streams)
	if stream.Lacks(err, "test") {
		return false, nil
	}
	return err == nil && code == 0, err
}
