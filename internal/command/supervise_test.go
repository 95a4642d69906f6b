package command

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
)

func TestAWrappedCommandGetsItsSettingsAndInput(t *testing.T) {
	executor := Executor{Runner: localRuntime{}, Warn: func(err error) { t.Error(err) }}
	got, err := executor.Run(t.Context(), Command{
		Argv:  []string{"sh", "-c", `pwd; cat; echo "$A" >&2; exit 3`},
		Dir:   "/",
		Env:   map[string]string{"A": "a\nb"},
		Stdin: "input",
	})
	if err != nil || got.ExitCode != 3 || got.Stdout != "/\ninput" || got.Stderr != "a\nb\n" {
		t.Errorf("got %+v and %v", got, err)
	}
}

func TestACommandIsStoppedAtItsTimeout(t *testing.T) {
	needsProc(t)
	executor := Executor{Runner: localRuntime{}, Warn: func(err error) { t.Error(err) }}
	_, err := executor.Run(t.Context(), Command{Argv: []string{"sleep", "300"}, Timeout: 2 * time.Second})
	if want := "the command timed out after 2 s. It was stopped, with its children"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

// dyingRuntime loses its first stream along with the ready line, and leaves that process's stdin open.
type dyingRuntime struct {
	first     *exec.Cmd
	whileDown func()
}

func (r *dyingRuntime) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	if r.first != nil {
		r.whileDown()
		return localRuntime{}.Run(ctx, argv, s)
	}
	r.first = exec.Command(argv[0], argv[1:]...)
	_, _ = r.first.StdinPipe()
	stderr, _ := r.first.StderrPipe()
	if err := r.first.Start(); err != nil {
		return 0, err
	}
	lines := bufio.NewScanner(stderr)
	for lines.Scan() {
		if strings.Contains(lines.Text(), shell.ReadyMarker) {
			break
		}
	}
	return 0, stream.ErrBroken
}

func TestAShellWhoseReadyLineIsLostDoesNotStay(t *testing.T) {
	needsProc(t)
	// Not even the end of the context may keep it there.
	ctx, cancel := context.WithCancel(t.Context())
	dir := t.TempDir()
	node := &dyingRuntime{whileDown: cancel}
	executor := Executor{Runner: node, Warn: func(err error) { t.Error(err) }}
	_, err := executor.Run(ctx, Command{Argv: []string{"touch", "ran"}, Dir: dir})
	if !errors.Is(err, stream.ErrBroken) || stream.Started(err) {
		t.Fatalf("got %v, want a break before the start", err)
	}
	timer := time.AfterFunc(time.Minute, func() { _ = node.first.Process.Kill() })
	defer timer.Stop()
	if end := node.first.Wait(); end == nil || end.Error() != "signal: terminated" {
		t.Errorf("the shell ended with %v", end)
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 {
		t.Error("the command ran")
	}
}

type deadRuntime struct{}

func (deadRuntime) Run(context.Context, []string, stream.Streams) (int, error) {
	return 0, stream.ErrBroken
}

func TestAShellThatCannotBeStoppedGetsAWarning(t *testing.T) {
	var warning error
	executor := Executor{Runner: deadRuntime{}, Warn: func(err error) { warning = err }}
	_, err := executor.Run(t.Context(), Command{Argv: []string{"true"}, Dir: "/"})
	want := "a shell process may be left in the container, which could not be cleaned up: " + stream.ErrBroken.Error()
	if stream.Started(err) || fmt.Sprint(warning) != want {
		t.Errorf("got %v, with the warning %q", err, warning)
	}
}
