// Package tree writes and reads directory trees as plain values, for tests.
package tree

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// Node is a directory, file or link. Data is a file's content or a link's target.
type Node struct {
	Mode fs.FileMode
	Data string
}

// Tree maps relative paths to nodes. It names every directory but its root.
type Tree map[string]Node

// Dir is an ordinary directory.
var Dir = Node{Mode: fs.ModeDir | 0o755}

// File is an ordinary file.
func File(content string) Node { return Node{0o644, content} }

// Link is a symbolic link.
func Link(target string) Node { return Node{fs.ModeSymlink, target} }

// Random returns bytes that depend only on seed and size.
func Random(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data) // it cannot fail
	return string(data)
}

// Awkward has the names and kinds that break tools.
func Awkward() Tree {
	t := Tree{
		"empty dir": Dir, ".hidden": Dir, `back\slash [d]*`: Dir, "sub": {Mode: fs.ModeDir | 0o750}, "sub/deep": Dir,
		"empty": File(""), ".hidden/.file": File("dot"), "..dots": File("dots"), `back\slash [d]*/in`: File("in"),
		"sub/run.sh": {0o755, "#!/bin/sh\n"}, "sub/deep/secret": {0o600, "s"}, "sub/shared": {0o666, "w"},
		"large":    File(Random(1, 3<<20+17)),
		"relative": Link("sub/run.sh"), "dangling": Link("/no/such\nplace"),
		"to dir": Link("sub"), "dashed": Link("-x"),
	}
	for _, name := range []string{
		"a b", "trailing ", " leading", "[id].js", "*", `"it's"`, "$(touch x)", "`id`",
		`a\nb`, `end\`, "new\nline", "ends\n",
		"-rf", "100%s", "tab\there", "\x01\x7f", "grüße-日本語", strings.Repeat("n", 250),
	} {
		t[name] = File("content of " + name)
	}
	return t
}

// Write creates the tree in dir, which it creates too, and returns dir.
func (t Tree) Write(tb testing.TB, dir string) string {
	tb.Helper()
	check(tb, os.MkdirAll(dir, 0o755))
	names := slices.Sorted(maps.Keys(t))
	for _, name := range names {
		switch node, path := t[name], filepath.Join(dir, name); node.Mode.Type() {
		case fs.ModeDir:
			check(tb, os.MkdirAll(path, 0o700))
		case fs.ModeSymlink:
			check(tb, os.Symlink(node.Data, path))
		default:
			check(tb, os.WriteFile(path, []byte(node.Data), 0o600))
		}
	}
	for _, name := range slices.Backward(names) {
		if t[name].Mode.Type() != fs.ModeSymlink {
			check(tb, os.Chmod(filepath.Join(dir, name), t[name].Mode))
		}
	}
	return dir
}

// Read returns what dir holds.
func Read(tb testing.TB, dir string) Tree {
	tb.Helper()
	t := Tree{}
	check(tb, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		}
		node := Node{Mode: info.Mode()}
		switch info.Mode().Type() {
		case fs.ModeSymlink:
			node.Mode = fs.ModeSymlink
			node.Data, err = os.Readlink(path)
		case 0:
			var data []byte
			data, err = os.ReadFile(path)
			node.Data = string(data)
		}
		t[path[len(dir)+1:]] = node
		return err
	}))
	return t
}

// Times returns the modification times of dir, as ".", and of the files and directories in it.
func Times(tb testing.TB, dir string) map[string]time.Time {
	tb.Helper()
	times := map[string]time.Time{}
	check(tb, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Type() != fs.ModeSymlink {
			name, _ := filepath.Rel(dir, path) // the one is in the other
			times[name] = info.ModTime()
		}
		return err
	}))
	return times
}

// Under returns the tree as it is inside an ordinary directory called name.
func (t Tree) Under(name string) Tree {
	moved := Tree{name: Dir}
	for path, node := range t {
		moved[name+"/"+path] = node
	}
	return moved
}

// Expect fails the test unless got is the same tree.
func (t Tree) Expect(tb testing.TB, got Tree) {
	tb.Helper()
	brief := cmp.Transformer("", func(n Node) string {
		if len(n.Data) > 100 {
			return fmt.Sprintf("%v %d bytes, %x", n.Mode, len(n.Data), sha256.Sum256([]byte(n.Data)))
		}
		return fmt.Sprintf("%v %q", n.Mode, n.Data)
	})
	if !maps.Equal(t, got) {
		tb.Errorf("the tree differs (-want +got):\n%s", cmp.Diff(t, got, brief))
	}
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
