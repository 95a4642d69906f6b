package transfer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

// extra is a name at the destination that the source lacks, or a directory in the way of something else.
type extra struct {
	entry
	spared bool // excluded, or mounted
}

// findExtras lists the copy's root, but enters no link, mount or excluded directory. It returns the mounts
// that it has met.
func (o *observation) findExtras(dest observer, r rules) (mounted []string, err error) {
	root := o.pairs[o.root]
	if root.old.kind != directory {
		if root.old.kind != missing {
			o.extras = []extra{{root.old, o.mounts.has(root.old.path)}}
		}
		return nil, nil
	}
	wanted := make(map[string]kind, len(o.pairs))
	for _, p := range o.pairs {
		wanted[p.want.path] = p.want.kind
	}
	err = walk(dest, []string{root.want.path}, func(level []entry) (next []string, _ error) {
		if slices.ContainsFunc(level, func(e entry) bool { return wanted[e.path] == missing }) {
			o.respell(level, wanted)
		}
		for _, e := range pick.Where(level, func(e entry) bool { return !scratch.In(e.path) }) {
			excluded := r.excludes(o.inRoot(e.path), e.kind)
			// An overlay reports other devices for its files, so only a directory's counts.
			isMount := !excluded && (o.mounts.has(e.path) || e.kind == directory && e.id.device != root.old.id.device)
			want := wanted[e.path]
			isExtra := want == missing || displaces(want, e.kind)
			if isExtra {
				o.extras = append(o.extras, extra{e, excluded || isMount})
			}
			if isMount && (isExtra || e.kind == directory) {
				mounted = append(mounted, o.inRoot(e.path))
			}
			if e.kind == directory && !excluded && !isMount && want != special {
				next = append(next, e.path)
			}
		}
		return next, nil
	})
	slices.Sort(mounted)
	return mounted, err
}

// respell puts the source's names into a listing. A file system that ignores case or Unicode form, as on
// macOS or SMB, finds a wanted name but lists it in another spelling, which would pass for an extra.
func (o *observation) respell(level []entry, wanted map[string]kind) {
	entered, listed := map[string]bool{}, map[string]bool{}
	for _, e := range level {
		entered[path.Dir(e.path)], listed[e.path] = true, true
	}
	// Some such file systems make up an inode number for each spelling.
	type place struct {
		dir string
		id  fileID
	}
	byID, byLetters := map[place]string{}, map[string]string{}
	for _, p := range o.pairs[o.root+1:] {
		if dir := o.pairs[p.parent].want.path; p.old.kind != missing && entered[dir] && !listed[p.want.path] {
			byID[place{dir, p.old.id}], byLetters[strings.ToLower(p.want.path)] = p.want.path, p.want.path
		}
	}
	for i, e := range level {
		if wanted[e.path] == missing {
			level[i].path = cmp.Or(byID[place{path.Dir(e.path), e.id}], byLetters[strings.ToLower(e.path)], e.path)
		}
	}
}

// displaces reports whether a rename cannot put the one kind in the other's place.
func displaces(want, old kind) bool {
	return want != special && old != missing && (old == special || (old == directory) != (want == directory))
}

// doomed returns the extras that hold nothing spared, parents first.
func doomed(extras []extra) []entry {
	stays := map[string]bool{}
	var gone []entry
	for _, e := range slices.Backward(extras) {
		if e.spared || stays[e.path] {
			stays[path.Dir(e.path)] = true
		} else {
			gone = append(gone, e.entry)
		}
	}
	slices.SortFunc(gone, func(a, b entry) int { return cmp.Compare(a.path, b.path) })
	return gone
}
