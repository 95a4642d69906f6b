package transfer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
)

// Source is what an upload sends: a local path or a text.
type Source struct {
	manifest manifest
	origin   origin
	// open returns the bytes of a manifest's file, and how many there are.
	open func(name string) (io.ReadCloser, int64, error)
}

// Content is the source of a file that holds text.
func Content(text string) Source {
	return Source{
		manifest: manifest{{path: ".", kind: file, mode: 0o600, size: int64(len(text)), owner: owner{int64(os.Geteuid()), int64(os.Getegid())}}},
		open: func(string) (io.ReadCloser, int64, error) {
			return io.NopCloser(strings.NewReader(text)), int64(len(text)), nil
		},
	}
}

// Local lists a path on the module's host. A link is sent as a link, unless its contents are asked for.
func (c Copier) Local(written string) (Source, error) {
	at := parsePath(written)
	info, err := os.Stat(written)
	if errors.Is(err, fs.ErrPermission) {
		return Source{}, RefusedError(written + " not readable")
	} else if err != nil {
		return Source{}, RefusedError(written + " does not exist in local filesystem")
	}
	contentsOnly := info.IsDir() && (at.directory || c.ContentsOnly)
	root := at.path
	if contentsOnly {
		root = strings.TrimSuffix(root, "/") + "/"
	}
	var listing []entry
	if err := scan(root, ".", &listing); err != nil {
		if denied, ok := errors.AsType[*fs.PathError](err); ok && errors.Is(err, fs.ErrPermission) {
			if denied.Path == root {
				denied.Path = written
			}
			return Source{}, RefusedError(denied.Path + " not readable")
		}
		return Source{}, err
	}
	m, err := newManifest(listing, written, c.Warn)
	if err != nil {
		return Source{}, err
	}
	return Source{
		manifest: m,
		origin:   origin{name: path.Base(at.path), isDirectory: m[0].kind == directory, contentsOnly: contentsOnly},
		open:     func(name string) (io.ReadCloser, int64, error) { return openLocal(beneath(root, name)) },
	}, nil
}

// beneath joins without cleaning, which would change where a ".." after a link leads.
func beneath(root, name string) string {
	if name == "." {
		return root
	}
	return strings.TrimSuffix(root, "/") + "/" + name
}

func scan(root, name string, listing *[]entry) error {
	const readable = 4
	full := beneath(root, name)
	info, err := os.Lstat(full)
	if err != nil {
		return err
	}
	e := entryOf(name, info)
	var children []fs.DirEntry
	switch e.kind {
	case link:
		e.target, err = os.Readlink(full)
	case directory:
		children, err = os.ReadDir(full)
	case file: // found now, so that check mode finds it too
		if denied := syscall.Access(full, readable); denied != nil {
			err = &fs.PathError{Op: "access", Path: full, Err: denied}
		}
	}
	*listing = append(*listing, e)
	for i := 0; err == nil && i < len(children); i++ {
		if !inStage.MatchString(children[i].Name()) { // it may vanish at any moment
			err = scan(root, path.Join(name, children[i].Name()), listing)
		}
	}
	return err
}

// openLocal reads a small file whole, so that its size is true even if it changes or, as in /proc, is
// reported wrongly. A large file is sent up to the length that it has now.
func openLocal(name string) (io.ReadCloser, int64, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err == nil && info.Size() > smallFile {
		return &exactFile{file: f, left: info.Size()}, info.Size(), nil
	}
	defer f.Close()
	if err != nil {
		return nil, 0, err
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	size, err := data.ReadFrom(f)
	return io.NopCloser(data), size, err
}

// exactFile yields the number of bytes that was announced, or fails.
type exactFile struct {
	file *os.File
	left int64
}

func (f *exactFile) Read(p []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := f.file.Read(p[:min(int64(len(p)), f.left)])
	f.left -= int64(n)
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%s shrank while it was read; nothing was replaced", f.file.Name())
	}
	return n, err
}

func (f *exactFile) Close() error { return f.file.Close() }
