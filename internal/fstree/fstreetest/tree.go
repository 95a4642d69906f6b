package fstreetest

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/tree"
)

var treeTests = map[string]func(*testing.T, fstree.Tree){
	"Stat describes each path":                testStat,
	"Stat follows links if asked to":          testStatFollowing,
	"List finds any name, parents first":      testList,
	"Names need not be UTF-8":                 testNamesThatAreNotUTF8,
	"ReadDirs lists one level":                testReadDirs,
	"ReadDirs holds to the limits":            testReadDirsLimits,
	"ReadLinks gives each target as it is":    testReadLinks,
	"Digests hashes files and prefixes":       testDigests,
	"Digests hashes any number of files":      testManyDigests,
	"BlockSums hashes ranges in any order":    testBlockSums,
	"ReadHeads leaves out what is missing":    testReadHeads,
	"DirMoved notices a moved directory":      testDirMoved,
	"Reconnect is the way on after a failure": testReconnect,
}

func testStat(t *testing.T, underTest fstree.Tree) {
	dir := enter(t, underTest, tree.Tree{
		"-file": {Mode: 0o640 | fs.ModeSetuid, Data: "12345"}, "dir": tree.Dir, "link": tree.Link("dir"),
	})
	must(t, syscall.Mkfifo(dir+"/fifo", 0o600))
	entries, err := underTest.Stat([]string{"-file", "dir", "link", "fifo", "absent", "-file/beneath"}, false)
	must(t, err)
	equal(t, "the kinds", kindsOf(entries), map[string]fstree.Kind{
		"-file": fstree.File, "dir": fstree.Dir, "link": fstree.Link, "fifo": fstree.Special,
		"absent": fstree.Missing, "-file/beneath": fstree.Missing,
	})

	info, err := os.Lstat(dir + "/-file")
	must(t, err)
	raw := info.Sys().(*syscall.Stat_t)
	equal(t, "the file", entries[0], fstree.Entry{
		Path: "-file", Kind: fstree.File, Size: 5, Mode: 0o4640,
		ModTime: info.ModTime(), ChangeTime: fstree.StampOf(info).ChangeTime,
		Owner: fstree.Owner{UID: raw.Uid, GID: raw.Gid},
		ID:    fstree.FileID{Device: uint64(raw.Dev), Inode: raw.Ino}, //nolint:unconvert // it is needed on macOS
	})
}

func testStatFollowing(t *testing.T, underTest fstree.Tree) {
	enter(t, underTest, tree.Tree{
		"dir": tree.Dir, "link": tree.Link("dir"), "dangling": tree.Link("absent"), "loop": tree.Link("loop"),
	})
	entries, err := underTest.Stat([]string{"link", "dangling", "loop"}, true)
	must(t, err)
	equal(t, "the kinds", kindsOf(entries), map[string]fstree.Kind{
		"link": fstree.Dir, "dangling": fstree.Missing, "loop": fstree.Missing,
	})
}

func testList(t *testing.T, underTest fstree.Tree) {
	files := tree.Awkward()
	files["not UTF-8 \x80"] = tree.File("")
	enter(t, underTest, files)
	entries, err := fstree.List(underTest, []string{".", "absent"})
	must(t, err)

	kinds := map[fs.FileMode]fstree.Kind{0: fstree.File, fs.ModeDir: fstree.Dir, fs.ModeSymlink: fstree.Link}
	want := map[string]fstree.Kind{".": fstree.Dir}
	for name, node := range files {
		want[name] = kinds[node.Mode.Type()]
	}
	equal(t, "the listing", kindsOf(entries), want)
	listed := map[string]bool{}
	for _, entry := range entries {
		listed[entry.Path] = true
		if !listed[path.Dir(entry.Path)] {
			t.Errorf("%q comes before its directory", entry.Path)
		}
	}
}

// A program that takes names for UTF-8 would print all of these alike.
func testNamesThatAreNotUTF8(t *testing.T, underTest fstree.Tree) {
	files := tree.Tree{"d": tree.Dir, "d/\xe8": tree.File("1"), "d/\xe9": tree.File("22")}
	enter(t, underTest, files)
	entries, err := underTest.Stat([]string{"d/\xe8", "d/\uFFFD", "d/\xe9"}, false)
	must(t, err)
	equal(t, "the sizes", fmt.Sprint(entries[0].Size, entries[2].Size), "1 2")
	equal(t, "the kind of the absent one", entries[1].Kind, fstree.Missing)

	entries, err = underTest.ReadDirs([]string{"d"}, &fstree.EntryCounter{})
	must(t, err)
	equal(t, "the listing", kindsOf(entries), map[string]fstree.Kind{"d/\xe8": fstree.File, "d/\xe9": fstree.File})

	digests := map[string]string{}
	extents := []fstree.Extent{{Path: "d/\xe8", Size: 1}, {Path: "d/\xe9", Size: 2}}
	must(t, underTest.Digests(extents, func(name, digest string) { digests[name] = digest }))
	for _, extent := range extents {
		want := fmt.Sprintf("%x", sha256.Sum256([]byte(files[extent.Path].Data)))
		equal(t, "the digest", digests[extent.Path], want)
	}
}

