package transfer

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/podfs"
	"ferry.kube/internal/target"
	"ferry.kube/tests/tree"
)

var text, old = tree.File("new"), tree.File("old")

func TestPathTable(t *testing.T) {
	t.Parallel()
	sources := tree.Tree{"f": text, "d": tree.Dir, "d/e": text}.Write(t, t.TempDir())
	isFile, isDir := tree.Tree{"D": old}, tree.Tree{"D": tree.Dir, "D/kept": old}
	in := func(files tree.Tree) tree.Tree { maps.Copy(files, isDir); return files }
	type T = tree.Tree
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		for _, c := range []struct {
			from, to     string
			before, want T // no want means a failure
		}{
			{"f", "D", nil, T{"D": text}},
			{"f", "D", isFile, T{"D": text}},
			{"f", "D", isDir, in(T{"D/f": text})},
			{"f", "p/D", nil, T{"D": text}.Under("p")},
			{"f", "p//D/", nil, T{"f": text}.Under("D").Under("p")},
			{"f", "D/", isFile, nil},
			{"f", "D/x/y", isFile, nil},
			{"f", "D", T{"D": tree.Dir, "D/f": tree.Dir}, nil},
			{"f", "L", in(T{"L": tree.Link("D")}), in(T{"L": tree.Link("D"), "D/f": text})},
			{"f/", "D", nil, nil},
			{"d", "D", nil, T{"e": text}.Under("D")},
			{"d", "D/", nil, T{"e": text}.Under("D")},
			{"d", "D", isFile, nil},
			{"d", "D", isDir, in(T{"D/d": tree.Dir, "D/d/e": text})},
			{"d", "D", in(T{"D/d": old}), nil},
			{
				"d", "D", in(T{"D/d": tree.Link("real"), "D/real": tree.Dir}),
				in(T{"D/d": tree.Link("real"), "D/real": tree.Dir, "D/real/e": text}),
			},
			{"d", "p/D", nil, T{"e": text}.Under("D").Under("p")},
			{"d/", "D", nil, T{"e": text}.Under("D")},
			{"d/", "D", isFile, nil},
			{"d/", "D", isDir, in(T{"D/e": text})},
			{"d/.", "D/.", isDir, in(T{"D/e": text})},
			{"d/", "D", T{"D": {Mode: fs.ModeDir | 0o700}}, T{"D": {Mode: fs.ModeDir | 0o700}, "D/e": text}},
			{"d/", "D", in(T{"D/e": tree.Link("kept")}), in(T{"D/e": text})},
			{"d/", "D", in(T{"D/e": tree.Link(".")}), in(T{"D/e": text})},
			{"d/", "p/D", nil, T{"e": text}.Under("D").Under("p")},
		} {
			t.Run(c.from+" to "+c.to, func(t *testing.T) {
				dir := c.before.Write(t, t.TempDir())
				for _, f.DryRun = range []bool{true, false} {
					changed, err := send(sources+"/"+c.from, dir+"/"+c.to)
					if (err == nil) != (c.want != nil) || changed != (c.want != nil) {
						t.Errorf("check mode %v: changed %v, error %v", f.DryRun, changed, err)
					}
					if f.DryRun || c.want == nil {
						c.before.Expect(t, tree.Read(t, dir))
					} else {
						c.want.Expect(t, tree.Read(t, dir))
					}
				}
			})
		}
	})
}

func TestContentsOnlyAndTheNestingWarning(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"a": text, "b": text}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		source, dest := files.Write(t, t.TempDir()+"/d"), t.TempDir()+"/D"
		for i, c := range []struct{ contentsOnly, warns bool }{{false, false}, {true, false}, {false, true}} {
			f.ContentsOnly = c.contentsOnly
			_, err := send(source, dest)
			if err != nil || strings.Contains(fmt.Sprint(f.warnings), "looks like an earlier copy") != c.warns {
				t.Errorf("run %d: %v, warnings %q", i, err, f.warnings)
			}
			if !c.warns {
				files.Expect(t, tree.Read(t, dest))
			}
		}
	})
}

