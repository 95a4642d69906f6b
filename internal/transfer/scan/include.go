package scan

import (
	"path"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// includes takes a path relative to the copy's root.
func (o Options) includes(name string, kind fstree.Kind) bool {
	return o.Include.IsEmpty() || o.Include.Matches(name, kind)
}

// leavesOut reports whether an entry is excluded, or is a directory in which nothing is included. Neither is read.
func (o Options) leavesOut(name string, kind fstree.Kind) bool {
	holdsNothing := kind == fstree.Dir && !o.Include.IsEmpty() && !o.Include.MayMatchIn(name)
	return holdsNothing || o.Exclude.Matches(name, kind)
}

// onlyIncluded keeps the root of a source's listing, what is included, and the directories that lead to that.
func (o Options) onlyIncluded(entries []fstree.Entry) []fstree.Entry {
	if o.Include.IsEmpty() {
		return entries
	}
	kept := map[string]bool{".": true}
	for _, entry := range slices.Backward(entries[1:]) {
		if kept[entry.Path] || o.includes(entry.Path, entry.Kind) {
			kept[entry.Path] = true
			kept[path.Dir(entry.Path)] = true
		}
	}
	return slices.DeleteFunc(entries, func(e fstree.Entry) bool { return !kept[e.Path] })
}

// protectNotIncluded spares the extras that neither are included nor lead to one that will be deleted.
func (o Options) protectNotIncluded(extras []plan.Extra, at plan.Placement) {
	if o.Include.IsEmpty() {
		return
	}
	leadsToIncluded := map[string]bool{}
	for i, extra := range slices.Backward(extras) {
		if leadsToIncluded[extra.Path] || o.includes(at.RelToRoot(extra.Path), extra.Kind) {
			leadsToIncluded[path.Dir(extra.Path)] = true
		} else {
			extras[i].Protected = true
		}
	}
}
