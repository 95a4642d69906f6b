package scan

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/fstree/localfs"
	"ferry.kube/internal/transfer/plan"
	"ferry.kube/tests/tree"
)

// listingOf takes paths, of which those with a trailing slash are directories, and those with an "@" links.
func listingOf(paths ...string) []fstree.Entry {
	entries := []fstree.Entry{{Path: ".", Kind: fstree.Dir}}
	for _, written := range paths {
		entry := fstree.Entry{Path: written, Kind: fstree.File}
		if name, ok := strings.CutSuffix(written, "/"); ok {
			entry = fstree.Entry{Path: name, Kind: fstree.Dir}
		} else if name, ok := strings.CutSuffix(written, "@"); ok {
			entry = fstree.Entry{Path: name, Kind: fstree.Link}
		}
		entries = append(entries, entry)
	}
	return entries
}

func comparisonOf(entries []fstree.Entry) plan.Comparison {
	return plan.NewComparison(entries, func(e fstree.Entry) string { return e.Path }, plan.Placement{Base: "/"})
}

func TestListingsThatLeadElsewhereAreRefused(t *testing.T) {
	for _, name := range []string{"..", "../x", "/x", "l/x", "l", "no/x", ".", "", "x\x00"} {
		if _, err := checkEntries(listingOf("l@", name), "source"); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}

func FuzzCheckEntries(f *testing.F) {
	f.Add("d/|d/a b\n|l@")
	f.Add("l@|l/../../x")
	f.Fuzz(func(t *testing.T, paths string) {
		entries, err := checkEntries(listingOf(strings.Split(paths, "|")...), "source")
		if err != nil {
			return
		}
		dirs := fstree.PathsOf(fstree.Dir, entries)
		for _, entry := range entries[1:] {
			isInside := path.Join("/dest", entry.Path) == "/dest/"+entry.Path
			if !isInside || !slices.Contains(dirs, path.Dir(entry.Path)) {
				t.Errorf("%+v was accepted", entry)
			}
		}
	})
}

func TestWhichNamesAreSimilar(t *testing.T) {
	for names, want := range map[string]string{
		"a b c":           "[]",
		"a A":             "[A a]",
		"Ab aB ab":        "[Ab aB Ab ab]",
		"é e\u0301":       "[e\u0301 é]",
		"É é":             "[É é]",
		"\x80 \x81":       "[]",
		"d/ D2/ d/a D2/A": "[]",
	} {
		pairs := comparisonOf(listingOf(strings.Fields(names)...)).Pairs
		var got []string
		for _, indexes := range findSimilarNames(pairs) {
			got = append(got, wantedPaths(pairs, indexes[:])...)
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%q: got %q", names, got)
		}
	}
}

// foldingTree keeps each name in one spelling, and finds it by any.
type foldingTree struct {
	localfs.Source
	fold       func(string) string
	inventsIDs bool
}

func (f *foldingTree) Stat(paths []string, followLinks bool) ([]fstree.Entry, error) {
	entries := make([]fstree.Entry, len(paths))
	for i, name := range paths {
		found, err := f.Source.Stat([]string{f.fold(name)}, followLinks)
		if err != nil {
			return nil, err
		}
		entries[i] = found[0]
		entries[i].Path = name
		if f.inventsIDs {
			entries[i].ID.Inode = uint64(i)
		}
	}
	return entries, nil
}

func (f *foldingTree) ReadDirs(dirs []string, count *fstree.EntryCounter) (all []fstree.Entry, _ error) {
	for _, dir := range dirs {
		entries, err := f.Source.ReadDirs([]string{f.fold(dir)}, count)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			entry.Path = fstree.Join(dir, path.Base(entry.Path))
			all = append(all, entry)
		}
	}
	return all, nil
}

func TestAnotherSpellingOfAWantedNameIsNoExtra(t *testing.T) {
	for name, dest := range map[string]*foldingTree{
		"case":         {fold: strings.ToLower, inventsIDs: true},
		"Unicode form": {fold: strings.NewReplacer("é", "e\u0301").Replace},
	} {
		file := tree.File("")
		files := tree.Tree{dest.fold("Café"): tree.Dir, dest.fold("Café/README"): file, dest.fold("Café/stale"): file}
		files["a"] = file
		dir := files.Write(t, t.TempDir())
		comparison := comparisonOf(listingOf("Café/", "Café/README", "a"))
		err := cmp.Or(os.Link(dir+"/a", dir+"/hard link"), dest.Connect(t.Context()), dest.Chdir(dir),
			statPairs(dest, comparison, true))
		if err != nil {
			t.Fatal(err)
		}

		extras, err := findExtras(dest, comparison, Options{})
		var got []string
		for _, extra := range extras {
			got = append(got, extra.Path)
		}
		if err != nil || !slices.Equal(got, []string{"hard link", "Café/stale"}) {
			t.Errorf("%s: %q would go, and the error is %v", name, got, err)
		}
	}
}