func TestASourceThatIsALink(t *testing.T) {
	t.Parallel()
	dir := tree.Tree{
		"f": text, "d": tree.Dir, "d/e": text, "lf": tree.Link("f"), "ld": tree.Link("d"),
	}.Write(t, t.TempDir())
	f := newFixture(t)
	up, down := t.TempDir(), tree.Tree{"real": old, "lf": tree.Link("real")}.Write(t, t.TempDir())
	for _, source := range []string{"lf", "ld", "ld/"} {
		succeed(t)(f.upload(dir+"/"+source, up))
	}
	tree.Tree{"lf": tree.Link("f"), "ld": tree.Link("d"), "e": text}.Expect(t, tree.Read(t, up))
	succeed(t)(f.download(dir+"/lf", down+"/lf"))
	succeed(t)(f.download(dir+"/ld", down))
	tree.Tree{"real": text, "lf": tree.Link("real"), "ld": tree.Dir, "ld/e": text}.Expect(t, tree.Read(t, down))
}

func TestAwkwardTreeWithEachSetOfTools(t *testing.T) {
	t.Parallel()
	files := tree.Awkward()
	for c := range byte(0x80) {
		files["byte "+string([]byte{0x80 + c})] = tree.File("not UTF-8")
	}
	for i := range 450 { // more than one batch
		files[fmt.Sprint("sub/", i)] = text
	}
	for name, prepare := range map[string]func(*testing.T) *fixture{
		"all":  func(t *testing.T) *fixture { return newFixture(t) },
		"bare": func(t *testing.T) *fixture { return newFixture(t, "tar", "find", "gzip", "sha256sum") },
		"compressed": func(t *testing.T) *fixture {
			f := newFixture(t)
			f.compression = podfs.CompressAlways
			f.VerifyChecksums = true
			return f
		},
		"no dd":         func(t *testing.T) *fixture { return readingAhead(newFixture(t, "dd")) },
		"no dd, no tar": func(t *testing.T) *fixture { return readingAhead(newFixture(t, "dd", "tar")) },
		"bash": func(t *testing.T) *fixture {
			f := newFixture(t, "find")
			f.Replace("sh", `exec /bin/bash --posix "$@"`)
			return f
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, back := prepare(t), t.TempDir()+"/back"
			succeed(t)(f.upload(files.Write(t, t.TempDir()+"/source"), "-relative"))
			files.Under("-relative").Expect(t, tree.Read(t, f.Dir))
			succeed(t)(f.download("-relative", back))
			files.Expect(t, tree.Read(t, back))
			expect(t, false)(f.upload(back+"/", "-relative"))
			expect(t, false)(f.download("-relative/", back))
			expect(t, true)(f.podToPod("-relative", "second"))
			files.Expect(t, tree.Read(t, f.Dir+"/second"))
			expect(t, false)(f.podToPod("-relative/", "second"))
			if f.Streams.Load() != 8 || f.warnings != nil {
				t.Errorf("%d streams, and the warnings %q", f.Streams.Load(), f.warnings)
			}
		})
	}
}

// readingAhead makes head swallow what follows its input, as busybox's does.
func readingAhead(f *fixture) *fixture {
	f.Replace("head", `"$real" "$@" && { /bin/dd iflag=nonblock count=1 of=/dev/null </dev/stdin 2>/dev/null; true; }`)
	return f
}

func TestModes(t *testing.T) {
	t.Parallel()
	source := tree.Tree{
		"new": {Mode: 0o777 | fs.ModeSetuid}, "there": {Mode: 0o640},
		"dir": {Mode: fs.ModeDir | fs.ModeSticky | 0o777},
	}
	modes := func(fresh, there, dir fs.FileMode) tree.Tree {
		return tree.Tree{"new": {Mode: fresh}, "there": {Mode: there}, "dir": {Mode: fs.ModeDir | dir}}
	}
	f := newFixture(t)
	for _, c := range []struct {
		send       copyFunc
		noPreserve bool
		want       tree.Tree
	}{
		{f.upload, false, source},
		{f.upload, true, modes(0o755, 0o640, 0o755)},
		{f.download, false, modes(0o777, 0o640, fs.ModeSticky|0o777)},
		{f.download, true, modes(0o644, 0o604, 0o755)},
	} {
		f.noPreserve = c.noPreserve
		dest := tree.Tree{"there": {Mode: 0o604, Data: "old"}}.Write(t, t.TempDir())
		succeed(t)(c.send(source.Write(t, t.TempDir())+"/", dest))
		c.want.Expect(t, tree.Read(t, dest))
	}
}

