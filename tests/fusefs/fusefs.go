// Package fusefs mounts a directory as a file system that ignores case, or fails, for tests.
package fusefs

import (
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/hanwen/go-fuse/v2/fuse"
	"github.com/hanwen/go-fuse/v2/fuse/nodefs"
	"github.com/hanwen/go-fuse/v2/fuse/pathfs"
)

// Quirks say how the mount differs from its directory.
type Quirks struct {
	FoldsCase bool   // it keeps a name's spelling and finds it by any, as on macOS
	Broken    string // a stat of this name gives an I/O error
}

// Mount returns the mount point. It skips the test where FUSE is not to be had.
func Mount(t testing.TB, dir string, quirks Quirks) string {
	t.Helper()
	point := t.TempDir()
	root := pathfs.NewPathNodeFs(&quirky{pathfs.NewLoopbackFileSystem(dir), quirks, dir}, nil).Root()
	noCache := &nodefs.Options{}
	server, _, err := nodefs.Mount(point, root, &fuse.MountOptions{DirectMountStrict: true}, noCache)
	if err != nil {
		t.Skipf("needs root and /dev/fuse: %v", err)
	}
	go server.Serve()
	if err := server.WaitMount(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Unmount() })
	return point
}

type quirky struct {
	pathfs.FileSystem
	Quirks
	dir string
}

// stored returns the spelling in which a path exists.
func (q *quirky) stored(name string) string {
	if !q.FoldsCase || name == "" {
		return name
	}
	parent, last := path.Split(name)
	parent = q.stored(strings.TrimSuffix(parent, "/"))
	entries, _ := os.ReadDir(path.Join(q.dir, parent))
	if i := slices.IndexFunc(entries, func(e os.DirEntry) bool { return strings.EqualFold(e.Name(), last) }); i >= 0 {
		last = entries[i].Name()
	}
	return path.Join(parent, last)
}

func (q *quirky) GetAttr(name string, c *fuse.Context) (*fuse.Attr, fuse.Status) {
	if name != "" && name == q.Broken {
		return nil, fuse.EIO
	}
	return q.FileSystem.GetAttr(q.stored(name), c)
}

func (q *quirky) Open(name string, flags uint32, c *fuse.Context) (nodefs.File, fuse.Status) {
	return q.FileSystem.Open(q.stored(name), flags, c)
}

func (q *quirky) OpenDir(name string, c *fuse.Context) ([]fuse.DirEntry, fuse.Status) {
	return q.FileSystem.OpenDir(q.stored(name), c)
}

func (q *quirky) Rename(from, to string, c *fuse.Context) fuse.Status {
	return q.FileSystem.Rename(q.stored(from), q.stored(to), c)
}
