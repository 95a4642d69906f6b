package plan

import (
	"cmp"
	"path"
	"slices"

	"ferry.kube/internal/fstree"
)

// Comparison is all that Build knows of the two trees. Its paths are relative to the base.
type Comparison struct {
	Placement Placement
	Pairs     []Pair  // the base first, and each directory before its entries
	Root      int     // the index of the pair for the source's root
	Extras    []Extra // each directory before its entries
	Dest      fstree.Info
	// UnfinishedDirs has the new directories of an interrupted commit, as they were to be once they are filled.
	UnfinishedDirs map[string]fstree.Entry
}

// Pair is an entry that the destination shall have, and what it has there now.
type Pair struct {
	Want fstree.Entry
	Have fstree.Entry // for a link that is followed, the directory that it leads to
	// SourcePath is by what path to read the entry. It is "" for a directory on the way to the copy's root.
	SourcePath string
	Digest     string // the source's, if it was needed
	Parent     int    // the index of its directory's pair

	ViaLink        bool // the path leads through a link at the destination, or is that link
	IsFollowedLink bool // the path is that link
	SameContent    bool // the two files have the same content, or the two links the same target
}

// Extra is an entry at the destination that the source lacks, or that is in the way of another kind.
type Extra struct {
	fstree.Entry
	Protected bool // it is excluded, not included, mounted, or a backup
}

// NewComparison lays a source's listing out at its place, with nothing at the destination yet. The listing begins
// with its root, named ".". sourcePath says how an entry of it is read.
func NewComparison(listing []fstree.Entry, sourcePath func(fstree.Entry) string, at Placement) Comparison {
	c := Comparison{Placement: at, Pairs: make([]Pair, 0, len(listing)+1)}
	dirIndexes := map[string]int{}
	add := func(want fstree.Entry, sourcePath string) {
		c.Pairs = append(c.Pairs, Pair{Want: want, SourcePath: sourcePath, Parent: dirIndexes[path.Dir(want.Path)]})
		if want.Kind == fstree.Dir {
			dirIndexes[want.Path] = len(c.Pairs) - 1
		}
	}
	root := cmp.Or(at.Name, ".")
	for _, dir := range slices.Backward(fstree.WithParents(root)[1:]) {
		add(fstree.Entry{Path: dir, Kind: fstree.Dir}, "")
	}
	c.Root = len(c.Pairs)
	for _, entry := range listing {
		want := entry
		want.Path = fstree.Join(root, entry.Path)
		add(want, sourcePath(entry))
	}
	return c
}

// Conflicts reports whether a rename cannot put an entry of the kind want in the place of one of the kind have.
func Conflicts(want, have fstree.Kind) bool {
	if want == fstree.Special || have == fstree.Missing {
		return false
	}
	return have == fstree.Special || (have == fstree.Dir) != (want == fstree.Dir)
}

// deletable returns the extras that hold nothing protected, sorted by path.
func deletable(extras []Extra) []fstree.Entry {
	holdsProtected := map[string]bool{}
	var entries []fstree.Entry
	for _, extra := range slices.Backward(extras) {
		if extra.Protected || holdsProtected[extra.Path] {
			holdsProtected[path.Dir(extra.Path)] = true
		} else {
			entries = append(entries, extra.Entry)
		}
	}
	slices.SortFunc(entries, fstree.ComparePaths)
	return entries
}
