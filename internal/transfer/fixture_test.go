package transfer

import (
	"context"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/tests/tree"
)

func TestMain(m *testing.M) {
	if _, err := exec.Command("stat", "-c", "%s", ".").Output(); err != nil {
		os.Stdout.WriteString("skipped: this machine's utilities cannot stand in for a container's\n")
		return
	}
	syscall.Umask(0o022)
	os.Exit(m.Run())
}

// fixture stands in for a container with this machine's programs, less some and with some replaced by scripts.
type fixture struct {
	Copier
	t        *testing.T
	bin      string
	remote   string // the working directory
	warnings []string
	streams  int
	outcome  Outcome // the last copy's
	fate     target.Fate

	cuts    []int64 // for each next stream, after how many bytes it breaks
	carried atomic.Int64
	scripts sync.WaitGroup
}

func newFixture(t *testing.T, without ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, bin: t.TempDir(), remote: t.TempDir()}
	f.Copier = Copier{
		Options: Options{Force: true, Compress: "auto"}, Runner: f, Log: hclog.NewNullLogger(),
		Warn: func(w string) { f.warnings = append(f.warnings, w) },
		Fate: func(context.Context) target.Fate { return f.fate },
		// All files of a test are fresh. Those tests that are about that have rules of their own.
		retry: retryPolicy{reconnectWithin: 200 * time.Millisecond, fruitless: 4, reads: 3, stamps: filestamp.Rules{Quiet: 10 * time.Millisecond}},
	}
	for tool := range strings.FieldsSeq("sh cat chmod chown dd find gzip head ln mkdir mv readlink rm sha256sum sleep stat tar") {
		if !slices.Contains(without, tool) {
			f.replace(tool, `exec "$real" "$@"`)
		}
	}
	return f
}

// replace puts a script in a program's place. $real is the program.
func (f *fixture) replace(tool, script string) {
	f.t.Helper()
	program, err := exec.LookPath(tool)
	if err != nil {
		f.t.Fatal(err)
	}
	// A script that was just written may be busy, as a parallel test's fork holds its descriptor. So the
	// program is a link to a fixed one, which reads it.
	tree.Tree{tool + ".sh": tree.File("real=" + program + "\n" + script)}.Write(f.t, f.bin)
	dispatch, _ := filepath.Abs("testdata/dispatch")
	_ = os.Symlink(dispatch, filepath.Join(f.bin, tool))
}

// Run is like a runtime in that the script outlives its stream, and only sees its input end.
func (f *fixture) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	f.streams++
	ctx, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	left := new(atomic.Int64)
	if left.Store(math.MaxInt64); len(f.cuts) > 0 {
		left.Store(f.cuts[0])
		f.cuts = f.cuts[1:]
	}
	link := func(to io.Writer) io.Writer {
		return faultyLink{to, left, &f.carried, func() { cut(stream.ErrBroken) }}
	}
	cmd := exec.Command(filepath.Join(f.bin, argv[0]), argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout = f.remote, []string{"PATH=" + f.bin}, link(s.Stdout)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() { _, _ = io.Copy(link(stdin), s.Stdin); stdin.Close() }()
	exited := make(chan struct{})
	f.scripts.Go(func() { _ = cmd.Wait(); close(exited) })
	select {
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	case <-exited:
		return cmd.ProcessState.ExitCode(), context.Cause(ctx)
	}
}

type faultyLink struct {
	to            io.Writer
	left, carried *atomic.Int64
	cut           func()
}

func (l faultyLink) Write(data []byte) (int, error) {
	left := l.left.Add(-int64(len(data)))
	n, err := l.to.Write(data[:max(0, int64(len(data))+min(left, 0))])
	if l.carried.Add(int64(n)); left < 0 {
		l.cut()
		err = stream.ErrBroken
	}
	return n, err
}

func (f *fixture) record(outcome Outcome, err error) (bool, error) {
	f.outcome = outcome
	f.scripts.Wait() // one that was not stopped would linger for two minutes, and then remove its stages
	return outcome.Changed, err
}

func (f *fixture) push(local, remote string) (bool, error) {
	return f.record(f.Push(f.t.Context(), local, remote))
}

func (f *fixture) write(content, remote string) (bool, error) {
	return f.record(f.PushContent(f.t.Context(), content, remote))
}

func (f *fixture) pull(remote, local string) (bool, error) {
	return f.record(f.Pull(f.t.Context(), remote, local))
}

// bothWays runs a test for each direction. Both sides are on this machine, so any path will do for either.
func bothWays(t *testing.T, test func(t *testing.T, f *fixture, send func(from, to string) (bool, error))) {
	t.Helper()
	t.Run("up", func(t *testing.T) { f := newFixture(t); test(t, f, f.push) })
	t.Run("down", func(t *testing.T) { f := newFixture(t); test(t, f, f.pull) })
}

func succeed(t *testing.T) func(bool, error) {
	t.Helper()
	return func(_ bool, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
}

// expect checks that a copy succeeds, and whether it changes anything.
func expect(t *testing.T, want bool) func(bool, error) {
	t.Helper()
	return func(changed bool, err error) {
		t.Helper()
		if err != nil || changed != want {
			t.Fatalf("changed is %v, want %v; the error is %v", changed, want, err)
		}
	}
}

// refuse checks that a copy fails with a message, and changes nothing.
func refuse(t *testing.T, want string) func(bool, error) {
	t.Helper()
	return func(changed bool, err error) {
		t.Helper()
		if changed || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("changed is %v and the error %v; want a failure with %q", changed, err, want)
		}
	}
}
