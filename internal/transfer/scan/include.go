package scan

import (
	"path"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// leavesOut reports whether an entry is excluded, or is a directory in which nothing is included. Neither is read.
// The name is relative to the copy's root.
func (o Options) leavesOut(name string, kind fstree.Kind) bool {
	return o.Exclude.Matches(name, kind) || (kind == fstree.Dir && !o.Include.MayHaveIn(name))
}

// onlyIncluded keeps the root, what is included, and the directories that lead to that.
func (l Listing) onlyIncluded(include fstree.Include) Listing {
	if include.IsEverything() {
		return l
	}
	kept := map[string]bool{".": true}
	l.otherDirs = map[string]bool{}
	for _, entry := range slices.Backward(l.Entries[1:]) {
		if kept[entry.Path] || include.Has(entry.Path, entry.Kind) {
			kept[entry.Path] = true
			kept[path.Dir(entry.Path)] = true
		} else if entry.Kind == fstree.Dir {
			l.otherDirs[entry.Path] = true
		}
	}
	l.Entries = slices.DeleteFunc(l.Entries, func(e fstree.Entry) bool { return !kept[e.Path] })
	return l
}

// protectNotIncluded spares the extras that are not included. A directory goes with the included entries in it, unless
// the source has it too.
func (l Listing) protectNotIncluded(extras []plan.Extra, at plan.Placement, include fstree.Include) {
	if include.IsEverything() {
		return
	}
	holdsIncluded := map[string]bool{}
	for i, extra := range slices.Backward(extras) {
		name := at.RelToRoot(extra.Path)
		isIncluded := holdsIncluded[name] || include.Has(name, extra.Kind)
		if isIncluded {
			holdsIncluded[path.Dir(name)] = true
		}
		if name != "." && (!isIncluded || l.otherDirs[name]) {
			extras[i].Protected = true
		}
	}
}
