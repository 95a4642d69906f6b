package transfer

import (
	"fmt"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"ferry.kube/internal/pick"
	"ferry.kube/tests/tree"
)

func TestDeleteReplacesWhatIsInTheRootsPlace(t *testing.T) {
	t.Parallel()
	source := tree.Tree{"a": text}.Under("d").Write(t, t.TempDir())
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		f.Delete = true
		for _, obstacle := range []tree.Node{old, tree.Link("other")} {
			dest := tree.Tree{"d": obstacle, "other": tree.Dir, "other/b": old}.Write(t, t.TempDir())
			expect(t, true)(send(source+"/d", dest))
			tree.Tree{"d": tree.Dir, "d/a": text, "other": tree.Dir, "other/b": old}.Expect(t, tree.Read(t, dest))
			if got := fmt.Sprint(f.outcome.Deleted); got != "[.]" {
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
			f.replace("sh", "exec "+shell+` "$@"`)
			f.replace("stat", `case $3 in ./a/*) mv `+source+moved+" "+source+`.old ;; esac; exec "$real" "$@"`)
			if moved == "" {
				refuse(t, "it moved while it was listed")(f.pull(source+"/", dest))
			} else {
				expect(t, false)(f.pull(source+"/", dest))
			}
			kept.Expect(t, tree.Read(t, dest))
		}
	}
}

func TestALocalSourceThatMovesWhileItIsListedDeletesNothing(t *testing.T) {
	t.Parallel()
	f, files := newFixture(t), tree.Tree{"l": tree.Link("a")}
	source := files.Write(t, t.TempDir()+"/source")
	files.Write(t, f.remote)
	succeed(t)(true, syscall.Mkfifo(source+"/fifo", 0o600)) // its warning comes before links are read
	f.Delete, f.Warn = true, func(string) { _ = os.Rename(source, source+".old") }
	refuse(t, "does not exist")(f.push(source+"/", "."))
	files.Expect(t, tree.Read(t, f.remote))
}

// folding is a file system that keeps each name in one spelling, and finds it by any.
type folding struct {
	localView
	fold       func(string) string
	inventsIDs bool
}

func (f *folding) stat(paths []string, follow bool) ([]entry, error) {
	found, err := f.localView.stat(pick.Each(paths, f.fold), follow)
	for i := range found {
		if found[i].path = paths[i]; f.inventsIDs {
			found[i].id.inode = uint64(i)
		}
	}
	return found, err
}

func (f *folding) children(dirs []string, count *census) (all []entry, _ error) {
	for _, dir := range dirs {
		listing, err := f.localView.children([]string{f.fold(dir)}, count)
		if err != nil {
			return nil, err
		}
		for _, e := range listing {
			_, name := split(e.path)
			e.path = beneath(dir, name)
			all = append(all, e)
		}
	}
	return all, nil
}

func TestAnotherSpellingOfAWantedNameIsNoExtra(t *testing.T) {
	t.Parallel()
	wanted := manifest{{path: ".", kind: directory}, {path: "Café", kind: directory}, {path: "Café/README", kind: file}, {path: "a", kind: file}}
	for name, dest := range map[string]*folding{
		"case":         {fold: strings.ToLower, inventsIDs: true},
		"Unicode form": {fold: strings.NewReplacer("é", "e\u0301").Replace},
	} {
		dir := tree.Tree{dest.fold("Café"): tree.Dir, dest.fold("Café/README"): text, dest.fold("Café/stale"): old, "a": text}.Write(t, t.TempDir())
		succeed(t)(true, os.Link(dir+"/a", dir+"/hard link"))
		dest.localView = localView{ctx: t.Context(), dir: unconfined(dir + "/")}
		seen := pairUp(source{manifest: wanted}, placement{base: dir})
		seen.mounts = &mountTable{}
		succeed(t)(true, seen.observe(dest, true))
		_, err := seen.findExtras(dest, rules{})
		if got := fmt.Sprintf("%q", pick.Each(doomed(seen.extras), pathOf)); err != nil || got != `["Café/stale" "hard link"]` {
			t.Errorf("%s: %s would go, and the error is %v", name, got, err)
		}
	}
}

func TestAFailedRemovalLocksItsDirectoryAgain(t *testing.T) {
	t.Parallel()
	f, locked := newFixture(t), tree.Tree{"d": {Mode: fs.ModeDir | 0o555}}
	source, before := locked.Write(t, t.TempDir()), tree.Tree{"d": locked["d"], "d/stale": old}
	before.Write(t, f.remote)
	defer os.Chmod(f.remote+"/d", 0o700) //nolint:errcheck // only so that it can be removed
	f.Delete = true
	f.replace("rm", "echo busy >&2; exit 1")
	if _, err := f.push(source+"/", "."); !strings.Contains(fmt.Sprint(err), "busy") {
		t.Errorf("the error is %v", err)
	}
	before.Expect(t, tree.Read(t, f.remote))
}
