package localfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"ferry.kube/internal/fstree"
)

func entryOf(name string, info fs.FileInfo) fstree.Entry {
	raw := info.Sys().(*syscall.Stat_t)
	entry := fstree.Entry{
		Path:       name,
		ModTime:    info.ModTime().UTC(),
		ChangeTime: fstree.StampOf(info).ChangeTime,
		Owner:      fstree.Owner{UID: raw.Uid, GID: raw.Gid},
		ID:         fstree.FileID{Device: uint64(raw.Dev), Inode: raw.Ino}, //nolint:unconvert // it is needed on macOS
	}
	return entry.WithStat(uint32(raw.Mode), info.Size()) //nolint:unconvert // likewise
}

// Stat implements fstree.Lister.
func (t *tree) Stat(paths []string, followLinks bool) ([]fstree.Entry, error) {
	entries := make([]fstree.Entry, len(paths))
	for i, name := range paths {
		stat := t.dirFor(name).Lstat
		if followLinks {
			stat = t.dirFor(name).Stat
		}
		info, err := stat(name)
		switch {
		case err == nil:
			entries[i] = entryOf(name, info)
		case isMissingOrDenied(err):
			entries[i] = fstree.Entry{Path: name}
		default:
			return nil, err
		}
	}
	return entries, context.Cause(t.ctx)
}

// ReadDirs implements fstree.Lister.
func (t *tree) ReadDirs(dirs []string, count *fstree.EntryCounter) ([]fstree.Entry, error) {
	// All names are counted before the first lstat, so that too many are refused quickly.
	paths := make([][]string, len(dirs))
	total := 0
	for i, dir := range dirs {
		names, err := t.readPaths(dir, count)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		paths[i] = names
		total += len(names)
	}
	listing := make([]fstree.Entry, 0, total)
	for i, dir := range dirs {
		var err error
		listing, err = t.appendEntries(listing, dir, paths[i])
		if err != nil {
			return nil, err
		}
	}
	return listing, context.Cause(t.ctx)
}

// readPaths returns the paths in a directory, sorted. fs.ReadDir would refuse one that is not UTF-8.
func (t *tree) readPaths(dir string, count *fstree.EntryCounter) ([]string, error) {
	f, err := t.dirFor(dir).OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var paths []string
	for {
		names, err := f.Readdirnames(4096)
		if errors.Is(err, io.EOF) {
			slices.Sort(paths)
			return paths, nil
		}
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			child := fstree.Join(dir, name)
			if err := count.Add(child); err != nil {
				return nil, err
			}
			paths = append(paths, child)
		}
	}
}

// appendEntries describes paths that lie directly in dir.
func (t *tree) appendEntries(listing []fstree.Entry, dir string, paths []string) ([]fstree.Entry, error) {
	lstat := t.dirFor(dir).Lstat
	// An os.Root would open every directory on the way for each path.
	if root, isConfined := t.dirFor(dir).(*os.Root); isConfined {
		if parent, err := root.OpenRoot(dir); err == nil {
			defer parent.Close()
			lstat = func(name string) (fs.FileInfo, error) {
				info, err := parent.Lstat(path.Base(name))
				return info, withFullPath(err, name)
			}
		}
	}
	for _, name := range paths {
		info, err := lstat(name)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		listing = append(listing, entryOf(name, info))
	}
	return listing, nil
}

// ReadLinks implements fstree.Lister.
func (t *tree) ReadLinks(paths []string) ([]string, error) {
	targets := make([]string, len(paths))
	for i, name := range paths {
		targets[i], _ = t.dirFor(name).Readlink(name) // "" says that it failed
	}
	return targets, nil
}