func TestSpecialFilesHardLinksAndStages(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		stage := fstree.TempPrefix + strings.Repeat("A", 26)
		source := tree.Tree{"a": text, stage: tree.Dir, stage + "/half": old, ".ferry-mine": text}.Write(t, t.TempDir())
		succeed(t)(true, os.Link(source+"/a", source+"/b"))
		succeed(t)(true, syscall.Mkfifo(source+"/pipe", 0o600))
		dest := t.TempDir()
		succeed(t)(send(source+"/", dest))
		tree.Tree{"a": text, "b": text, ".ferry-mine": text}.Expect(t, tree.Read(t, dest))
		if !strings.Contains(fmt.Sprint(f.warnings), `"pipe"`) {
			t.Errorf("the warnings are %q", f.warnings)
		}
		for from, to := range map[string]string{source + "/pipe": dest, source + "/a": source + "/pipe"} {
			if _, err := send(from, to); err == nil || !strings.Contains(err.Error(), "/pipe") {
				t.Errorf("%s to %s: got %v", from, to, err)
			}
		}
	})
}

func TestFailingProgramsLeaveTheOldFiles(t *testing.T) {
	t.Parallel()
	source := tree.Tree{"a": text, "b": text, "big": tree.File(tree.Random(1, 3<<20))}.Write(t, t.TempDir())
	before := tree.Tree{"a": old, "big": old}
	for _, c := range []struct {
		up                 bool
		tool, script, want string
	}{
		{true, "tar", "echo No space left >&2; exit 2", "No space left"},
		{true, "tar", "exit 0", "did not fully arrive"},
		{
			true, "dd", `case $2 in bs=65536) exec "$real" "$@" of=/dev/null ;; *) exec "$real" "$@" ;; esac`,
			"did not fully arrive",
		},
		{true, "mv", "echo broken >&2; exit 1", "broken"},
		{true, "stat", "exit 127", "status 127"},
		{false, "dd", `[ "$3" != count=0 ] || exit 0; head -c 9; echo I/O error >&2; exit 1`, "I/O error"},
		{false, "find", `"$real" "$@"; echo cannot open >&2; exit 1`, "cannot open"},
	} {
		f, dest := newFixture(t), before.Write(t, t.TempDir())
		f.Replace(c.tool, c.script)
		send := map[bool]copyFunc{true: f.upload, false: f.download}[c.up]
		if _, err := send(source+"/", dest); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
		before.Expect(t, tree.Read(t, dest))
	}
}

func TestAnArchiveIsTrustedOnlyIfTarSucceeds(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"a": text, "b": text}
	padded := tree.Tree{"a": old, "b": old, "unasked": old}.Write(t, t.TempDir())
	for _, script := range []string{
		`"$real" -C ` + padded + ` -cf - .; exit 1`, `"$real" "$@" | head -c 514`, "echo rubbish",
		`"$real" -P -cf - ` + padded,
	} {
		f, dest := newFixture(t), t.TempDir()
		f.Replace("tar", script)
		succeed(t)(f.download(files.Write(t, t.TempDir())+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	}
}

func TestADownloadIsNotLedOutByAnEarlierOnesLink(t *testing.T) {
	t.Parallel()
	outside := t.TempDir()
	dest := tree.Tree{"d": tree.Link(outside)}.Write(t, t.TempDir())
	if _, err := newFixture(t).download(tree.Tree{"x": text}.Under("d").Write(t, t.TempDir())+"/", dest); err == nil {
		t.Error("the copy succeeded")
	}
	tree.Tree{}.Expect(t, tree.Read(t, outside))
}

// The container dies right after the first mv, and a second stream finds no shell.
func TestAContainerThatEndsDuringTheCommit(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		files tree.Tree
		state target.State
		want  string
	}{
		{tree.Tree{"a": text}, target.Completed, "<nil> [the destination exited cleanly"},
		{tree.Tree{"a": text}, target.MayRun, "is the old or the new one"},
		{tree.Tree{"a": text, "b": text}, target.Completed, "some of it may be missing"},
	} {
		f := newFixture(t)
		f.state = c.state
		f.Replace("mv", `"$real" "$@"; echo exit 1 >"$PATH/sh.sh"; kill -9 0`)
		changed, err := f.upload(c.files.Write(t, t.TempDir())+"/", ".")
		if got := fmt.Sprint(err, " ", f.warnings); !changed || !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestTwoDirectoriesThatAreOneThroughALink(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, _ *fixture, send copyFunc) {
		dest := tree.Tree{"bin": tree.Link("usr"), "usr": tree.Dir, "usr/a": old, "usr/b": old}.Write(t, t.TempDir())
		source := tree.Tree{"bin": tree.Dir, "bin/a": tree.File("A"), "usr": tree.Dir, "usr/b": tree.File("B")}
		succeed(t)(send(source.Write(t, t.TempDir())+"/", dest))
		tree.Tree{
			"bin": tree.Link("usr"), "usr": tree.Dir, "usr/a": tree.File("A"), "usr/b": tree.File("B"),
		}.Expect(t, tree.Read(t, dest))
	})
}

