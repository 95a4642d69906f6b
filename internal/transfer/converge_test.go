package transfer

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"ferry.kube/internal/transfer/plan"
	"ferry.kube/tests/tree"
)

// randomTree has few names and few contents, so that two trees often share some. Unless mixed, a name's kind
// depends on its last letter alone, so that they never conflict.
func randomTree(random *rand.Rand, mixed bool) tree.Tree {
	files, dirs := tree.Tree{}, []string{"."}
	for range random.IntN(25) {
		name := path.Join(dirs[random.IntN(len(dirs))], string("defgh"[random.IntN(5)]))
		if _, taken := files[name]; taken {
			continue
		}
		switch {
		case (path.Base(name) < "f") != (mixed && random.IntN(4) == 0):
			files[name] = tree.Node{Mode: fs.ModeDir | 0o700 | fs.FileMode(random.IntN(2)*0o055)}
			dirs = append(dirs, name)
		case random.IntN(4) == 0:
			files[name] = tree.Link(string("d.x"[random.IntN(3)]))
		default:
			mode := 0o400 | fs.FileMode(random.IntN(2)*0o244)
			files[name] = tree.Node{Mode: mode, Data: tree.Random(byte(random.IntN(2)), random.IntN(3)*700)}
		}
	}
	return files
}

// converged is the model that a copy is held to. excluded is a last letter.
func converged(source, dest tree.Tree, o Options, excluded string) tree.Tree {
	isExcluded := func(name string) bool { return slices.Contains(strings.Split(name, "/"), excluded) }
	want := tree.Tree{}
	for name, node := range dest {
		if !o.Delete {
			want[name] = node
		}
		for kept := name; isExcluded(name) && kept != "."; kept = path.Dir(kept) {
			want[kept] = dest[kept]
		}
	}
	for name, node := range source {
		if there, exists := dest[name]; exists && o.IgnoreExisting {
			node = there
		}
		if !isExcluded(name) {
			want[name] = node
		}
	}
	return want
}

func TestAPlanMakesTheDestinationMatchAndTheNextIsEmpty(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		for seed := range seeds(t, 60) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 0))
				excluded := []string{"", "", "", "e", "g"}[random.IntN(5)]
				f.Delete = random.IntN(3) > 0
				f.IgnoreExisting = random.IntN(5) == 0
				f.Diff = &DiffLimits{MaxSize: 1000, MaxFiles: 10}
				f.exclude(strings.Fields(excluded)...)
				mixed := f.Delete && !f.IgnoreExisting && excluded == ""
				source, before := randomTree(random, mixed), randomTree(random, mixed)
				from, to := source.Write(t, t.TempDir())+"/", before.Write(t, t.TempDir())
				want := converged(source, before, f.Options, excluded)

				f.DryRun = true
				expect(t, !maps.Equal(want, before))(send(from, to))
				before.Expect(t, tree.Read(t, to))
				predicted := f.result
				f.DryRun = false
				succeed(t)(send(from, to))
				want.Expect(t, tree.Read(t, to))
				if difference := cmp.Diff(predicted, f.result); difference != "" {
					t.Errorf("the dry run predicted another result:\n%s", difference)
				}
				f.DryRun = true
				expect(t, false)(send(from, to))
			})
		}
	})
}

func TestExcludePatterns(t *testing.T) {
	t.Parallel()
	source := tree.Tree{
		"a.log": text, "keep.log": text, "top": text, "build": tree.Dir, "build/keep.log": text, "sub": tree.Dir,
		"sub/top": text, "sub/build": text, "#x": text,
	}
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		for _, patterns := range [][]string{
			{"*.log", "!keep.log", "/top", "build/", "#x"},
			{"\uFEFF*.log\r\n!keep.log\r\n\r\n/top \r\n#x\r\nbuild/\r\n"},
		} {
			f.exclude(patterns...)
			dest := t.TempDir()
			succeed(t)(send(source.Write(t, t.TempDir())+"/", dest))
			tree.Tree{
				"keep.log": text, "sub": tree.Dir, "sub/top": text, "sub/build": text, "#x": text,
			}.Expect(t, tree.Read(t, dest))
		}
	})
}

