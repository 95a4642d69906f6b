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

	"ferry.kube/internal/fstree"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// outputFile is a temporary file that takes its destination's place once it is whole.
type outputFile struct {
	*os.File
	dest     string
	tempPath string // empty once there is nothing to remove, and for /dev/null
}

// createOutputFile is called before the command starts, so that a wrong path costs no run.
func createOutputFile(path string) (*outputFile, error) {
	path, err := followLinks(path)
	if err != nil {
		return nil, err
	}
	if path == os.DevNull {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		return &outputFile{File: file}, err
	}
	old, err := os.Stat(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	exists := err == nil
	if strings.HasSuffix(path, "/") || (exists && !old.Mode().IsRegular()) {
		return nil, errors.New("it must name a regular file")
	}

	dir, _ := filepath.Split(path)
	tempPath := dir + fstree.TempName()
	mode := fs.FileMode(0o666)
	if exists {
		mode = 0o600
	}
	file, err := os.OpenFile(tempPath, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return nil, fmt.Errorf("directory %s: %w", cmp.Or(dir, "."), errors.Unwrap(err))
	}
	if exists {
		copyOwnerAndMode(file, old)
	}
	return &outputFile{File: file, dest: path, tempPath: tempPath}, nil
}

// copyOwnerAndMode does as much as the user and the file system permit.
func copyOwnerAndMode(file *os.File, from fs.FileInfo) {
	owner := from.Sys().(*syscall.Stat_t)
	perm := from.Mode().Perm()
	if err := file.Chown(-1, int(owner.Gid)); err != nil {
		perm = fs.FileMode(fstree.ModeForOtherGroup(uint32(perm)))
	}
	_ = file.Chmod(perm)
	_ = file.Chown(int(owner.Uid), -1)
}

// followLinks goes where a shell's redirection would. filepath.EvalSymlinks fails if that is still to be made.
func followLinks(path string) (string, error) {
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is no link
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.Split(path)
			target = dir + target
		}
		path = target
	}
	return "", syscall.ELOOP
}

func (o *outputFile) commit() error {
	if o.tempPath == "" {
		return nil
	}
	if err := errors.Join(o.Sync(), o.Close()); err != nil {
		return &CommitOutputError{Path: o.dest, Err: err}
	}
	tempPath := o.tempPath
	o.tempPath = "" // The command may not be repeatable, so its output is kept even if the rename fails.
	if err := os.Rename(tempPath, o.dest); err != nil {
		return &CommitOutputError{Path: o.dest, KeptAt: tempPath, Err: errors.Unwrap(err)}
	}
	return nil
}

func (o *outputFile) discard() {
	_ = o.Close()
	if o.tempPath != "" {
		_ = os.Remove(o.tempPath)
	}
}
