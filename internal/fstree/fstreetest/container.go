package fstreetest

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

	"ferry.kube/internal/stream"
)

// Container is a stream.Runner that stands in for a container. It has this machine's files and programs, less some
// programs, and with some replaced by scripts.
type Container struct {
	Dir string // the working directory
	Bin string // the one directory on its PATH

	Streams atomic.Int64 // how many were opened
	Carried atomic.Int64 // the bytes of all streams, in both directions

	t       testing.TB
	running sync.WaitGroup
	mu      sync.Mutex
	cuts    []int64
}

const programs = "cat chmod chown cksum dd find gzip head ln md5sum mkdir mv readlink rm " +
	"sha256sum sleep stat sync tail tar touch"

var hasGNUStat = sync.OnceValue(func() bool { return exec.Command("stat", "-c", "%s", ".").Run() == nil })

// NewContainer skips the test on a machine whose utilities are unlike a container's, such as macOS.
func NewContainer(t testing.TB, without ...string) *Container {
	t.Helper()
	if !hasGNUStat() {
		t.Skip("this machine's stat has no -c, so its utilities cannot stand in for a container's")
	}
	c := &Container{Dir: t.TempDir(), Bin: t.TempDir(), t: t}
	// A parallel test's fork would hold the descriptor, and keep the file from being run.
	syscall.ForkLock.RLock()
	c.write("dispatch", "#!/bin/sh\n. \"$0.sh\"\n")
	syscall.ForkLock.RUnlock()
	for program := range strings.FieldsSeq(programs) {
		if !slices.Contains(without, program) {
			c.install(program, c.find(program))
		}
	}
	c.Replace("sh", `exec "$real" "$@"`) // so that a script can break the next streams, by writing to $PATH/sh.sh
	return c
}

// UseMulticall puts a program like toybox in the place of those with these names. It skips the test if this machine
// lacks that program.
func (c *Container) UseMulticall(program string, names ...string) {
	c.t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		c.t.Skip(err)
	}
	for _, name := range names {
		c.install(name, path)
	}
}

func (c *Container) find(program string) string {
	c.t.Helper()
	path, err := exec.LookPath(program)
	if err != nil {
		c.t.Fatal(err)
	}
	return path
}

// install makes a program's name a link to target.
func (c *Container) install(program, target string) {
	c.t.Helper()
	link := filepath.Join(c.Bin, program)
	_ = os.Remove(link) // it may be missing
	if err := os.Symlink(target, link); err != nil {
		c.t.Fatal(err)
	}
}

func (c *Container) write(name, content string) {
	if err := os.WriteFile(filepath.Join(c.Bin, name), []byte(content), 0o755); err != nil {
		c.t.Error(err)
	}
}

// Replace puts a script in a program's place. In it, $real is the program. The script is $PATH/PROGRAM.sh.
func (c *Container) Replace(program, script string) {
	c.t.Helper()
	if program == "dd" { // a fault is meant for files, and not for the bootstrap's read of the script's body
		script = `[ "$3" != iflag=fullblock ] || exec "$real" "$@"; ` + script
	}
	c.write(program+".sh", "real="+c.find(program)+"\n"+script)
	c.install(program, "dispatch")
}

// CutAfter has each of the next streams break after that many bytes.
func (c *Container) CutAfter(bytes ...int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cuts = bytes
}

func (c *Container) nextCut() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.cuts) == 0 {
		return math.MaxInt64
	}
	next := c.cuts[0]
	c.cuts = c.cuts[1:]
	return next
}

// Wait returns when all commands have exited. A script that was not stopped would stay for two minutes.
func (c *Container) Wait() { c.running.Wait() }

// Run is like a runtime in that the command outlives its stream, and only sees its input end.
func (c *Container) Run(ctx context.Context, argv []string, streams stream.Streams) (int, error) {
	c.Streams.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	link := &link{carried: &c.Carried, cut: func() { cancel(stream.ErrBroken) }}
	link.left.Store(c.nextCut())

	cmd := exec.Command(filepath.Join(c.Bin, argv[0]), argv[1:]...)
	cmd.Dir = c.Dir
	cmd.Env = []string{"PATH=" + c.Bin}
	cmd.Stdout = linkWriter{link, streams.Stdout}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return 0, err
	}
	go func() {
		defer stdin.Close()
		_, _ = io.Copy(linkWriter{link, stdin}, streams.Stdin)
	}()
	exited := make(chan struct{})
	c.running.Go(func() {
		defer close(exited)
		_ = cmd.Wait()
	})
	select {
	case <-ctx.Done():
		return 0, context.Cause(ctx)
	case <-exited:
		return cmd.ProcessState.ExitCode(), context.Cause(ctx)
	}
}

// link counts the bytes of a stream's two directions, and breaks when none are left.
type link struct {
	left    atomic.Int64
	carried *atomic.Int64
	cut     func()
}

type linkWriter struct {
	link *link
	to   io.Writer
}

func (w linkWriter) Write(data []byte) (int, error) {
	left := w.link.left.Add(-int64(len(data)))
	allowed := max(0, int64(len(data))+min(left, 0))
	n, err := w.to.Write(data[:allowed])
	w.link.carried.Add(int64(n))
	if left < 0 {
		w.link.cut()
		return n, stream.ErrBroken
	}
	return n, err
}
