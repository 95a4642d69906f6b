package fstreetest

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/tests/tree"
)

var destinationTests = map[string]func(*testing.T, fstree.Destination){
	"Info describes the user":                     testInfo,
	"RealPaths resolves links":                    testRealPaths,
	"LookUpID knows root":                         testLookUpID,
	"Create makes private directories":            testCreate,
	"TryMkdir and TryOpen try all":                testTry,
	"ListStages finds temporary names":            testListStages,
	"CopyFiles makes private copies":              testCopyFiles,
	"WriteFiles stores any chunks":                testWriteFiles,
	"WriteFiles keeps a lone file private":        testWriteLoneFile,
	"WriteFiles supplies holes and old ranges":    testFills,
	"SetTimes tries all":                          testSetTimes,
	"Sync takes files and directories":            testSync,
	"Rename replaces only if told to":             testRename,
	"Overwrite keeps the inode":                   testOverwrite,
	"Remove takes trees, and not a link's target": testRemove,
	"Chmod sets all bits":                         testChmod,
	"Chown changes what is set":                   testChown,
	"Close undoes what was registered":            testUndo,
}

var privateDir = tree.Node{Mode: fs.ModeDir | 0o700}

func private(content string) tree.Node { return tree.Node{Mode: 0o600, Data: content} }

func testInfo(t *testing.T, dest fstree.Destination) {
	dir, err := filepath.EvalSymlinks(enter(t, dest, tree.Tree{}))
	must(t, err)
	info, err := dest.Info()()
	must(t, err)
	equal(t, "the working directory", info.WorkingDir, dir)
	equal(t, "the user", info.User.Owner, fstree.Owner{UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())})

	probe := t.TempDir() + "/probe"
	must(t, os.Mkdir(probe, 0o777))
	made, err := os.Stat(probe)
	must(t, err)
	equal(t, "the umask", info.Umask, 0o777&^uint32(made.Mode().Perm()))
	if len(info.TempDirs) == 0 || !filepath.IsAbs(info.TempDirs[0]) || info.Mounts.ReadOnlyMount(".") != "" {
		t.Errorf("got %+v", info)
	}
}

func testRealPaths(t *testing.T, dest fstree.Destination) {
	dir, err := filepath.EvalSymlinks(enter(t, dest, tree.Tree{"dir": tree.Dir, "link": tree.Link("dir")}))
	must(t, err)
	paths, err := dest.RealPaths([]string{"link"})
	must(t, err)
	equal(t, "the paths", paths, map[string]string{"link": dir + "/dir"})
}

func testLookUpID(t *testing.T, dest fstree.Destination) {
	for name, want := range map[string]bool{"root": true, "no such user": false} {
		id, found, err := dest.LookUpID(fstree.Users, name)
		if err != nil || found != want || id != 0 {
			t.Errorf("%s: got %d, %v and %v", name, id, found, err)
		}
	}
}

func testCreate(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{})
	must(t, dest.Writer().Create([]fstree.Entry{
		{Path: "-d", Kind: fstree.Dir, Mode: 0o755},
		{Path: "-d/sub", Kind: fstree.Dir},
		{Path: "-d/link", Kind: fstree.Link, Target: "-x\n"},
	}))
	flush(t, dest)
	tree.Tree{"-d": privateDir, "-d/sub": privateDir, "-d/link": tree.Link("-x\n")}.Expect(t, tree.Read(t, dir))
}

func testTry(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{"file": tree.File("kept")})
	expectRejection(t, "TryMkdir", dest.Writer().TryMkdir([]string{"file", "dir"}))
	expectRejection(t, "TryOpen", dest.Writer().TryOpen([]string{"absent/f", "file", "new"}))
	tree.Tree{"file": tree.File("kept"), "dir": privateDir, "new": private("")}.Expect(t, tree.Read(t, dir))
}

func testListStages(t *testing.T, dest fstree.Destination) {
	stage, deeper := fstree.TempName(), "d/"+fstree.TempName()
	enter(t, dest, tree.Tree{stage: tree.Dir, stage + "/f": tree.File(""), "d": tree.Dir, deeper: tree.File("")})
	stages, err := dest.Writer().ListStages([]string{"."})()
	must(t, err)
	equal(t, "the stages", kindsOf(stages), map[string]fstree.Kind{stage: fstree.Dir})
}

