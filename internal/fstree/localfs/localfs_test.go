package localfs_test

import (
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/fstreetest"
	"ferry.kube/internal/fstree/localfs"
	"ferry.kube/tests/tree"
)

func TestSource(t *testing.T) {
	fstreetest.TestSource(t, func(*testing.T) fstree.Source { return &localfs.Source{} })
}

func TestDestination(t *testing.T) {
	fstreetest.TestDestination(t, func(*testing.T) fstree.Destination { return &localfs.Destination{} })
}

func TestADestinationCannotBeLedOut(t *testing.T) {
	outside := tree.Tree{"f": tree.File("old")}
	outsideDir := outside.Write(t, t.TempDir())
	dest := &localfs.Destination{}
	if err := dest.Connect(t.Context()); err != nil {
		t.Fatal(err)
	}
	dir := tree.Tree{"f": tree.File("new"), "out": tree.Link(outsideDir)}.Write(t, t.TempDir())
	if err := dest.Chdir(dir); err != nil {
		t.Fatal(err)
	}
	defer dest.Close(t.Context(), false)
	w := dest.Writer()
	for name, err := range map[string]error{
		"Create":    w.Create([]fstree.Entry{{Path: "out/d", Kind: fstree.Dir}}),
		"TryOpen":   w.TryOpen([]string{"out/g"}),
		"Overwrite": w.Overwrite("f", "out/f"),
		"Rename":    w.Rename([]fstree.Rename{{From: "f", To: "out/f"}}, true),
		"Chmod":     w.Chmod(fstree.Modes{0: {"out/f"}}),
	} {
		if err == nil {
			t.Errorf("%s has succeeded", name)
		}
	}
	outside.Expect(t, tree.Read(t, outsideDir))
}

func TestFollowLinks(t *testing.T) {
	dir := localfs.FollowLinks(tree.Tree{"d": tree.Dir, "link": tree.Link("d")}.Write(t, t.TempDir()))
	for written, want := range map[string]string{"/link": "/d", "/link/.": "/d/", "/link/absent/": "/link/absent/"} {
		if got := localfs.FollowLinks(dir + written); got != dir+want {
			t.Errorf("%s: got %s", written, got)
		}
	}
}
