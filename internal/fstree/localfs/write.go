package localfs

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"ferry.kube/internal/fstree"
)

// writer is the fstree.Writer of a Destination.
type writer struct{ *Destination }

// tryAll returns the first failure as a *fstree.RejectedError.
func tryAll[T any](items []T, try func(T) error) error {
	var first error
	for _, item := range items {
		first = cmp.Or(first, try(item))
	}
	if first == nil {
		return nil
	}
	isReadOnly := errors.Is(first, syscall.EROFS) || errors.Is(first, fs.ErrPermission)
	return &fstree.RejectedError{Err: first, NotWritable: isReadOnly || errors.Is(first, syscall.EBUSY)}
}

func (w writer) SetCleanup(cleanup fstree.Cleanup) { w.cleanup = cleanup }

func (w writer) ListStages(dirs []string) fstree.Pending[[]fstree.Entry] {
	return func() ([]fstree.Entry, error) {
		var stages []string
		for _, dir := range dirs {
			paths, _ := w.readPaths(dir, &fstree.EntryCounter{}) // one may write to a directory that cannot be listed
			for _, name := range paths {
				if fstree.IsTemp(name) {
					stages = append(stages, name)
				}
			}
		}
		return w.Stat(stages, false)
	}
}

func (w writer) Create(entries []fstree.Entry) error {
	for _, entry := range entries {
		var err error
		if entry.Kind == fstree.Link {
			err = w.root.Symlink(entry.Target, entry.Path)
		} else {
			err = w.root.Mkdir(entry.Path, fstree.OwnerAll)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w writer) TryMkdir(paths []string) error {
	return tryAll(paths, func(name string) error { return w.root.Mkdir(name, fstree.OwnerAll) })
}

func (w writer) TryOpen(paths []string) error {
	return tryAll(paths, func(name string) error {
		f, err := w.dirFor(name).OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	})
}

func (w writer) CopyFiles(copies []fstree.FileCopy) error {
	return tryAll(copies, func(c fstree.FileCopy) error { return w.copyContent(c.From, c.To, os.O_CREATE|os.O_EXCL) })
}

func (w writer) Rename(renames []fstree.Rename, replace bool) error {
	return tryAll(renames, func(rename fstree.Rename) error {
		if !replace {
			if _, err := w.root.Lstat(rename.To); !errors.Is(err, fs.ErrNotExist) {
				return cmp.Or(err, fs.ErrExist)
			}
		}
		return w.root.Rename(rename.From, rename.To)
	})
}

func (w writer) Overwrite(from, to string) error { return w.copyContent(from, to, os.O_TRUNC) }

// copyContent opens its target with these flags. A new one is private.
func (w writer) copyContent(from, to string, flags int) error {
	source, err := w.openToRead(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := w.root.OpenFile(to, os.O_WRONLY|flags, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

func (w writer) Remove(paths []string) error {
	return tryAll(paths, func(name string) error {
		// On a read-only file system even a missing name cannot be removed.
		if _, err := w.dirFor(name).Lstat(name); err != nil && isMissingOrDenied(err) {
			return nil
		}
		return w.dirFor(name).RemoveAll(name)
	})
}

func (w writer) Chmod(modes fstree.Modes) error {
	var first error
	for mode, paths := range modes {
		bits := fileMode(mode)
		first = cmp.Or(first, tryAll(paths, func(name string) error { return w.root.Chmod(name, bits) }))
	}
	return first
}

var specialBits = map[uint32]fs.FileMode{
	fstree.SetUID: fs.ModeSetuid, fstree.SetGID: fs.ModeSetgid, fstree.Sticky: fs.ModeSticky,
}

func fileMode(mode uint32) fs.FileMode {
	bits := fs.FileMode(mode).Perm()
	for posix, bit := range specialBits {
		if mode&posix != 0 {
			bits |= bit
		}
	}
	return bits
}

func (w writer) Chown(owners fstree.Owners) error {
	var first error
	for owner, paths := range owners {
		uid, gid := int(int32(owner.UID)), int(int32(owner.GID)) // NoID becomes the system's -1
		first = cmp.Or(first, tryAll(paths, func(name string) error { return w.root.Lchown(name, uid, gid) }))
	}
	return first
}

func (w writer) SetTimes(entries []fstree.Entry) error {
	return tryAll(entries, func(e fstree.Entry) error { return w.root.Chtimes(e.Path, time.Time{}, e.ModTime) })
}

func (w writer) Sync(paths []string) error {
	return tryAll(paths, func(name string) error {
		f, err := w.openToRead(name)
		if err != nil {
			return err
		}
		defer f.Close()
		return f.Sync()
	})
}