func testCopyFiles(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{"-a": tree.File("text")})
	copies := []fstree.FileCopy{{From: "-a", To: "absent/b"}, {From: "-a", To: "-b"}}
	expectRejection(t, "CopyFiles", dest.Writer().CopyFiles(copies))
	tree.Tree{"-a": tree.File("text"), "-b": private("text")}.Expect(t, tree.Read(t, dir))
}

func testWriteFiles(t *testing.T, dest fstree.Destination) {
	large := tree.Random(1, 5<<20)
	sized := func(text string) io.Reader { return io.NewSectionReader(strings.NewReader(text), 0, int64(len(text))) }
	streamed := func(text string) io.Reader { return strings.NewReader(text) }
	dir := enter(t, dest, tree.Tree{"s": privateDir, "s/resumed": private("12"), "s/restarted": private("old")})
	var files []fstree.FileWrite
	for _, name := range []string{"sized", "streamed", "empty", "large", "twice", "resumed", "restarted"} {
		files = append(files, fstree.FileWrite{Path: "s/" + name, Mode: 0o600, InStageDir: true})
	}
	files[5].Offset = 2
	files[6].Offset = 3
	chunks := []fstree.Chunk{
		{File: 0, Data: sized("a"), IsLast: true},
		{File: 1, Data: streamed("b"), IsLast: true},
		{File: 2, Data: streamed(""), IsLast: true},
		{File: 3, Data: streamed(large[:100])},
		{File: 3, Offset: 100, Data: streamed(large[100 : 3<<20])},
		{File: 3, Offset: 3 << 20, Data: sized(large[3<<20:])},
		{File: 4, Data: streamed("first"), IsLast: true},
		{File: 4, Data: streamed("2nd")},
		{File: 5, Offset: 2, Data: sized("34"), IsLast: true},
		{File: 6, Data: streamed("n")},
	}

	var stored int64
	var reported atomic.Int64
	must(t, dest.Writer().WriteFiles(files, func(n int64) { reported.Add(n) }, func(sink fstree.Sink) error {
		for _, chunk := range chunks {
			n, err := sink(chunk)
			if err != nil {
				return err
			}
			stored += n
		}
		return nil
	}))
	flush(t, dest)
	tree.Tree{
		"sized": private("a"), "streamed": private("b"), "empty": private(""), "large": private(large),
		"twice": private("2nd"), "resumed": private("1234"), "restarted": private("n"),
	}.Expect(t, tree.Read(t, dir+"/s"))
	const total = 5<<20 + 13
	equal(t, "the bytes stored and reported", []int64{stored, reported.Load()}, []int64{total, total})
}

// Until it has its group, a file that only its group may read must not be open to the group that it has now.
func testWriteLoneFile(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{})
	files := []fstree.FileWrite{{Path: "lone", Mode: 0o640}}
	must(t, dest.Writer().WriteFiles(files, func(int64) {}, func(sink fstree.Sink) error {
		data := []byte("text")
		_, err := sink(fstree.Chunk{Data: io.NewSectionReader(bytes.NewReader(data), 0, 4), IsLast: true})
		clear(data) // a chunk is valid only during the call
		return err
	}))
	flush(t, dest)
	tree.Tree{"lone": private("text")}.Expect(t, tree.Read(t, dir))
}

func testRename(t *testing.T, dest fstree.Destination) {
	older, newer := tree.File("old"), tree.File("new")
	dir := enter(t, dest, tree.Tree{
		"s": tree.Dir, "s/a": newer, "s/link": newer, "s/fresh": newer, "temp": newer,
		"a": older, "b": older, "link": tree.Link("s"),
	})
	taken := []fstree.Rename{{From: "s/a", To: "a"}, {From: "temp", To: "b"}}
	for _, rename := range taken {
		expectRejection(t, "onto "+rename.To, dest.Writer().Rename([]fstree.Rename{rename}, false))
	}
	must(t, dest.Writer().Rename([]fstree.Rename{{From: "s/fresh", To: "fresh"}}, false))
	equal(t, "a file that was in the way", tree.Read(t, dir)["a"], older)

	must(t, dest.Writer().Rename(append(taken, fstree.Rename{From: "s/link", To: "link", ReplacesLink: true}), true))
	tree.Tree{"s": tree.Dir, "a": newer, "b": newer, "link": newer, "fresh": newer}.Expect(t, tree.Read(t, dir))
}

