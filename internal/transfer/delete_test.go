package transfer

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/target"
	"ferry.kube/tests/tree"
)

func TestDeleteReplacesWhatIsInTheRootsPlace(t *testing.T) {
	t.Parallel()
	source := tree.Tree{"a": text}.Under("d").Write(t, t.TempDir())
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		for _, obstacle := range []tree.Node{old, tree.Link("other")} {
			dest := tree.Tree{"d": obstacle, "other": tree.Dir, "other/b": old}.Write(t, t.TempDir())
			expect(t, true)(send(source+"/d", dest))
			tree.Tree{"d": tree.Dir, "d/a": text, "other": tree.Dir, "other/b": old}.Expect(t, tree.Read(t, dest))
			if got := fmt.Sprint(f.result.Deleted); got != "[.]" {
				t.Errorf("deleted is %s", got)
			}
		}
	})
}

// A listing that ended early would have delete remove what the source still holds.
func TestWhatMovesDuringAListingHidesNothingElse(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"a": tree.Dir, "b": tree.Dir, "b/keep": text}
	for i := range 250 { // more than one stat takes
		files[fmt.Sprint("a/", i)] = text
	}
	for _, shell := range []string{`"$real"`, "/bin/bash --posix"} {
		for _, moved := range []string{"/a", ""} {
			f, source := newFixture(t, "find"), files.Write(t, t.TempDir()+"/source")
			kept := tree.Tree{"a": tree.Dir, "b": tree.Dir, "b/keep": text}
			dest := kept.Write(t, t.TempDir())
			f.Delete = true
			f.Replace("sh", "exec "+shell+` "$@"`)
			f.Replace("stat", `case $3 in ./a/*) mv `+source+moved+" "+source+`.old ;; esac; exec "$real" "$@"`)
			if moved == "" {
				fail(t, "it moved while it was listed")(f.download(source+"/", dest))
			} else {
				expect(t, false)(f.download(source+"/", dest))
			}
			kept.Expect(t, tree.Read(t, dest))
		}
	}
}

func TestALocalSourceThatMovesWhileItIsListedDeletesNothing(t *testing.T) {
	t.Parallel()
	f, files := newFixture(t), tree.Tree{"l": tree.Link("a")}
	source := files.Write(t, t.TempDir()+"/source")
	files.Write(t, f.Dir)
	succeed(t)(true, syscall.Mkfifo(source+"/fifo", 0o600)) // its warning comes before links are read
	f.Delete = true
	f.Warn = func(error) { _ = os.Rename(source, source+".old") }
	fail(t, "does not exist")(f.upload(source+"/", "."))
	files.Expect(t, tree.Read(t, f.Dir))
}

func TestAFailedRemovalLocksItsDirectoryAgain(t *testing.T) {
	t.Parallel()
	f, locked := newFixture(t), tree.Tree{"d": {Mode: fs.ModeDir | 0o555}}
	source, before := locked.Write(t, t.TempDir()), tree.Tree{"d": locked["d"], "d/stale": old}
	before.Write(t, f.Dir)
	defer os.Chmod(f.Dir+"/d", 0o700) //nolint:errcheck // only so that it can be removed
	f.Delete = true
	f.Replace("rm", "echo busy >&2; exit 1")
	if _, err := f.upload(source+"/", "."); !strings.Contains(fmt.Sprint(err), "busy") {
		t.Errorf("the error is %v", err)
	}
	before.Expect(t, tree.Read(t, f.Dir))
}

func TestIncludeChoosesWhatIsCopiedAndDeleted(t *testing.T) {
	t.Parallel()
	d := tree.Dir
	source := tree.Tree{
		"a.log": text, "a.txt": text, "deep": d, "deep/er": d, "deep/er/b.log": text, "deep/b.txt": text,
		"no match": d, "no match/c": text, "conf": d, "conf/all": text, "conf/empty": d, "secret.log": text,
		"dangling": tree.Link("absent"),
	}
	before := tree.Tree{
		"stale.log": old, "stale.txt": old, "secret.log": old, "empty": d, "conf": d, "conf/stale": old,
		"only": d, "only/x.log": old, "mixed": d, "mixed/x.log": old, "mixed/x.txt": old,
		"no match": d, "no match/x.log": old,
	}
	want := tree.Tree{
		"a.log": text, "deep": d, "deep/er": d, "deep/er/b.log": text, "conf": d, "conf/all": text, "conf/empty": d,
		"stale.txt": old, "secret.log": old, "empty": d, "mixed": d, "mixed/x.txt": old, "no match": d,
	}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.FollowLinks = true
		f.exclude("secret*")
		f.Include, _ = fstree.NewInclude([]string{"*.log", "/conf/"})
		from, dest := source.Write(t, t.TempDir())+"/", before.Write(t, t.TempDir())
		expect(t, true)(send(from, dest))
		want.Expect(t, tree.Read(t, dest))
		if got := fmt.Sprint(f.result.Deleted); got != "[conf/stale mixed/x.log no match/x.log only stale.log]" {
			t.Errorf("deleted %s", got)
		}
		expect(t, false)(send(from, dest))
	})
}

func TestDeleteBeforeHasDeletedWhenTheFilesTravel(t *testing.T) {
	t.Parallel()
	source, before := tree.Tree{"a": tree.File(tree.Random(1, 2*mib))}, tree.Tree{"stale": old, "a": tree.Dir}
	withOnePod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.DeleteBefore = true
		f.Diff = &DiffLimits{}
		from, dest := source.Write(t, t.TempDir())+"/", before.Write(t, t.TempDir())
		f.atPhase(Transferring, func() error {
			for name := range before {
				if _, err := os.Stat(dest + "/" + name); err == nil {
					t.Errorf("%s is still there", name)
				}
			}
			return nil
		})
		f.CutAfter(mib) // the second plan has nothing to delete
		expect(t, true)(send(from, dest))
		source.Expect(t, tree.Read(t, dest))
		if got := fmt.Sprint(f.result.Deleted, len(f.result.Changes)); got != "[a stale] 3" {
			t.Errorf("got %+v", f.result)
		}

		dest = before.Write(t, t.TempDir())
		f.state = target.Gone
		f.Replace("sleep", "exit 0") // or the script would wait for its client
		f.CutAfter(mib)
		changed, err := send(from, dest)
		if !changed || err == nil || fmt.Sprint(f.result.Deleted) != "[a stale]" {
			t.Errorf("after the error %v: got %+v", err, f.result)
		}
	})
}

func TestDeleteBeforeSparesTheCopyOfASourceThatIsBeingRemoved(t *testing.T) {
	t.Parallel()
	before := tree.Tree{"stale": old}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.DeleteBefore = true
		from, dest := tree.Tree{"a": text}.Write(t, t.TempDir()), before.Write(t, t.TempDir())
		f.atPhase(Preparing, func() error { return os.Remove(from + "/a") })
		fail(t, "was moved, emptied or removed")(send(from+"/", dest))
		before.Expect(t, tree.Read(t, dest))
	})
}