func TestNoArchiveIsUnpackedThroughALink(t *testing.T) {
	t.Parallel()
	f, files := newFixture(t), tree.Tree{"a": text, "b": text}.Under("new")
	tree.Tree{"conf": tree.Link("etc"), "etc": tree.Dir}.Write(t, f.Dir)
	f.Replace("tar", "echo refused >&2; exit 1")
	expect(t, true)(f.upload(files.Under("conf").Write(t, t.TempDir())+"/", "."))
	files.Expect(t, tree.Read(t, f.Dir+"/etc"))
}

func TestAStageThatVanishesIsNotTakenForARename(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	tree.Tree{"a": old}.Write(t, f.Dir)
	f.Replace("mv", `rm "$2"; exec "$real" "$@"`)
	if changed, err := f.uploadText("new", "a"); changed || err == nil {
		t.Errorf("changed %v, error %v", changed, err)
	}
}

func TestAWriteInPlaceThatFailsIsReported(t *testing.T) {
	t.Parallel()
	for _, ending := range []string{"echo No space left >&2; exit 1", `echo exit 1 >"$PATH/sh.sh"; kill -9 0`} {
		f := newFixture(t)
		tree.Tree{"a": old}.Write(t, f.Dir)
		f.Replace("mv", "echo Device or resource busy >&2; exit 1")
		f.Replace("cat", `case $1 in ./.ferry-*) printf n; `+ending+` ;; esac; exec "$real" "$@"`)
		changed, err := f.uploadText("new", "a")
		if !changed || !strings.Contains(fmt.Sprint(err), "a had to be written in place, and may now be incomplete") {
			t.Errorf("%s: changed %v, error %v", ending, changed, err)
		}
	}
}

func TestReadOnlyDirectoriesAreLockedAgainAfterAFailure(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		locked := tree.Tree{"d": {Mode: fs.ModeDir | 0o555}, "d/a": old}
		source := tree.Tree{"d": locked["d"], "d/a": tree.File("newer")}.Write(t, t.TempDir())
		dest := locked.Write(t, t.TempDir())
		defer os.Chmod(source+"/d", 0o700) //nolint:errcheck // only so that it can be removed
		defer os.Chmod(dest+"/d", 0o700)   //nolint:errcheck // likewise
		f.Replace("dd", `[ "$3" = count=0 ]`)
		f.Replace("cat", `[ "$1" != ./d/a ] && exec "$real" "$@"`)
		if changed, err := send(source+"/", dest); changed || err == nil {
			t.Errorf("changed %v, error %v", changed, err)
		}
		locked.Expect(t, tree.Read(t, dest))
	})
}

func TestADirectoryThatAppearsDuringTheCopyIsMergedInto(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Replace("mv", `[ -e D ] || mkdir -p D/sub/theirs; exec "$real" "$@"`)
	f.Replace("mkdir", `umask 022; exec "$real" "$@"`)
	succeed(t)(f.upload(tree.Tree{"a": text, "sub": tree.Dir, "sub/b": text}.Write(t, t.TempDir()+"/d"), "D"))
	tree.Tree{
		"a": text, "sub": tree.Dir, "sub/b": text, "sub/theirs": tree.Dir,
	}.Under("D").Expect(t, tree.Read(t, f.Dir))
}
