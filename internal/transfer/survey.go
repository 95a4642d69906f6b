package transfer

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ferry.kube/internal/pick"
)

// pair is a name that the destination shall have, and what it holds now. Paths are relative to the base.
// For a link that is followed to a directory, old describes the directory.
type pair struct {
	want, old entry
	source    string // by what path to read it; "" for a directory on the way to the copy
	digest    string // the source's, if it was needed
	parent    int
	linked    bool // the way to it leads through a link at the destination
	followed  bool // it is that link
	same      bool // in content or target
}

// observation is all that the planner knows of both sides.
type observation struct {
	placement
	pairs  []pair // the base first, and parents before their children
	root   int    // the pair of the source's root
	extras []extra
	mounts *mountTable
	// lookalikes are the names of which it is not known whether the destination tells them apart.
	lookalikes []lookalikes
	// unfinished has the new directories of an attempt that was cut, as they were to be once they are filled.
	unfinished map[string]entry
}

// pairUp lays a source out at its place.
func pairUp(from source, at placement) *observation {
	o := &observation{placement: at, pairs: make([]pair, 0, len(from.manifest)+1)}
	dirs := map[string]int{}
	add := func(e entry, source string) {
		o.pairs = append(o.pairs, pair{want: e, source: source, parent: dirs[path.Dir(e.path)]})
		if e.kind == directory {
			dirs[e.path] = len(o.pairs) - 1
		}
	}
	for _, dir := range slices.Backward(lineage(cmp.Or(at.name, "."))[1:]) {
		add(entry{path: dir, kind: directory}, "")
	}
	o.root = len(o.pairs)
	for _, e := range from.manifest {
		source := from.pathTo(e)
		e.path = beneath(cmp.Or(at.name, "."), e.path)
		add(e, source)
	}
	return o
}

// observe looks at what the copy would touch, and without delete at no more of the destination.
func (o *observation) observe(dest observer, deleting bool) error {
	pending := make([]int, len(o.pairs))
	for i := range pending {
		pending[i] = i
	}
	// If the root is new, so is everything in it. To ask first costs a round trip, which only a large tree repays.
	if len(pending) > batchSize {
		if err := o.look(dest, pending[:o.root+1], deleting); err != nil || o.pairs[o.root].old.kind != directory {
			return err
		}
		pending = pending[o.root+1:]
	}
	return o.look(dest, pending, deleting)
}

// look fills in what is there. A link in a directory's place is followed, unless delete will replace it, and
// then what lies beneath it is looked at anew.
func (o *observation) look(dest observer, pending []int, deleting bool) error {
	pathAt := func(i int) string { return o.pairs[i].want.path }
	for len(pending) > 0 {
		found, err := dest.stat(pick.Each(pending, pathAt), false)
		if err != nil {
			return err
		}
		var links, later []int
		putOff := map[int]bool{}
		for n, i := range pending {
			p, parent := &o.pairs[i], &o.pairs[o.pairs[i].parent]
			switch {
			case putOff[p.parent]:
				later, putOff[i] = append(later, i), true
			case i > 0 && parent.old.kind != directory:
				p.linked = parent.linked
			case found[n].kind == link && p.want.kind == directory && (!deleting || i < o.root):
				p.old, links, putOff[i] = found[n], append(links, i), true
			default:
				p.old, p.linked = found[n], parent.linked
			}
		}
		if found, err = dest.stat(pick.Each(links, pathAt), true); err != nil {
			return err
		}
		for n, i := range links {
			if found[n].kind == directory {
				o.pairs[i].old, o.pairs[i].linked, o.pairs[i].followed = found[n], true, true
			}
		}
		pending = later
	}
	return nil
}

// observeMounts follows observe, as a link can lead onto another mount.
func (o *observation) observeMounts(dest destination, mounts func() (*mountTable, error)) (err error) {
	o.mounts, err = mounts()
	if err != nil {
		return err
	}
	var links []string
	for _, p := range o.pairs {
		if p.followed {
			links = append(links, p.want.path)
		}
	}
	o.mounts.links, err = dest.realPaths(links)
	return err
}

// warnOfNesting spots the second run of a task whose first run created the destination.
func warnOfNesting(dest observer, from manifest, at placement, warn func(string)) error {
	const sample = 32
	var names []string
	for _, e := range from[1:] {
		if len(names) < sample && path.Dir(e.path) == "." && e.path != at.name {
			names = append(names, e.path)
		}
	}
	found, err := dest.stat(names, false)
	if err == nil && 2*(len(found)-len(pathsOf(missing, found))) > len(names) {
		warn(fmt.Sprintf("%s looks like an earlier copy of the source, but this copy lands inside it, in %s; "+
			"to update it in place, end the source with a trailing slash or set contents_only", at.base, beneath(at.base, at.name)))
	}
	return err
}