func testReadDirs(t *testing.T, underTest fstree.Tree) {
	enter(t, underTest, tree.Tree{
		"a": tree.Dir, "a/.f": tree.File(""), "a/sub": tree.Dir, "a/sub/deep": tree.File(""),
		"link": tree.Link("a/sub"),
	})
	var count fstree.EntryCounter
	entries, err := underTest.ReadDirs([]string{"a", "absent", "link"}, &count)
	must(t, err)
	want := map[string]fstree.Kind{"a/.f": fstree.File, "a/sub": fstree.Dir, "link/deep": fstree.File}
	equal(t, "the entries", kindsOf(entries), want)
	equal(t, "their count", count.Entries, 3)
}

func testReadDirsLimits(t *testing.T, underTest fstree.Tree) {
	dir := enter(t, underTest, tree.Tree{"a": tree.File("")})
	for _, count := range []fstree.EntryCounter{{Entries: fstree.MaxEntries}, {PathBytes: fstree.MaxPathBytes}} {
		if _, err := underTest.ReadDirs([]string{"."}, &count); !errors.Is(err, fstree.ErrTooManyEntries) {
			t.Errorf("after %+v: got %v", count, err)
		}
		must(t, underTest.Reconnect(t.Context(), 0))
		must(t, underTest.Chdir(dir))
	}
}

func testReadLinks(t *testing.T, underTest fstree.Tree) {
	enter(t, underTest, tree.Tree{"a": tree.Link("-x"), "b": tree.Link("/two\nlines\n"), "file": tree.File("")})
	targets, err := underTest.ReadLinks([]string{"a", "file", "b", "absent"})
	must(t, err)
	equal(t, "the targets", targets, []string{"-x", "", "/two\nlines\n", ""})
}

func testDigests(t *testing.T, underTest fstree.Tree) {
	enter(t, underTest, tree.Tree{"grown": tree.File("content"), "a\\b\n": tree.File("x"), "log": tree.File("12345")})
	got := map[string]string{}
	files := []fstree.Extent{
		{Path: "grown", Size: 2}, {Path: "a\\b\n", Size: 1}, {Path: "log", Size: 3, IsPrefix: true}, {Path: "absent"},
	}
	must(t, underTest.Digests(files, func(path, digest string) { got[path] = digest }))
	digest := func(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
	want := map[string]string{"grown": digest("content"), "a\\b\n": digest("x"), "log": digest("123")}
	equal(t, "the digests", got, want)
}

// The first file is so large that a container hashes in parallel. All files take two batches, and each half of the
// first batch has a file that is absent.
func testManyDigests(t *testing.T, underTest fstree.Tree) {
	files := tree.Tree{"large": tree.File(strings.Repeat("x", 4<<20))}
	extents := []fstree.Extent{{Path: "large", Size: 4 << 20}}
	for i := range 300 {
		name := fmt.Sprint(i, ` "$1" $(exit) * ā `, strings.Repeat("x", 230))
		extents = append(extents, fstree.Extent{Path: name, Size: int64(len(name))})
		if i%100 != 10 {
			files[name] = tree.File(name)
		}
	}
	enter(t, underTest, files)
	for _, asked := range [][]fstree.Extent{extents[:1], extents[:2], extents[:3], extents, extents[1:]} {
		got, want := map[string]string{}, map[string]string{}
		for _, extent := range asked {
			if file, exists := files[extent.Path]; exists {
				want[extent.Path] = fmt.Sprintf("%x", sha256.Sum256([]byte(file.Data)))
			}
		}
		must(t, underTest.Digests(asked, func(path, digest string) { got[path] = digest }))
		equal(t, "the digests", got, want)
	}
}

func testReadHeads(t *testing.T, underTest fstree.Tree) {
	enter(t, underTest, tree.Tree{"long": tree.File("1\x002345"), "empty": tree.File("")})
	heads, err := underTest.ReadHeads([]string{"long", "empty", "absent"}, 3)
	must(t, err)
	equal(t, "the heads", heads, map[string]string{"long": "1\x002", "empty": ""})
}

func testDirMoved(t *testing.T, underTest fstree.Tree) {
	dir := enter(t, underTest, tree.Tree{})
	moved, err := underTest.DirMoved()()
	must(t, err)
	equal(t, "at first", moved, false)

	must(t, os.Rename(dir, dir+".old"))
	must(t, os.Mkdir(dir, 0o755))
	moved, err = underTest.DirMoved()()
	must(t, err)
	equal(t, "after it was replaced", moved, true)
}

func testReconnect(t *testing.T, underTest fstree.Tree) {
	err := underTest.Chdir(t.TempDir() + "/absent")
	if err == nil {
		_, err = underTest.Stat([]string{"."}, false)
	}
	if err == nil {
		t.Error("a missing directory was entered")
	}
	must(t, underTest.Reconnect(t.Context(), 0))
	enter(t, underTest, tree.Tree{"a": tree.File("text")})
	heads, err := underTest.ReadHeads([]string{"a"}, 10)
	must(t, err)
	equal(t, "the file", heads["a"], "text")
}
