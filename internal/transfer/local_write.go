package transfer

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"os/user"
	"path"
	"path/filepath"
	"sync"
	"syscall"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

// localFS is a destination on the module's host. Once it has entered a directory, it cannot be led out of it.
type localFS struct {
	localView
	root   *os.Root
	stages []string
	modes  map[uint32][]string

	near    *os.Root // the directory last written to
	nearDir string
}

func (l *localFS) enter(dir string) (err error) {
	if l.root == nil { // each attempt enters the same one
		if l.root, err = os.OpenRoot(dir); err == nil {
			l.dir, l.entered = l.root, dir
			l.directory, err = l.root.Stat(".")
		}
	}
	return err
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

// procFile returns nothing on macOS.
func procFile(name string) string {
	text, _ := os.ReadFile("/proc/self/" + name)
	return string(text)
}

// localUmask can only be read by setting it, which copies that run side by side must not see of each other.
var localUmask = sync.OnceValue(func() uint32 {
	umask := syscall.Umask(0o077)
	syscall.Umask(umask)
	return uint32(umask)
})

func (l *localFS) account() (identity, uint32) {
	me, ok := parseIdentity(procFile("status"))
	if !ok {
		gids, _ := os.Getgroups() // without them, less is tried
		me = identity{owner: owner{uint32(os.Geteuid()), uint32(os.Getegid())}, groups: pick.Each(gids, func(gid int) uint32 { return uint32(gid) })}
		if me.uid == 0 {
			me.capabilities = math.MaxUint64
		}
	}
	return me, localUmask()
}

func (l *localFS) lookUp(in database, name string) (string, error) {
	if in == users {
		if found, err := user.Lookup(name); err == nil {
			return found.Uid, nil
		}
	} else if found, err := user.LookupGroup(name); err == nil {
		return found.Gid, nil
	}
	return "", nil
}

func (l *localFS) mounts() func() (*mountTable, error) {
	return func() (*mountTable, error) { return parseMounts(l.realPath("."), procFile("mountinfo")), nil }
}

func (l *localFS) realPaths(links []string) (map[string]string, error) {
	paths := map[string]string{}
	for _, name := range links {
		paths[name] = l.realPath(name)
	}
	return paths, nil
}

// realPath returns "" beneath a directory that cannot be searched.
func (l *localFS) realPath(name string) string {
	name = beneath(l.root.Name(), name)
	if !filepath.IsAbs(name) { // filepath.Abs would take a ".." at its word
		working, err := os.Getwd()
		if err != nil {
			return ""
		}
		name = beneath(working, name)
	}
	name, _ = filepath.EvalSymlinks(name)
	return name
}

func (l *localFS) claim(stages []string, modes map[uint32][]string) {
	l.stages, l.modes = stages, modes
}

func (l *localFS) stagesIn(dirs []string) func() ([]entry, error) {
	return func() ([]entry, error) { return l.stat(l.stageNames(dirs), false) }
}

func (l *localFS) stageNames(dirs []string) (stages []string) {
	for _, dir := range dirs {
		names, _ := l.names(dir, &census{}) // one may write to a directory that cannot be listed
		stages = append(stages, pick.Where(names, scratch.In)...)
	}
	return stages
}

// tryAll returns the first failure as a *declinedError.
func tryAll[T any](items []T, try func(T) error) error {
	err := cmp.Or(pick.Each(items, try)...)
	if err == nil {
		return nil
	}
	return &declinedError{err: err, fixed: errors.Is(err, syscall.EBUSY) || errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)}
}

func tryGroups[K comparable](groups map[K][]string, try func(K, string) error) (first error) {
	for key, names := range groups {
		first = cmp.Or(first, tryAll(names, func(name string) error { return try(key, name) }))
	}
	return first
}

func (l *localFS) open(paths []string) error {
	return tryAll(paths, func(name string) error {
		f, err := l.at(name).OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return err
		}
		return f.Close()
	})
}

func (l *localFS) tempDirs() []string {
	dir, _ := filepath.Abs(os.TempDir()) // it fails only for a relative one, which /tmp then stands in for
	return []string{cmp.Or(dir, "/tmp")}
}

func (l *localFS) mkdir(paths []string, _ bool) error {
	return tryAll(paths, func(name string) error { return l.root.Mkdir(name, ownerAll) })
}

// openNear spares each file the walk from the root, which opens every directory on the way.
func (l *localFS) openNear(dir string) (err error) {
	if l.near == nil || l.nearDir != dir {
		l.closeNear()
		l.nearDir = dir
		l.near, err = l.root.OpenRoot(dir)
	}
	return err
}

// closeNear must follow the writes, as the next attempt may make the directory anew.
func (l *localFS) closeNear() {
	if l.near != nil {
		_ = l.near.Close()
		l.near = nil
	}
}

// write adds content to a staged file, or with fresh begins it anew.
func (l *localFS) write(s *step, fresh bool, content io.Reader) (int64, error) {
	flag := os.O_APPEND
	if fresh {
		flag = os.O_CREATE | os.O_TRUNC
	}
	in, name, mode := l.at(s.staged), s.staged, fs.FileMode(0o600)
	if !s.stagedBeside() && !s.stagedAway() { // its stage hides it, and with its mode it may need no chmod
		if err := l.openNear(path.Dir(name)); err != nil {
			return 0, err
		}
		in, name, mode = l.near, path.Base(name), mode|fs.FileMode(s.mode).Perm()
	}
	f, err := in.OpenFile(name, os.O_WRONLY|flag, mode)
	if err != nil {
		return 0, renamed(err, s.staged)
	}
	n, err := pour(f, content)
	return n, errors.Join(err, f.Close())
}

func (l *localFS) symlink(target, name string) error { return l.root.Symlink(target, name) }

var specialBits = map[uint32]fs.FileMode{setUID: fs.ModeSetuid, setGID: fs.ModeSetgid, sticky: fs.ModeSticky}

func (l *localFS) chmod(paths map[uint32][]string) error {
	return tryGroups(paths, func(mode uint32, name string) error {
		bits := fs.FileMode(mode).Perm()
		for raw, bit := range specialBits {
			if mode&raw != 0 {
				bits |= bit
			}
		}
		return l.root.Chmod(name, bits)
	})
}

// chown passes unset on as the system's -1.
func (l *localFS) chown(paths map[owner][]string) error {
	return tryGroups(paths, func(to owner, name string) error { return l.root.Lchown(name, int(int32(to.uid)), int(int32(to.gid))) })
}

func (l *localFS) move(steps []*step, replace bool) error {
	return tryAll(steps, func(s *step) error {
		if !replace {
			if _, err := l.root.Lstat(s.path); !errors.Is(err, fs.ErrNotExist) {
				return cmp.Or(err, fs.ErrExist)
			}
		}
		return l.root.Rename(s.staged, s.path)
	})
}

func (l *localFS) overwrite(s *step) error {
	from, err := l.openToRead(s.staged)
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
	// On a read-only file system even an absent name cannot be removed.
	present := pick.Where(paths, func(name string) bool { _, err := l.at(name).Lstat(name); return err == nil || !isUnseen(err) })
	return tryAll(present, func(name string) error { return l.at(name).RemoveAll(name) })
}
