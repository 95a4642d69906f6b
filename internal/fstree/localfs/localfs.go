// Package localfs is the file tree of the machine that this process runs on.
package localfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"
	"time"

	"ferry.kube/internal/fstree"
)

// directory is the part of os.Root that a source and a destination both need.
type directory interface {
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	RemoveAll(name string) error
}

// unconfinedDir is a directory, with its trailing slash, whose links may lead anywhere.
type unconfinedDir string

// processDir takes paths as the process does.
const processDir unconfinedDir = ""

func (d unconfinedDir) Stat(name string) (fs.FileInfo, error)  { return os.Stat(string(d) + name) }
func (d unconfinedDir) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(string(d) + name) }
func (d unconfinedDir) Readlink(name string) (string, error)   { return os.Readlink(string(d) + name) }
func (d unconfinedDir) RemoveAll(name string) error            { return os.RemoveAll(string(d) + name) }

func (d unconfinedDir) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(string(d)+name, flag, perm)
}

// tree is what Source and Destination have in common.
type tree struct {
	ctx context.Context // hashing and listing can take long, and must stop with the copy

	dir     directory // the working directory
	dirPath string    // the path by which it was reached
	dirInfo fs.FileInfo
}

// Connect implements fstree.Connection.
func (t *tree) Connect(ctx context.Context) error {
	t.ctx = ctx
	t.dir = processDir
	return nil
}

// Reconnect implements fstree.Connection.
func (t *tree) Reconnect(ctx context.Context, _ time.Duration) error { return t.Connect(ctx) }

// DirMoved implements fstree.Lister.
func (t *tree) DirMoved() fstree.Pending[bool] {
	return func() (bool, error) {
		now, err := os.Stat(t.dirPath)
		if err != nil && !isMissingOrDenied(err) {
			return false, err
		}
		return !os.SameFile(t.dirInfo, now), nil
	}
}

// dirFor returns where a path is looked up. After a Chdir, only a stage in a temporary directory has an absolute
// path, and the copy itself chose that one.
func (t *tree) dirFor(name string) directory {
	if path.IsAbs(name) {
		return processDir
	}
	return t.dir
}

// isMissingOrDenied tells a path that is missing or out of reach from an error, such as one of I/O, that leaves it
// open what is there. os.Root has no errno for a link that leads out.
func isMissingOrDenied(err error) bool {
	errno, hasErrno := errors.AsType[syscall.Errno](err)
	known := []syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.ELOOP, syscall.EACCES}
	return !hasErrno || slices.Contains(known, errno)
}

// withFullPath gives an error the whole path, where a call was made from the file's own directory.
func withFullPath(err error, name string) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		pathErr.Path = name
	}
	return err
}
