package fstreetest

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/tree"
)

var sourceTests = map[string]func(*testing.T, fstree.Source){
	"FindRoot follows links":                       testFindRoot,
	"Stamps change with a file":                    testStamps,
	"ReadFiles gives each file whole":              testReadFiles,
	"ReadFiles resumes a large file":               testReadFilesFromOffset,
	"ReadFiles reports a file that has vanished":   testReadVanishedFile,
	"ReadFiles does not trust a fresh file":        testReadFreshFile,
	"ReadRanges gives what is there":               testReadRanges,
	"ReadFiles stops at the first error of a sink": testFailingSink,
}

func testFindRoot(t *testing.T, source fstree.Source) {
	files := tree.Tree{"file": tree.File("123"), "link": tree.Link("file"), "dangling": tree.Link("absent")}
	dir := files.Write(t, t.TempDir())
	root, err := source.FindRoot(dir + "/link")
	must(t, err)
	if root.Kind != fstree.File || root.Size != 3 {
		t.Errorf("the link leads to %+v", root)
	}
	for _, name := range []string{"absent", "dangling", "file/"} {
		if _, err := source.FindRoot(dir + "/" + name); !errors.As(err, new(*fstree.NotFoundError)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func testStamps(t *testing.T, source fstree.Source) {
	dir := enter(t, source, tree.Tree{"file": tree.File("123")})
	stamps, now, err := source.Stamps([]string{"file", "absent"})
	must(t, err)
	info, err := os.Stat(dir + "/file")
	must(t, err)
	equal(t, "the stamps", stamps, []fstree.Stamp{fstree.StampOf(info), {}})
	if time.Since(now).Abs() > time.Minute {
		t.Errorf("the tree's clock shows %v", now)
	}
}

// listFiles does what a copy does before it reads: it finds the root, and describes the files.
func listFiles(t *testing.T, source fstree.Source, files tree.Tree, paths ...string) (string, []fstree.FileRead) {
	t.Helper()
	dir := files.Write(t, t.TempDir())
	_, err := source.FindRoot(dir)
	must(t, err)
	must(t, source.Chdir(dir))
	entries, err := source.Stat(paths, false)
	must(t, err)
	reads := make([]fstree.FileRead, len(entries))
	for i, entry := range entries {
		reads[i] = fstree.FileRead{Path: entry.Path, Size: entry.Size, Stamp: entry.Stamp()}
	}
	return dir, reads
}

// memorySink holds a source to the rules for chunks.
func memorySink(t *testing.T, contents []string) fstree.Sink {
	return func(chunk fstree.Chunk) (int64, error) {
		if chunk.Offset != 0 && chunk.Offset != int64(len(contents[chunk.File])) {
			t.Errorf("a chunk at %d follows %d bytes", chunk.Offset, len(contents[chunk.File]))
		}
		data, err := io.ReadAll(chunk.Data)
		contents[chunk.File] = contents[chunk.File][:chunk.Offset] + string(data)
		return int64(len(data)), err
	}
}

func testReadFiles(t *testing.T, source fstree.Source) {
	files := tree.Awkward()
	var paths []string
	for name, node := range files {
		if node.Mode.IsRegular() {
			paths = append(paths, name)
		}
	}
	_, reads := listFiles(t, source, files, paths...)
	contents := make([]string, len(reads))
	results, err := source.ReadFiles(reads, fstree.StampRules{}, memorySink(t, contents))
	must(t, err)
	for i, name := range paths {
		want := files[name].Data
		if contents[i] != want || results[i] != (fstree.ReadResult{Size: int64(len(want))}) {
			t.Errorf("%q: got %d bytes and %+v, want %d bytes", name, len(contents[i]), results[i], len(want))
		}
	}
}

func testReadFilesFromOffset(t *testing.T, source fstree.Source) {
	const staged = 1<<20 + 7
	content := tree.Random(1, 3<<20)
	_, reads := listFiles(t, source, tree.Tree{"large": tree.File(content)}, "large")
	reads[0].Offset = staged
	contents := []string{content[:staged]}
	results, err := source.ReadFiles(reads, fstree.StampRules{}, memorySink(t, contents))
	must(t, err)
	if contents[0] != content || results[0].Size != 3<<20 {
		t.Errorf("got %d bytes and %+v", len(contents[0]), results[0])
	}
}

func testReadVanishedFile(t *testing.T, source fstree.Source) {
	dir, reads := listFiles(t, source, tree.Tree{"goes": tree.File("1"), "stays": tree.File("2")}, "goes", "stays")
	must(t, os.Remove(dir+"/goes"))
	contents := make([]string, 2)
	results, err := source.ReadFiles(reads, fstree.StampRules{}, memorySink(t, contents))
	must(t, err)
	if !results[0].Vanished || results[1].Vanished || contents[1] != "2" {
		t.Errorf("got %+v and %q", results, contents)
	}
}

func testReadFreshFile(t *testing.T, source fstree.Source) {
	_, reads := listFiles(t, source, tree.Tree{"fresh": tree.File("1")}, "fresh")
	results, err := source.ReadFiles(reads, fstree.StampRules{RacyAge: time.Hour}, memorySink(t, []string{""}))
	must(t, err)
	equal(t, "the result", results, []fstree.ReadResult{{Size: 1, Unproven: true}})
}

func testFailingSink(t *testing.T, source fstree.Source) {
	_, reads := listFiles(t, source, tree.Tree{"a": tree.File("1"), "b": tree.File("2")}, "a", "b")
	errFull, calls := errors.New("the disk is full"), 0
	_, err := source.ReadFiles(reads, fstree.StampRules{}, func(fstree.Chunk) (int64, error) {
		calls++
		return 0, errFull
	})
	if !errors.Is(err, errFull) || calls != 1 {
		t.Errorf("got %v after %d calls", err, calls)
	}
}
