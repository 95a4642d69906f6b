package shell

import (
	"context"
	"io"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/internal/stream"
)

// localShell runs scripts on this machine. As under a runtime, a script outlives its stream.
type localShell struct {
	argv []string // in place of sh
	dir  string
	// prelude runs before the loader. A function there hides a program even from busybox, which needs no PATH.
	prelude string
	// keepsStdinOpen leaves a script's stdin open after its stream has ended, as when the runtime dies.
	keepsStdinOpen bool
	exited         chan *exec.Cmd
}

const withoutDD = "dd() { return 1; }\n"

func (l *localShell) readsExactly() bool { return l.prelude != withoutDD }

// forEachShell runs a test in busybox ash, dash and bash, each with and without a dd that reads exactly.
func forEachShell(t *testing.T, test func(*testing.T, *localShell)) {
	t.Helper()
	t.Parallel()
	for _, argv := range [][]string{{"busybox", "sh"}, {"dash"}, {"bash", "--posix"}} {
		for variant, prelude := range map[string]string{"with dd": "", "without dd": withoutDD} {
			t.Run(argv[0]+" "+variant, func(t *testing.T) {
				t.Parallel()
				if _, err := exec.LookPath(argv[0]); err != nil {
					t.Skip(err)
				}
				if prelude == "" && exec.Command("dd", "iflag=fullblock", "count=0").Run() != nil {
					t.Skip("this machine's dd has no iflag=fullblock")
				}
				test(t, &localShell{argv: argv, dir: t.TempDir(), prelude: prelude, exited: make(chan *exec.Cmd, 8)})
			})
		}
	}
}

func (l *localShell) command(loader, nonce string) *exec.Cmd {
	argv := slices.Concat(l.argv, []string{"-c", l.prelude + loader, nonce})
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = l.dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd
}

// runWithInput runs a script to its end, with that text for its whole stdin.
func (l *localShell) runWithInput(b Bootstrap, stdin string) {
	cmd := l.command(b.Loader(stdoutFD), b.Nonce)
	cmd.Stdin = strings.NewReader(stdin)
	_ = cmd.Run()
}

func (l *localShell) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	cmd := l.command(argv[2], argv[3])
	cmd.Stdout = s.Stdout
	cmd.Stderr = s.Stderr
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() {
		if s.Stdin != nil {
			_, _ = io.Copy(stdin, s.Stdin)
		}
		if s.Stdin == nil || !l.keepsStdinOpen {
			stdin.Close()
		}
	}()
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		l.exited <- cmd
		close(exited)
	}()
	select {
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	case <-exited:
		return cmd.ProcessState.ExitCode(), nil
	}
}

func (l *localShell) start(t *testing.T, script Script) *Session {
	t.Helper()
	s, err := Start(t.Context(), l, script)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// runnerFunc is a container that a test plays itself.
type runnerFunc func(ctx context.Context, argv []string, s stream.Streams) (int, error)

func (f runnerFunc) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	return f(ctx, argv, s)
}

func copyTo(w io.Writer) func(io.Reader) error {
	return func(r io.Reader) error {
		_, err := io.Copy(w, r)
		return err
	}
}
