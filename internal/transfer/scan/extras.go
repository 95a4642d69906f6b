package scan

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// MountsKeptWarning names the mounts in a copy's root, in which nothing is deleted.
type MountsKeptWarning struct {
	Root   string
	Mounts []string // relative to Root
}

func (w *MountsKeptWarning) Error() string {
	return fmt.Sprintf("nothing is deleted that is mounted in %s: %s", w.Root, fstree.QuotePaths(w.Mounts))
}

// findExtras lists the copy's root for what the source lacks. It enters no link or mount, and nothing that is left
// out.
func findExtras(dest fstree.Lister, c plan.Comparison, options Options) ([]plan.Extra, error) {
	root := c.Pairs[c.Root]
	if root.Have.Kind == fstree.Missing {
		return nil, nil
	}
	if root.Have.Kind != fstree.Dir {
		return []plan.Extra{{Entry: root.Have, Protected: c.Dest.Mounts.IsMountPoint(root.Have.Path)}}, nil
	}
	finder := &extrasFinder{Comparison: c, options: options, wanted: make(map[string]fstree.Kind, len(c.Pairs))}
	for i := range c.Pairs {
		finder.wanted[c.Pairs[i].Want.Path] = c.Pairs[i].Want.Kind
	}
	err := fstree.Walk(dest, []string{root.Want.Path}, finder.visit)
	if len(finder.mounts) > 0 {
		slices.Sort(finder.mounts)
		options.Warn(&MountsKeptWarning{Root: c.Placement.RootPath(), Mounts: finder.mounts})
	}
	return finder.extras, err
}

type extrasFinder struct {
	plan.Comparison
	options Options
	wanted  map[string]fstree.Kind

	extras []plan.Extra
	mounts []string
}

// visit takes one level of the destination, and returns the directories to enter.
func (f *extrasFinder) visit(level []fstree.Entry) (next []string, _ error) {
	if slices.ContainsFunc(level, f.isUnwanted) {
		f.useSourceSpelling(level)
	}
	for _, entry := range level {
		if fstree.IsTemp(entry.Path) {
			continue
		}
		want, isDir := f.wanted[entry.Path], entry.Kind == fstree.Dir
		isExtra := want == fstree.Missing || plan.Conflicts(want, entry.Kind)
		isLeftOut := f.options.leavesOut(f.Placement.RelToRoot(entry.Path), entry.Kind)
		isMount := !isLeftOut && f.isMountPoint(entry)
		if isExtra {
			isProtected := isLeftOut || isMount || entry.IsBackup()
			f.extras = append(f.extras, plan.Extra{Entry: entry, Protected: isProtected})
		}
		if isMount && (isExtra || isDir) {
			f.mounts = append(f.mounts, f.Placement.RelToRoot(entry.Path))
		}
		if isDir && !isLeftOut && !isMount && want != fstree.Special {
			next = append(next, entry.Path)
		}
	}
	return next, nil
}

func (f *extrasFinder) isUnwanted(entry fstree.Entry) bool {
	return f.wanted[entry.Path] == fstree.Missing
}

func (f *extrasFinder) isMountPoint(entry fstree.Entry) bool {
	// An overlay reports other devices for its files, so only a directory's counts.
	isOnOtherDevice := entry.Kind == fstree.Dir && entry.ID.Device != f.Pairs[f.Root].Have.ID.Device
	return isOnOtherDevice || f.Dest.Mounts.IsMountPoint(entry.Path)
}

// useSourceSpelling puts the source's names into a level. A file system that ignores case or Unicode form, as on
// macOS or SMB, finds a wanted name but lists it in another spelling, which would pass for an extra.
func (f *extrasFinder) useSourceSpelling(level []fstree.Entry) {
	listedDirs, listed := map[string]bool{}, map[string]bool{}
	for _, entry := range level {
		listedDirs[path.Dir(entry.Path)] = true
		listed[entry.Path] = true
	}
	type fileInDir struct {
		dir string
		id  fstree.FileID
	}
	// Some such file systems make up an inode number for each spelling, so the letters are compared too.
	byID, byLetters := map[fileInDir]string{}, map[string]string{}
	for _, pair := range f.Pairs[f.Root+1:] {
		dir, wanted := f.Pairs[pair.Parent].Want.Path, pair.Want.Path
		if pair.Have.Kind != fstree.Missing && listedDirs[dir] && !listed[wanted] {
			byID[fileInDir{dir, pair.Have.ID}] = wanted
			byLetters[strings.ToLower(wanted)] = wanted
		}
	}
	for i, entry := range level {
		if f.isUnwanted(entry) {
			sameFile := byID[fileInDir{path.Dir(entry.Path), entry.ID}]
			level[i].Path = cmp.Or(sameFile, byLetters[strings.ToLower(entry.Path)], entry.Path)
		}
	}
}
