package transfer

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
)

// localFS is a destination on the module's host. Once it has entered a directory, it cannot be led out of it.
type localFS struct {
	root   *os.Root
	stages []string
	modes  map[uint32][]string
}

func (l *localFS) close(failed bool) error {
	if l.root == nil {
		return nil
	}
	defer l.root.Close()
	if !failed {
		return nil
	}
	err := l.remove(l.stages)
	_ = l.chmod(l.modes) // where this is declined, so was the unlocking
	return err
}

// at confines a name to the root. Only a stage in a temporary directory is absolute, and we chose that name.
func (l *localFS) at(name string) files {
	if path.IsAbs(name) {
		return anywhere{}
	}
	return l.root
}

// files is the part of os.Root that a stage needs.
type files interface {
	Lstat(name string) (fs.FileInfo, error)
	OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error)
	RemoveAll(name string) error
}

type anywhere struct{}

func (anywhere) Lstat(name string) (fs.FileInfo, error) { return os.Lstat(name) }
func (anywhere) RemoveAll(name string) error            { return os.RemoveAll(name) }

func (anywhere) OpenFile(name string, flag int, perm fs.FileMode) (*os.File, error) {
	return os.OpenFile(name, flag, perm)
}

func entryOf(name string, info fs.FileInfo) entry {
	raw := info.Sys().(*syscall.Stat_t)
	return newEntry(name, uint32(raw.Mode), info.Size(), owner{int64(raw.Uid), int64(raw.Gid)}, raw.Ino) //nolint:unconvert // 16 bits on macOS
}

func (l *localFS) stat(paths []string, follow bool) ([]entry, error) {
	stat, lstat := os.Stat, os.Lstat
	if l.root != nil {
		stat, lstat = l.root.Stat, l.root.Lstat
	}
	if !follow {
		stat = lstat
	}
	found := make([]entry, len(paths))
	for i, name := range paths {
		found[i].path = name
		if info, err := stat(name); err == nil {
			found[i] = entryOf(name, info)
		}
	}
	return found, nil
}

func (l *localFS) enter(dir string, create bool) (err error) {
	if create {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	l.root, err = os.OpenRoot(dir)
	return err
}

func (l *localFS) list(roots []string) ([]entry, error) {
	var listing []entry
	for _, root := range roots {
		if err := walk(l.at(root), root, &listing); err != nil {
			return nil, err
		}
	}
	return listing, nil
}

// walk appends name and all beneath it. fs.WalkDir would refuse names that are not UTF-8.
func walk(root files, name string, listing *[]entry) error {
	info, err := root.Lstat(name)
	if err != nil {
		return err
	}
	*listing = append(*listing, entryOf(name, info))
	if !info.IsDir() {
		return nil
	}
	dir, err := root.OpenFile(name, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	names, err := dir.Readdirnames(0)
	err = errors.Join(err, dir.Close())
	for i := 0; err == nil && i < len(names); i++ {
		err = walk(root, path.Join(name, names[i]), listing)
	}
	return err
}

func (l *localFS) claim(stages []string, modes map[uint32][]string) {
	l.stages, l.modes = stages, modes
}

func (l *localFS) open(name string) error {
	f, err := l.at(name).OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return decline(err)
	}
	return f.Close()
}

func (l *localFS) tempDirs() []string {
	dir, _ := filepath.Abs(os.TempDir()) // it fails only for a relative one, which /tmp then stands in for
	return []string{cmp.Or(dir, "/tmp")}
}

func decline(err error) error {
	if err == nil {
		return nil
	}
	return &declinedError{err: err, fixed: errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)}
}

func (l *localFS) mkdir(paths []string) error {
	for _, name := range paths {
		if err := l.root.Mkdir(name, ownerAll); err != nil {
			return err
		}
	}
	return nil
}

// create stages a file and sets the step's size.
func (l *localFS) create(s *step, content io.Reader) error {
	f, err := l.at(s.staged).OpenFile(s.staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	s.size, err = io.Copy(f, content)
	return errors.Join(err, f.Close())
}

func (l *localFS) symlink(target, name string) error { return l.root.Symlink(target, name) }

var specialBits = map[uint32]fs.FileMode{setUID: fs.ModeSetuid, setGID: fs.ModeSetgid, 0o1000: fs.ModeSticky}

func (l *localFS) chmod(paths map[uint32][]string) error {
	return forGroups(paths, func(mode uint32, name string) error {
		bits := fs.FileMode(mode).Perm()
		for raw, bit := range specialBits {
			if mode&raw != 0 {
				bits |= bit
			}
		}
		return l.root.Chmod(name, bits)
	})
}

func (l *localFS) chown(paths map[owner][]string) error {
	return forGroups(paths, func(to owner, name string) error { return l.root.Lchown(name, int(to.uid), int(to.gid)) })
}

func forGroups[K comparable](groups map[K][]string, try func(K, string) error) error {
	var first error
	for key, names := range groups {
		for _, name := range names {
			first = cmp.Or(first, try(key, name))
		}
	}
	return decline(first)
}

func (l *localFS) move(steps []*step) error {
	var first error
	for _, s := range steps {
		first = cmp.Or(first, l.root.Rename(s.staged, s.path))
	}
	return decline(first)
}

func (l *localFS) overwrite(s *step) error {
	from, err := l.at(s.staged).OpenFile(s.staged, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer from.Close()
	to, err := l.root.OpenFile(s.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}

func (l *localFS) remove(paths []string) error {
	var errs []error
	for _, name := range paths {
		if _, err := l.at(name).Lstat(name); err == nil { // on a read-only file system even an absent name cannot be removed
			errs = append(errs, l.at(name).RemoveAll(name))
		}
	}
	return errors.Join(errs...)
}
