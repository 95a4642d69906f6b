package main

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/localfs"
	"ferry.kube/internal/transfer"
	"ferry.kube/tests/tree"
)

func TestDiff(t *testing.T) {
	text, old := tree.File("new"), tree.File("old")
	source := tree.Tree{
		"edited": text, "fresh": text, "same": text, "chmod": {Mode: 0o600}, "binary": tree.File("\x00"),
		"both": {Mode: 0o600, Data: "new"}, "line\nbreak": tree.Dir, "link": tree.Link("same"),
		"large": tree.File(strings.Repeat("x", int(diffLimits.MaxSize)+1)),
	}.Write(t, t.TempDir())
	dest := tree.Tree{
		"edited": old, "same": text, "chmod": tree.File(""), "binary": old, "both": old, "stale": old,
	}.Write(t, t.TempDir())

	options, _ := options{Force: true, Delete: true}.copyOptions()
	options.DryRun = true
	options.Diff = &diffLimits
	options.Log = hclog.NewNullLogger()
	options.OnProgress = func(transfer.Progress) {}
	copied, err := transfer.Copy(t.Context(), transfer.Source{Tree: &localfs.Source{}, Path: source + "/"},
		transfer.Destination{Tree: &localfs.Destination{}, Path: dest}, options)
	if err != nil {
		t.Fatal(err)
	}

	texts := func(name, before string) map[string]string {
		path := dest + "/" + name
		return map[string]string{"before_header": path, "before": before, "after_header": path, "after": "new"}
	}
	lines := strings.ReplaceAll(`delete D/stale
replace D/binary
change D/both (mode 0644 -> 0600)
change D/chmod (mode 0644 -> 0600)
create D/large
create "D/line\nbreak"/
create D/link -> same
`, "D", dest)
	want := []map[string]string{texts("both", "old"), texts("edited", "old"), texts("fresh", ""), {"prepared": lines}}
	if difference := cmp.Diff(want, diffOf(copied.Changes)); difference != "" {
		t.Error(difference)
	}
}

func TestADiffShowsATimeThatChanges(t *testing.T) {
	change := transfer.Change{
		Before: transfer.Attrs{Kind: fstree.File, ModTime: time.Unix(0, 0).UTC()},
		After:  transfer.Attrs{Kind: fstree.File, ModTime: time.Unix(60, 5e8).UTC()},
	}
	const want = "change a (time 1970-01-01T00:00:00Z -> 1970-01-01T00:01:00.5Z)"
	if got := describeChange(change, "a"); got != want {
		t.Errorf("got %s", got)
	}
}
