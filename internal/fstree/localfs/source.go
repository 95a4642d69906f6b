package localfs

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"time"

	"ferry.kube/internal/fstree"
)

// Source is a fstree.Source whose links may lead anywhere. The zero value is ready for Connect.
type Source struct {
	tree
	rootPath string // as the user wrote it
}

// Close implements fstree.Connection.
func (s *Source) Close(context.Context, bool) error { return nil }

// Chdir implements fstree.Lister.
func (s *Source) Chdir(dir string) (err error) {
	s.dir = unconfinedDir(strings.TrimSuffix(dir, "/") + "/")
	s.dirPath = dir
	s.dirInfo, err = os.Stat(dir)
	return err
}

// FindRoot implements fstree.Sender. It needs no Connect.
func (s *Source) FindRoot(written string) (fstree.Entry, error) {
	s.rootPath = written
	info, err := os.Stat(written)
	switch {
	case err == nil:
		return entryOf(written, info), nil
	case errors.Is(err, fs.ErrPermission):
		return fstree.Entry{}, &fstree.UnreadableError{Path: written}
	case isMissingOrDenied(err):
		return fstree.Entry{}, &fstree.NotFoundError{Path: written}
	default:
		return fstree.Entry{}, err
	}
}

// ReadDirs implements fstree.Lister.
func (s *Source) ReadDirs(dirs []string, count *fstree.EntryCounter) ([]fstree.Entry, error) {
	listing, err := s.tree.ReadDirs(dirs, count)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		return nil, s.unreadable(pathErr.Path)
	}
	return listing, err
}

// unreadable names the root as the user wrote it.
func (s *Source) unreadable(name string) error {
	if path.Clean(name) == path.Clean(s.rootPath) {
		name = s.rootPath
	}
	return &fstree.UnreadableError{Path: name}
}

// CheckListing implements fstree.ListingChecker.
func (s *Source) CheckListing(listing []fstree.Entry) error {
	root := fstree.ParsePath(s.rootPath).Path
	if listing[0].Kind == fstree.Dir {
		// The listing goes by path, so what was in a root that has moved away would pass for deleted.
		moved, err := s.DirMoved()()
		if moved || err != nil {
			return &fstree.ChangedError{Paths: []string{s.rootPath}}
		}
	}
	const readAccess = 4
	for _, entry := range listing {
		name := fstree.Join(root, entry.Path)
		if entry.Kind == fstree.File && errors.Is(syscall.Access(name, readAccess), fs.ErrPermission) {
			return s.unreadable(name)
		}
	}
	return nil
}

// Stamps implements fstree.Sender.
func (s *Source) Stamps(paths []string) ([]fstree.Stamp, time.Time, error) {
	now := time.Now()
	entries, err := s.Stat(paths, true)
	return fstree.Stamps(entries), now, err
}
