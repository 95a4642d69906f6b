package transfer

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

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
