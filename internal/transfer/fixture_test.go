package transfer

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/stream"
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
}

func newFixture(t *testing.T, without ...string) *fixture {
	t.Helper()
	f := &fixture{t: t, bin: t.TempDir(), remote: t.TempDir()}
	f.Copier = Copier{Runner: f, Log: hclog.NewNullLogger(), Warn: func(w string) { f.warnings = append(f.warnings, w) }}
	for tool := range strings.FieldsSeq("sh cat chmod chown dd find head ln mkdir mv readlink rm stat tar") {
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

func (f *fixture) Run(ctx context.Context, argv []string, s stream.Streams) (int, error) {
	f.streams++
	cmd := exec.Command(filepath.Join(f.bin, argv[0]), argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = f.remote, []string{"PATH=" + f.bin}, s.Stdout, s.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, _ := cmd.StdinPipe()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	go func() { _, _ = io.Copy(stdin, s.Stdin); stdin.Close() }()
	_ = cmd.Wait()
	if ctx.Err() != nil {
		return 0, context.Cause(ctx)
	}
	return cmd.ProcessState.ExitCode(), nil
}

func (f *fixture) push(local, remote string) (bool, error) {
	source, err := f.Local(local)
	if err != nil {
		return false, err
	}
	return f.Push(f.t.Context(), source, remote)
}

func (f *fixture) pull(remote, local string) (bool, error) {
	return f.Pull(f.t.Context(), remote, local)
}

// bothWays runs a test for each direction. Both sides are on this machine, so any path will do for either.
func bothWays(t *testing.T, test func(t *testing.T, f *fixture, send func(from, to string) (bool, error))) {
	t.Helper()
	t.Run("up", func(t *testing.T) { f := newFixture(t); test(t, f, f.push) })
	t.Run("down", func(t *testing.T) { f := newFixture(t); test(t, f, f.pull) })
}