func TestDeleteWaitsForTheRestAndSparesWhatIsExcluded(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		f.exclude("*.log")
		before := tree.Tree{"d": tree.Dir, "d/a.log": old, "d/b": old, "stale": old}
		dest := before.Write(t, t.TempDir())
		conflicting := tree.Tree{"d": text}.Write(t, t.TempDir())
		fail(t, "d is a directory, and the source has a file there")(send(conflicting+"/", dest))
		f.Replace("dd", `[ "$3" = count=0 ] || { echo broken >&2; exit 1; }`)
		fail(t, "broken")(send(tree.Tree{"big": tree.File(tree.Random(1, 2<<20))}.Write(t, t.TempDir())+"/", dest))
		before.Expect(t, tree.Read(t, dest))

		expect(t, true)(send(t.TempDir()+"/", dest))
		tree.Tree{"d": tree.Dir, "d/a.log": old}.Expect(t, tree.Read(t, dest))
		if got := fmt.Sprint(f.result.Deleted); got != "[d/b stale]" {
			t.Errorf("deleted is %s", got)
		}
	})
}

func TestDeleteIsConfinedToTheCopy(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.Delete = true
		source := tree.Tree{"a": text}.Under("d").Write(t, t.TempDir())
		dest := tree.Tree{"d": tree.Dir, "d/stale": old, "sibling": old}.Write(t, t.TempDir())
		succeed(t)(send(source+"/d/a", dest))
		succeed(t)(send(source+"/d", dest))
		tree.Tree{"a": text, "d": tree.Dir, "d/a": text, "sibling": old}.Expect(t, tree.Read(t, dest))
	})
}

func TestFollow(t *testing.T) {
	t.Parallel()
	outside := tree.Tree{"f": text}.Under("d").Write(t, t.TempDir())
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		f.FollowLinks = true
		links := tree.Tree{
			"file": tree.Link(outside + "/d/f"), "dir": tree.Link(outside + "/d"), "again": tree.Link("dir"),
		}
		source, dest := links.Write(t, t.TempDir()), tree.Tree{"file": tree.Link("x")}.Write(t, t.TempDir())
		expect(t, true)(send(source+"/", dest))
		tree.Tree{
			"file": text, "dir": tree.Dir, "dir/f": text, "again": tree.Dir, "again/f": text,
		}.Expect(t, tree.Read(t, dest))
		expect(t, false)(send(source+"/", dest))
		expect(t, false)(send(source+"/file", dest))
		for target, want := range map[string]string{
			"..": "makes a loop: d/l", "l": "cannot follow the link d/l", "absent": "cannot follow the link d/l",
		} {
			fail(t, want)(send(tree.Tree{"l": tree.Link(target)}.Under("d").Write(t, t.TempDir())+"/", dest))
		}
	})
}

func TestAskedModesConverge(t *testing.T) {
	t.Parallel()
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		files := tree.Tree{"run": {Mode: 0o700}, "data": {Mode: 0o600}, "l": tree.Link("run")}
		source, dest := files.Write(t, t.TempDir()+"/d"), t.TempDir()
		for _, c := range []struct {
			fileMode, dirMode plan.ModeOption
			noPreserve        bool
			run, data, dir    fs.FileMode
		}{
			{mode("go+rX"), mode("0711"), false, 0o755, 0o644, 0o711},
			{mode("440"), mode("u=rwx,g=rxs,o="), false, 0o440, 0o440, 0o750 | fs.ModeSetgid},
			{plan.ModeOption{Preserve: true}, mode("0700"), true, 0o700, 0o600, 0o700},
		} {
			f.FileMode = c.fileMode
			f.DirMode = c.dirMode
			f.noPreserve = c.noPreserve
			expect(t, true)(send(source, dest))
			tree.Tree{
				"d": {Mode: fs.ModeDir | c.dir}, "d/run": {Mode: c.run}, "d/data": {Mode: c.data},
				"d/l": tree.Link("run"),
			}.Expect(t, tree.Read(t, dest))
			expect(t, false)(send(source, dest))
		}
	})
}

func TestAFileSystemThatIgnoresModesAndOwners(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Replace("chmod", "true")
	f.Replace("chown", "true")
	source := tree.Tree{"a": text}.Write(t, t.TempDir())
	expect(t, true)(f.upload(source+"/a", "a"))
	expect(t, false)(f.upload(source+"/a", "a"))
	f.FileMode = mode("0644")
	fail(t, "cannot give b the mode 0644: its file system ignores that")(f.uploadText("", "b"))
	f.FileMode = plan.ModeOption{}
	f.Group = fmt.Sprint(os.Getegid() + 1)
	fail(t, "cannot give b the owner or group")(f.uploadText("", "b"))
	tree.Tree{"a": {Mode: 0o600, Data: text.Data}}.Expect(t, tree.Read(t, f.Dir))
}
