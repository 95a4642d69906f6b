package plan

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"ferry.kube/internal/fstree"
)

// entries is a tree by path, with its root at ".". A file's Target stands for its content.
type entries map[string]fstree.Entry

var (
	root, me = fstree.Owner{}, fstree.Owner{UID: 1000, GID: 1000}

	plainUser = fstree.User{Owner: me}
	// preserving is as for an upload.
	preserving = AttrOptions{PreserveOwner: true, PreserveSetID: true}
)

func file(mode uint32, owner fstree.Owner) fstree.Entry {
	return fstree.Entry{Kind: fstree.File, Mode: mode, Owner: owner}
}

func dir(mode uint32, owner fstree.Owner) fstree.Entry {
	return fstree.Entry{Kind: fstree.Dir, Mode: mode, Owner: owner}
}

func edited(file fstree.Entry) fstree.Entry {
	file.Target = "other content"
	return file
}

// sorted has each directory before its entries. The tests' names sort after "." and "/".
func (e entries) sorted() []fstree.Entry {
	var listing []fstree.Entry
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entry := e[name]
		entry.Path = name
		listing = append(listing, entry)
	}
	return listing
}

// compare does for two trees in memory what package scan does. The source's entries go into /base.
func compare(source, dest entries, user fstree.User, options Options) Comparison {
	c := NewComparison(source.sorted(), func(e fstree.Entry) string { return e.Path }, Placement{Base: "/base"})
	c.Dest = fstree.Info{User: user, Umask: 0o022}
	for i := range c.Pairs {
		pair := &c.Pairs[i]
		if i == 0 || c.Pairs[pair.Parent].Have.Kind == fstree.Dir {
			pair.Have = dest[pair.Want.Path]
			pair.Have.Path = pair.Want.Path
		}
		isSame := pair.Want.Kind == pair.Have.Kind && pair.Want.Target == pair.Have.Target
		pair.SameContent = isSame && pair.Want.Kind != fstree.Dir && !options.IgnoreExisting
	}
	for _, entry := range dest.sorted() {
		want := source[entry.Path].Kind
		if options.Delete && (want == fstree.Missing || Conflicts(want, entry.Kind)) {
			c.Extras = append(c.Extras, Extra{Entry: entry, Protected: strings.Contains(entry.Path, "protected")})
		}
	}
	return c
}

// describe gives a plan in the order in which it is carried out.
func describe(p Plan, err error) string {
	if err != nil {
		return err.Error()
	}
	var lines []string
	add := func(verb string, paths []string) {
		for _, path := range paths {
			lines = append(lines, verb+" "+path)
		}
	}
	add("unlock", fstree.Paths(slices.Concat(p.LockedDirs(), p.LockedExtras())))
	add("clear", p.Obstacles())
	for step := range p.Steps() {
		verb := map[Action]string{SetAttrs: "set", Transfer: "send"}[step.Action]
		line := fmt.Sprintf("%s %s %04o %v", verb, step.Want.Path, step.Want.Mode, step.Want.Owner)
		lines = append(lines, strings.TrimSpace(line))
	}
	add("delete", p.Deletions())
	add("keep the mode of", p.UnchangeableModes())
	add("keep the time of", p.UnchangeableTimes())
	if p.LosesOwner() {
		lines = append(lines, "lose an owner")
	}
	return strings.Join(lines, ", ")
}

// applied returns what a plan makes of a destination, when user carries it out.
func applied(p Plan, dest entries, user fstree.User) entries {
	after := maps.Clone(dest)
	for _, removed := range slices.Concat(p.Obstacles(), p.Deletions()) {
		maps.DeleteFunc(after, func(name string, _ fstree.Entry) bool {
			return slices.Contains(fstree.WithParents(name), removed)
		})
	}
	for step := range p.Steps() {
		entry, present := step.Want, step.Have.Owner
		if step.Action == Transfer {
			present = user.Owner
		}
		entry.Owner = entry.Owner.Or(present)
		entry.Path = ""
		after[path.Clean(step.Want.Path)] = entry
	}
	return after
}
