package host

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path"
	"strconv"

	"ferry.kube/internal/command"
	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

//go:embed put.sh
var putSource string

// Put copies a local file into the container, whole or not at all. A relative remote path starts at /. If the container
// refuses the file, the error is a *shell.ExitError.
func (h *Host) Put(ctx context.Context, local, remote string) error {
	info, err := os.Stat(local)
	if err != nil {
		return &command.OpenInputError{Err: err}
	}
	if !info.Mode().IsRegular() {
		return &command.OpenInputError{Err: fmt.Errorf("%s is not a regular file", local)}
	}
	size := strconv.FormatInt(info.Size(), 10)
	argv := []string{"sh", "-c", shell.Compact(putSource), "sh", path.Join("/", remote), size, fstree.TempName()}
	return h.runToSuccess(ctx, command.Command{Argv: argv, StdinFile: local})
}

// Fetch is Put in the other direction.
func (h *Host) Fetch(ctx context.Context, remote, local string) error {
	return h.runToSuccess(ctx, command.Command{Argv: []string{"cat", path.Join("/", remote)}, StdoutFile: local})
}

// runToSuccess uses a kept shell even if that is closed at once. Only its programs are ended after a lost stream.
func (h *Host) runToSuccess(ctx context.Context, cmd command.Command) error {
	result, err := h.run(ctx, cmd, false)
	if err == nil && result.ExitCode != 0 {
		return &shell.ExitError{Status: result.ExitCode, Stderr: result.Stderr}
	}
	return err
}
