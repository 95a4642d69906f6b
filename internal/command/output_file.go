package command

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"ferry.kube/internal/scratch"
)

// outputFile is a hidden file that takes its destination's place once it is whole.
type outputFile struct {
	*os.File
	dest   string
	hidden string // empty once there is nothing to remove, and for /dev/null
}

// createOutput comes before the command, so that a wrong path costs no run.
func createOutput(path string) (*outputFile, error) {
	path, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	if path == os.DevNull {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &outputFile{File: f}, err
	}
	old, err := os.Stat(path)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case strings.HasSuffix(path, "/") || (err == nil && !old.Mode().IsRegular()):
		return nil, errors.New("it must name a regular file")
	}
	dir, _ := filepath.Split(path)
	o, mode := &outputFile{dest: path, hidden: dir + scratch.Name()}, fs.FileMode(0o666)
	if old != nil {
		mode = 0o600
	}
	if o.File, err = os.OpenFile(o.hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode); err != nil {
		return nil, fmt.Errorf("directory %s: %w", cmp.Or(dir, "."), errors.Unwrap(err))
	}
	if old != nil {
		// Each works only where the user and the file system permit it. Another group gets no more than others do.
		owner, perm := old.Sys().(*syscall.Stat_t), old.Mode().Perm()
		if o.Chown(-1, int(owner.Gid)) != nil {
			perm &^= 0o070 &^ (perm << 3)
		}
		_, _ = o.Chmod(perm), o.Chown(int(owner.Uid), -1)
	}
	return o, nil
}

// followLinks goes where a shell's redirection would. filepath.EvalSymlinks fails if that is still to be made.
func followLinks(path string) (string, error) {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is no link
		}
		if dir, _ := filepath.Split(path); !filepath.IsAbs(target) {
			target = dir + target
		}
		path = target
	}
	return "", syscall.ELOOP
}

func (o *outputFile) commit() error {
	if o.hidden == "" {
		return nil
	}
	if err := errors.Join(o.Sync(), o.Close()); err != nil {
		return fmt.Errorf("the command succeeded, but stdout_file %s cannot be written: %w", o.dest, err)
	}
	hidden := o.hidden
	o.hidden = "" // the command may not be repeatable, so its output is kept whatever comes
	if err := os.Rename(hidden, o.dest); err != nil {
		return fmt.Errorf("the command succeeded, but stdout_file %s cannot be replaced: %w; the output is in %s", o.dest, errors.Unwrap(err), hidden)
	}
	return nil
}

func (o *outputFile) discard() {
	_ = o.Close()
	if o.hidden != "" {
		_ = os.Remove(o.hidden)
	}
}
