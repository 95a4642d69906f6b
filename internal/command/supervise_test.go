package command

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"ferry.kube/internal/stream"
)

// dyingRuntime loses its first stream along with the greeting, and leaves that process's input open.
type dyingRuntime struct {
	first     *exec.Cmd
	whileDown func()
}

func (r *dyingRuntime) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	cmd := exec.Command(argv[0], argv[1:]...)
	if r.first != nil {
		if r.whileDown(); ctx.Err() != nil {
			return 0, ctx.Err()
		}
		cmd.Stdout = s.Stdout
		_ = cmd.Run()
		return cmd.ProcessState.ExitCode(), nil
	}
	r.first = cmd
	_, _ = cmd.StdinPipe()
	notes, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	_, _ = bufio.NewReader(notes).ReadString('\n')
	return 0, stream.ErrBroken
}

func TestAShellWhoseGreetingIsLostDoesNotStay(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
	// Not even a signal to the task may keep it there.
	ctx, signal := context.WithCancel(t.Context())
	dir, node := t.TempDir(), &dyingRuntime{whileDown: signal}
	_, err := launch{runner: node, argv: []string{"touch", "ran"}, dir: dir, stdout: io.Discard, stderr: io.Discard, warn: func(text string) { t.Error(text) }}.run(ctx)
	if !errors.Is(err, stream.ErrBroken) || stream.Started(err) {
		t.Fatalf("got %v, want a break before the start", err)
	}
	defer time.AfterFunc(time.Minute, func() { _ = node.first.Process.Kill() }).Stop()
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

func TestAShellThatCannotBeDismissedGetsAWarning(t *testing.T) {
	var warning string
	l := launch{runner: deadRuntime{}, warn: func(text string) { warning = text }, argv: []string{"true"}, dir: "/", stdout: io.Discard, stderr: io.Discard}
	if _, err := l.run(t.Context()); stream.Started(err) || !strings.Contains(warning, "a shell process may be left") {
		t.Errorf("got %v, with the warning %q", err, warning)
	}
}
