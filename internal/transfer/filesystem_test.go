package transfer

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/internal/pick"
	"ferry.kube/tests/fusefs"
	"ferry.kube/tests/tree"
)

func TestAnIOErrorIsNotTakenForAMissingFile(t *testing.T) {
	t.Parallel()
	files := tree.Tree{"f": old, "g": old}
	for _, lacking := range []string{"", "find"} {
		f := newFixture(t, lacking)
		for _, send := range []func(from, to string) (bool, error){f.push, f.pull} {
			behind, sound := files.Write(t, t.TempDir()), files.Write(t, t.TempDir())
			broken := fusefs.Mount(t, behind, fusefs.Quirks{Broken: "f"})
			f.Force, f.Delete = false, false
			refuse(t, "nput/output error")(send(tree.Tree{"f": text}.Write(t, t.TempDir())+"/", broken))
			refuse(t, "nput/output error")(send(broken+"/f", sound))
			f.Force, f.Delete = true, true
			refuse(t, "nput/output error")(send(broken+"/", sound))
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
		f.replace(c.tool, c.script)
		refuse(t, c.want)(f.pull(files.Write(t, t.TempDir())+"/", dest))
		files.Expect(t, tree.Read(t, dest))
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	t.Parallel()
	const both = `the source has both "d/README" and "d/readme"`
	source := tree.Tree{"README": text, "readme": tree.File("other")}.Under("d")
	bothWays(t, func(t *testing.T, f *fixture, send func(from, to string) (bool, error)) {
		from := source.Write(t, t.TempDir()) + "/"
		for name, before := range map[string]tree.Tree{
			"an empty directory": {}, "another name": {"other": old}, "one of the two": tree.Tree{"README": text}.Under("d"),
		} {
			behind, plain := before.Write(t, t.TempDir()), before.Write(t, t.TempDir())
			folding := fusefs.Mount(t, behind, fusefs.Quirks{FoldsCase: true})
			for _, f.CheckMode = range []bool{true, false} {
				if !f.CheckMode || len(before) > 0 { // with no name to look up, only a write can tell
					refuse(t, both)(send(from, folding))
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

func TestWhichNamesLookAlike(t *testing.T) {
	for names, want := range map[string]string{
		"a b c": "[]", "a A": "[A a]", "Ab aB ab": "[Ab aB Ab ab]", "é e\u0301": "[e\u0301 é]", "É é": "[É é]", "\x80 \x81": "[]", "d/ D2/ d/a D2/A": "[]",
	} {
		listing := manifest{{path: ".", kind: directory}}
		for name := range strings.FieldsSeq(names) {
			name, isDirectory := strings.CutSuffix(name, "/")
			listing = append(listing, entry{path: name, kind: map[bool]kind{true: directory, false: file}[isDirectory]})
		}
		pairs := pairUp(source{manifest: listing}, placement{base: "/"}).pairs
		got := pick.Each(findLookalikes(pairs), func(two [2]int) string { return pairs[two[0]].want.path + " " + pairs[two[1]].want.path })
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got %q", names, got)
		}
	}
}

func TestAShellThatExitsBeforeItsGreetingIsNone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.replace("sh", "exit 1") // as CRI-O reports one that is missing
	refuse(t, "has no sh that works (it exited with 1), which a copy needs; set helper_image")(f.write("", "f"))
}