func testOverwrite(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{"from": private("new"), "to": tree.File("much older")})
	must(t, os.Link(dir+"/to", dir+"/hard link"))
	must(t, dest.Writer().Overwrite("from", "to"))
	tree.Tree{
		"from": private("new"), "to": tree.File("new"), "hard link": tree.File("new"),
	}.Expect(t, tree.Read(t, dir))
}

func testRemove(t *testing.T, dest fstree.Destination) {
	file := tree.File("")
	dir := enter(t, dest, tree.Tree{"-rf": tree.Dir, "-rf/f": file, "d": tree.Dir, "d/f": file, "link": tree.Link("d")})
	must(t, dest.Writer().Remove([]string{"-rf", "absent", "link"}))
	tree.Tree{"d": tree.Dir, "d/f": file}.Expect(t, tree.Read(t, dir))
}

func testChmod(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{"file": tree.File(""), "dir": {Mode: fs.ModeDir | fs.ModeSetgid | 0o755}})
	expectRejection(t, "Chmod", dest.Writer().Chmod(fstree.Modes{0o4711: {"absent", "file"}, 0o1770: {"dir"}}))
	want := tree.Tree{"file": {Mode: fs.ModeSetuid | 0o711}, "dir": {Mode: fs.ModeDir | fs.ModeSticky | 0o770}}
	want.Expect(t, tree.Read(t, dir))
}

func testChown(t *testing.T, dest fstree.Destination) {
	if os.Geteuid() != 0 {
		t.Skip("only root may give a file away")
	}
	enter(t, dest, tree.Tree{"file": tree.File(""), "link": tree.Link("file")})
	must(t, dest.Writer().Chown(fstree.Owners{{UID: 7, GID: 8}: {"file"}}))
	must(t, dest.Writer().Chown(fstree.Owners{{UID: fstree.NoID, GID: 9}: {"link"}}))
	entries, err := dest.Stat([]string{"file", "link"}, false)
	must(t, err)
	got := []fstree.Owner{entries[0].Owner, entries[1].Owner}
	equal(t, "the owners", got, []fstree.Owner{{UID: 7, GID: 8}, {UID: 0, GID: 9}})
}

func testUndo(t *testing.T, dest fstree.Destination) {
	stage := "d/" + fstree.TempName()
	dir := enter(t, dest, tree.Tree{
		"d": tree.Dir, "d/kept": tree.File(""), stage: tree.Dir, stage + "/f": tree.File(""),
	})
	dest.Writer().SetCleanup(fstree.Cleanup{Stages: []string{stage}, Modes: fstree.Modes{0o750: {"d"}}})
	must(t, dest.Close(t.Context(), true))
	tree.Tree{"d": {Mode: fs.ModeDir | 0o750}, "d/kept": tree.File("")}.Expect(t, tree.Read(t, dir))
}

func testSetTimes(t *testing.T, dest fstree.Destination) {
	dir := enter(t, dest, tree.Tree{"-a b": tree.File(""), "dir": tree.Dir})
	when := time.Unix(1_000_000_000, 0)
	entries := []fstree.Entry{
		{Path: "-a b/x", ModTime: when}, {Path: "-a b", ModTime: when}, {Path: "dir", ModTime: when},
	}
	must(t, fstree.IgnoreRejection(dest.Writer().SetTimes(entries)))
	times := tree.Times(t, dir)
	equal(t, "the times", []time.Time{times["-a b"], times["dir"]}, []time.Time{when, when})
}

func testSync(t *testing.T, dest fstree.Destination) {
	enter(t, dest, tree.Tree{"-a": tree.File("text"), "dir": tree.Dir})
	must(t, dest.Writer().Sync([]string{"-a", "dir", "."}))
	expectRejection(t, "Sync", dest.Writer().Sync([]string{"absent"}))
}
