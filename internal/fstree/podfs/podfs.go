// Package podfs is the file tree of a container. It needs nothing there but sh and the basic utilities: each call
// becomes requests to podfs.sh, which runs in a shell.Session.
package podfs

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/helper"
	"ferry.kube/internal/shell"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

//go:embed podfs.sh
var functions string

// Config says how to reach a container, or a claim. State, Log and Warn must be set, and Runner or Volumes.
type Config struct {
	// Runner is nil if there is no running container to begin with.
	Runner stream.Runner
	// State tells whether it is worth trying to reach the container again.
	State func(context.Context) target.State
	// Helper stands in for a container that has no shell, or lacks a utility.
	Helper helper.Dialer
	// Volumes stands in for a container that does not run, or stops running.
	Volumes helper.Dialer
	// SharedMounts has, by mount point, the volumes that another tree may reach from another node.
	SharedMounts map[string]fstree.Location
	Compression  Compression
	// Limiter, if set, holds the bytes of all streams to its rate. Several trees can share one.
	Limiter *stream.Limiter
	// SetsTimes and Syncs say that SetTimes and Sync will be called. Each needs one more program, without which
	// Connect fails.
	SetsTimes, Syncs bool
	// CleanupTimeout is how long Close tries to reconnect, if that is to be less than the default.
	CleanupTimeout time.Duration

	Log  hclog.Logger
	Warn func(error)
}

// FS is both a fstree.Source and a fstree.Destination. It outlives the streams by which it is reached.
type FS struct {
	config Config
	dialer dialer

	session    *shell.Session
	helperRoot *helperRoot // nil unless a helper works on the container's files

	// namesFromShell says that the container's stat may change names. See names.go.
	namesFromShell atomic.Bool
	// tarCannotUnpack says that the helper's tar does not work on the container's files.
	tarCannotUnpack atomic.Bool

	dir       string // of the last Chdir
	cleanup   fstree.Cleanup
	bandwidth *linkEstimator // nil until a file travels
	clock     containerClock // as FindRoot has read it
}

// New makes no call.
func New(config Config) *FS { return &FS{config: config} }

// do sends requests in one exchange.
func (f *FS) do(requests ...shell.Request) error { return f.treeError(f.session.Do(requests...)) }

// exchange sends the requests of produce, and reads their replies meanwhile.
func (f *FS) exchange(produce func(shell.Sender) error) error {
	return f.treeError(f.session.Exchange(produce))
}

// later has requests go with the next exchange. Once they are answered, result is called.
func later[T any](f *FS, requests []shell.Request, result func() T) fstree.Pending[T] {
	wait := f.session.Later(requests...)
	return func() (T, error) {
		if err := wait(); err != nil {
			var none T
			return none, f.treeError(err)
		}
		return result(), nil
	}
}

// treeError turns the error that has ended a session into that of a tree.
func (f *FS) treeError(err error) error { return fstree.FailureOf(f, f.classify(err)) }

func (f *FS) classify(err error) error {
	if errors.As(err, new(*fstree.TreeError)) { // it comes from the copy's other end
		return err
	}
	exit, hasExited := errors.AsType[*shell.ExitError](err)
	if hasExited {
		f.useContainerPaths(exit)
	}
	switch {
	case errors.As(err, new(*shell.DisconnectError)):
		return &fstree.DisconnectError{Err: err}
	case hasExited:
		return &fstree.OperationError{Err: err}
	default:
		return err
	}
}

// useContainerPaths makes the paths in a helper's error those that the container knows.
func (f *FS) useContainerPaths(exit *shell.ExitError) {
	if f.helperRoot != nil {
		exit.Stderr = f.helperRoot.WithContainerPaths(exit.Stderr)
	}
}

// operand returns a path as the script must be given it. That keeps it from being taken for an option.
func (f *FS) operand(name string) string {
	if f.helperRoot != nil {
		name = f.helperRoot.translate(name)
	}
	if name == "." || path.IsAbs(name) {
		return name
	}
	return "./" + name
}

func (f *FS) operands(paths []string) []string {
	operands := make([]string, len(paths))
	for i, name := range paths {
		operands[i] = f.operand(name)
	}
	return operands
}

// command returns a request whose failure ends the session.
func command(words ...string) shell.Request { return shell.Request{Words: words} }

// optional returns a request that may fail.
func optional(words ...string) shell.Request {
	return shell.Request{Words: words, OnFailure: ignoreFailure}
}

// query returns a request that may fail. If it succeeds, use gets the beginning of its output.
func query(limit int64, use func(output string), words ...string) shell.Request {
	var output []byte
	request := optional(words...)
	request.OnOutput = func(r io.Reader) (err error) {
		output, err = io.ReadAll(io.LimitReader(r, limit))
		return err
	}
	request.OnSuccess = func(time.Duration) error {
		use(string(output))
		return nil
	}
	return request
}

const pathMax = 4096

// queryPath is query for a command that prints one path.
func queryPath(use func(path string), words ...string) shell.Request {
	return query(pathMax+1, func(line string) { use(strings.TrimSuffix(line, "\n")) }, words...)
}

// check returns a request that sets failed if it fails.
func check(failed *bool, words ...string) shell.Request {
	return shell.Request{Words: words, OnFailure: noteFailure(failed)}
}

func noteFailure(failed *bool) func(*shell.ExitError) error {
	return func(*shell.ExitError) error {
		*failed = true
		return nil
	}
}

func ignoreFailure(*shell.ExitError) error { return nil }

func ignoreMissing(exit *shell.ExitError) error {
	if exit.OnlyMissing() {
		return nil
	}
	return exit
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
