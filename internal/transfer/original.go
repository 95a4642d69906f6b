package transfer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"ferry.kube/internal/filestamp"
)

// originals is what an upload sends: local files or a text.
type originals interface {
	// survey lists them anew.
	survey(r rules, warn func(string)) (source, error)
	// load opens a file, and waits for pause before it reads.
	load(name string, pause time.Duration) (*original, error)
}

// original is one file's bytes.
type original struct {
	io.ReaderAt
	size     int64
	file     *os.File // nil for a text
	before   fs.FileInfo
	openedAt time.Time
}

// close reports whether the file's stamps prove that what was read is one whole version. With replaced, the file
// was left alone for a while before the read. To be replaced changes its ctime, so the modification time must do.
func (o *original) close(rules filestamp.Rules, replaced bool) (trusted bool) {
	if o.file == nil {
		return true
	}
	defer o.file.Close()
	after, err := o.file.Stat()
	switch {
	case err != nil:
		return false
	case replaced:
		isUnlinked := after.Sys().(*syscall.Stat_t).Nlink == 0
		isSame := isUnlinked || filestamp.Of(after) == filestamp.Of(o.before)
		return isSame && after.Size() == o.before.Size() && after.ModTime().Equal(o.before.ModTime())
	default:
		return rules.Trusts(filestamp.Of(o.before), filestamp.Of(after), o.openedAt, o.size)
	}
}

// localSource is a path on the module's host. A link is sent as a link, unless what it leads to is asked for.
type localSource struct {
	localView
	written string
}

func (l *localSource) find() (fs.FileInfo, error) {
	info, err := os.Stat(l.written)
	switch {
	case errors.Is(err, fs.ErrPermission):
		return nil, RefusedError(l.written + " not readable")
	case err != nil && isUnseen(err):
		return nil, RefusedError(l.written + " does not exist in local filesystem")
	}
	return info, err
}

func (l *localSource) survey(r rules, warn func(string)) (source, error) {
	at := parsePath(l.written)
	info, err := l.find()
	if err == nil && !r.Follow && (!info.IsDir() || !at.directory && !r.ContentsOnly) {
		info, err = os.Lstat(at.path)
	}
	if err != nil {
		return source{}, err
	}
	l.localView = newLocalView(l.ctx)
	s, err := listSource(&l.localView, l.written, entryOf(".", info), r, warn)
	// What was in a root that has moved away would pass for deleted.
	if now, _ := os.Stat(at.path); err == nil && s.isDirectory && !os.SameFile(info, now) {
		return s, changedError{l.written}
	}
	for i := 0; err == nil && i < len(s.manifest); i++ { // found now, so that check mode finds it too
		const readable = 4
		name := beneath(at.path, s.manifest[i].path)
		if s.manifest[i].kind == file && errors.Is(syscall.Access(name, readable), fs.ErrPermission) {
			err = &fs.PathError{Op: "access", Path: name, Err: fs.ErrPermission}
		}
	}
	if denied, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
		if path.Clean(denied.Path) == path.Clean(at.path) {
			denied.Path = l.written
		}
		return s, RefusedError(denied.Path + " not readable")
	}
	return s, err
}

// load reads a small file whole, so that its size is true even if it changes or, as in /proc, is reported
// wrongly. A large file is sent up to the length that it has now.
func (l *localSource) load(name string, pause time.Duration) (*original, error) {
	f, err := l.openToRead(name)
	if err != nil {
		return nil, err
	}
	o := &original{ReaderAt: f, file: f, openedAt: time.Now()}
	if err := o.prepare(name, pause); err != nil {
		_ = f.Close()
		return nil, err
	}
	return o, nil
}

func (o *original) prepare(name string, pause time.Duration) error {
	info, err := o.file.Stat()
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return changedError{name}
	}
	o.before, o.size = info, info.Size()
	time.Sleep(pause)
	if o.size > smallFile {
		return nil
	}
	data := bytes.NewBuffer(make([]byte, 0, o.size+bytes.MinRead))
	o.size, err = data.ReadFrom(io.LimitReader(o.file, maxUnannounced+1))
	if o.size > maxUnannounced {
		return errEndless(o.file.Name())
	}
	o.ReaderAt = bytes.NewReader(data.Bytes())
	return err
}

func errEndless(name string) error {
	return fmt.Errorf("%s claims to be small, but yields more than %d MiB; exclude it", name, maxUnannounced>>20)
}

// literal is the option content.
type literal string

func (t literal) survey(rules, func(string)) (source, error) {
	root := entry{path: ".", kind: file, mode: 0o600, size: int64(len(t)), owner: owner{uint32(os.Geteuid()), uint32(os.Getegid())}}
	return source{contents: t, manifest: manifest{root}, lone: "content"}, nil
}

func (t literal) load(string, time.Duration) (*original, error) {
	return &original{ReaderAt: strings.NewReader(string(t)), size: int64(len(t))}, nil
}

func (t literal) digests(files []extent, found func(path, digest string)) error {
	for _, f := range files {
		sum, _ := digest(strings.NewReader(string(t))) // it is in memory
		found(f.path, sum)
	}
	return nil
}

func (t literal) stamps(paths []string) ([]filestamp.Stamp, time.Time, error) {
	return slices.Repeat([]filestamp.Stamp{{Size: int64(len(t)), Inode: 1}}, len(paths)), time.Now(), nil
}

func (t literal) peek(_ []string, limit int64) (map[string]string, error) {
	return map[string]string{"content": string(t[:min(int64(len(t)), limit)])}, nil
}
