package transfer

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

// files is the part of os.Root that it takes to look at a tree.
type files interface {
	Stat(name string) (fs.FileInfo, error)
	Lstat(name string) (fs.FileInfo, error)
	Readlink(name string) (string, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	RemoveAll(name string) error
}

// unconfined is a directory, with its trailing slash, whose links may lead anywhere.
type unconfined string

func (u unconfined) Stat(name string) (fs.FileInfo, error)  { return os.Stat(string(u) + name) }
func (u unconfined) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(string(u) + name) }
func (u unconfined) Readlink(name string) (string, error)   { return os.Readlink(string(u) + name) }
func (u unconfined) RemoveAll(name string) error            { return os.RemoveAll(string(u) + name) }

func (u unconfined) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(string(u)+name, flag, perm)
}

// localView looks at the module's host.
type localView struct {
	ctx context.Context // hashing and listing can take long, and must stop with the task
	dir files

	entered   string // the path by which dir was reached
	directory fs.FileInfo
}

func newLocalView(ctx context.Context) localView { return localView{ctx: ctx, dir: unconfined("")} }

func (l *localView) enter(dir string) (err error) {
	l.dir, l.entered = unconfined(strings.TrimSuffix(dir, "/")+"/"), dir
	l.directory, err = os.Stat(dir)
	return err
}

func (l *localView) moved() func() (bool, error) {
	return func() (bool, error) {
		now, err := os.Stat(l.entered)
		if err != nil && !isUnseen(err) {
			return false, err
		}
		return !os.SameFile(l.directory, now), nil
	}
}

// at returns where a name is looked up. Once a directory is entered, only a stage in a temporary directory is
// absolute, and we chose that name.
func (l *localView) at(name string) files {
	if path.IsAbs(name) {
		return unconfined("")
	}
	return l.dir
}

func entryOf(name string, info fs.FileInfo) entry {
	raw := info.Sys().(*syscall.Stat_t)
	//nolint:unconvert // the types are others on macOS
	return newEntry(name, uint32(raw.Mode), info.Size(), info.ModTime().Unix(), filestamp.Of(info).Changed,
		owner{raw.Uid, raw.Gid}, fileID{uint64(raw.Dev), raw.Ino})
}

func (l *localView) stat(paths []string, follow bool) ([]entry, error) {
	found := make([]entry, len(paths))
	for i, name := range paths {
		stat := l.at(name).Lstat
		if follow {
			stat = l.at(name).Stat
		}
		info, err := stat(name)
		switch {
		case err == nil:
			found[i] = entryOf(name, info)
		case isUnseen(err):
			found[i].path = name
		default:
			return nil, err
		}
	}
	return found, context.Cause(l.ctx)
}

// isUnseen tells a path that is missing or out of reach from an error, such as one of I/O, that leaves it open what
// is there. os.Root has no errno for a link that leads out.
func isUnseen(err error) bool {
	errno, ok := errors.AsType[syscall.Errno](err)
	return !ok || slices.Contains([]syscall.Errno{syscall.ENOENT, syscall.ENOTDIR, syscall.ELOOP, syscall.EACCES}, errno)
}

func (l *localView) stamps(paths []string) ([]filestamp.Stamp, time.Time, error) {
	now := time.Now()
	found, err := l.stat(paths, true)
	return pick.Each(found, entry.stamp), now, err
}

// renamed gives an error the whole path, where a call was made from the file's own directory.
func renamed(err error, name string) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = name
	}
	return err
}

func (l *localView) list(roots []string) ([]entry, error) { return listByLevel(l, roots) }

func (l *localView) children(dirs []string, count *census) ([]entry, error) {
	paths, total := make([][]string, len(dirs)), 0
	for i, dir := range dirs { // all are counted before any is looked at, to refuse too many quickly
		var err error
		if paths[i], err = l.names(dir, count); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		total += len(paths[i])
	}
	listing := make([]entry, 0, total)
	for i, dir := range dirs {
		if err := l.describe(dir, paths[i], func(e entry) { listing = append(listing, e) }); err != nil {
			return nil, err
		}
	}
	return listing, context.Cause(l.ctx)
}

// describe looks at paths that lie directly in dir.
func (l *localView) describe(dir string, paths []string, found func(entry)) error {
	lstat := l.at(dir).Lstat
	if root, confined := l.at(dir).(*os.Root); confined { // it would open every directory on the way for each path
		if near, err := root.OpenRoot(dir); err == nil {
			defer near.Close()
			lstat = func(name string) (fs.FileInfo, error) {
				info, err := near.Lstat(path.Base(name))
				return info, renamed(err, name)
			}
		}
	}
	for _, name := range paths {
		if info, err := lstat(name); err == nil {
			found(entryOf(name, info))
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// names returns the paths in a directory. fs.ReadDir would refuse one that is not UTF-8.
func (l *localView) names(dir string, count *census) ([]string, error) {
	f, err := l.at(dir).OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY, 0)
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
		for i := 0; err == nil && i < len(names); i++ {
			paths = append(paths, beneath(dir, names[i]))
			err = count.add(paths[len(paths)-1])
		}
		if err != nil {
			return nil, err
		}
	}
}

func (l *localView) readLinks(paths []string) ([]string, error) {
	return pick.Each(paths, func(name string) string {
		target, _ := l.at(name).Readlink(name) // "" says that it failed
		return target
	}), nil
}

// openToRead does not wait for a writer if the file has become a FIFO.
func (l *localView) openToRead(name string) (*os.File, error) {
	return l.at(name).OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

// read gives use the beginning of a file, and reports whether all went well.
func (l *localView) read(name string, limit int64, use func(io.Reader) error) bool {
	f, err := l.openToRead(name)
	if err != nil {
		return false
	}
	defer f.Close()
	defer context.AfterFunc(l.ctx, func() { _ = f.Close() })()
	return use(io.LimitReader(f, limit)) == nil
}

func (l *localView) digests(files []extent, found func(path, digest string)) error {
	for _, f := range files {
		if !f.prefix {
			f.size += maxUnannounced
		}
		var sum string
		if l.read(f.path, f.size, func(content io.Reader) (err error) { sum, err = digest(content); return err }) {
			found(f.path, sum)
		}
		if l.ctx.Err() != nil {
			break
		}
	}
	return context.Cause(l.ctx)
}

func (l *localView) peek(paths []string, limit int64) (map[string]string, error) {
	texts := map[string]string{}
	for _, name := range paths {
		var data []byte
		if l.read(name, limit, func(content io.Reader) (err error) { data, err = io.ReadAll(content); return err }) {
			texts[name] = string(data)
		}
	}
	return texts, nil
}
