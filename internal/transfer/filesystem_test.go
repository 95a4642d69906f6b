package transfer

import (
	"fmt"
	"testing"

	"ferry.kube/tests/fusefs"
	"ferry.kube/tests/tree"
)

func TestAnIOErrorIsNotTakenForAMissingFile(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"f": old, "g": old}
	for _, lacking := range []string{"", "find"} {
		f := newFixture(t, lacking)
		for _, send := range []copyFunc{f.upload, f.download} {
			behind, sound := files.Write(t, t.TempDir()), files.Write(t, t.TempDir())
			broken := fusefs.Mount(t, behind, fusefs.Quirks{Broken: "f"})
			f.IgnoreExisting = true
			f.Delete = false
			fail(t, "nput/output error")(send(tree.Tree{"f": text}.Write(t, t.TempDir())+"/", broken))
			fail(t, "nput/output error")(send(broken+"/f", sound))
			f.IgnoreExisting = false
			f.Delete = true
			fail(t, "nput/output error")(send(broken+"/", sound))
			files.Expect(t, tree.Read(t, behind))
			files.Expect(t, tree.Read(t, sound))
		}
	}
}

func TestAProbeThatPrintsNothingIsNoAnswer(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ tool, script, want string }{
		{"stat", "exit 1", "exited with status 1"},
		{"stat", "exit 0", "printed nothing"},
		{"readlink", "exit 1", "the link l cannot be read"},
	} {
		f, files := newFixture(t), tree.Tree{"l": tree.Link("a"), "a": old}
		dest := files.Write(t, t.TempDir())
		f.Delete = true
		f.Replace(c.tool, c.script)
		fail(t, c.want)(f.download(files.Write(t, t.TempDir())+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	t.Parallel()
	const both = `the source has both "d/README" and "d/readme"`
	source := tree.Tree{"README": text, "readme": tree.File("other")}.Under("d")
	withAnyEnds(t, func(t *testing.T, f *fixture, send copyFunc) {
		from := source.Write(t, t.TempDir()) + "/"
		for name, before := range map[string]tree.Tree{
			"an empty directory": {}, "another name": {"other": old},
			"one of the two": tree.Tree{"README": text}.Under("d"),
		} {
			behind, plain := before.Write(t, t.TempDir()), before.Write(t, t.TempDir())
			folding := fusefs.Mount(t, behind, fusefs.Quirks{FoldsCase: true})
			for _, f.DryRun = range []bool{true, false} {
				if !f.DryRun || len(before) > 0 { // with no name to look up, only a write can tell
					fail(t, both)(send(from, folding))
				}
				expect(t, true)(send(from, plain))
			}
			before.Expect(t, tree.Read(t, behind))
			if got := tree.Read(t, plain); got["d/README"] != text || got["d/readme"].Data != "other" {
				t.Errorf("onto %s, where case counts: got %v", name, got)
			}
			expect(t, false)(send(from, plain))
		}
	})
}

func TestAShellThatExitsBeforeItIsReadyIsNone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Replace("sh", "exit 1") // as CRI-O reports one that is missing
	fail(t, "has no sh that works (it exited with 1), which a copy needs")(f.uploadText("", "f"))
}

func TestManyNamesAreNotExpandedByTheShell(t *testing.T) {
	t.Parallel()
	withAPod(t, func(t *testing.T, _ *fixture, send copyFunc) {
		files := tree.Tree{"*": old, "[1]": old, "? ?": old, " both ": old, "$HOME": old, "~": old}
		for i := range 32 {
			files[fmt.Sprint(i)] = text
		}
		source, dest := files.Write(t, t.TempDir()), t.TempDir()
		expect(t, true)(send(source+"/", dest))
		expect(t, false)(send(source+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	})
}
