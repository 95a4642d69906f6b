package command

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"ferry.kube/internal/stream"
)

// localRuntime runs commands on this machine. As under a real runtime, a command outlives its stream.
type localRuntime struct {
	// bin, if set, is a directory with the sh to use.
	bin string
}

// forEachShell runs a test with busybox ash, dash and bash for sh.
func forEachShell(t *testing.T, test func(*testing.T, localRuntime)) {
	t.Helper()
	needsProc(t)
	t.Parallel()
	for _, name := range []string{"busybox", "dash", "bash"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			program, err := exec.LookPath(name)
			if err != nil {
				t.Skip(err)
			}
			bin := t.TempDir()
			if err := os.Symlink(program, filepath.Join(bin, "sh")); err != nil {
				t.Fatal(err)
			}
			test(t, localRuntime{bin: bin})
		})
	}
}

func (r localRuntime) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	cmd := exec.Command(filepath.Join(r.bin, argv[0]), argv[1:]...)
	if r.bin != "" {
		cmd.Env = append(os.Environ(), "PATH="+r.bin+":"+os.Getenv("PATH"), "LC_ALL=C.UTF-8", "dotted.name=a\n*\n")
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	// A runner writes both outputs from one goroutine, and only until it returns.
	var mu sync.Mutex
	isOpen := true
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		isOpen = false
	}()
	serialised := func(w io.Writer) writeFunc {
		return func(p []byte) {
			mu.Lock()
			defer mu.Unlock()
			if isOpen {
				_, _ = w.Write(p)
			}
		}
	}
	cmd.Stdout = serialised(s.Stdout)
	cmd.Stderr = serialised(s.Stderr)
	if s.Stdin != nil {
		stdin, _ := cmd.StdinPipe()
		go func() {
			_, _ = io.Copy(stdin, s.Stdin)
			stdin.Close()
		}()
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Run()
		close(exited)
	}()
	select {
	case <-exited:
		return cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	}
}

func needsProc(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("it needs /proc")
	}
}
