package transfer

import (
	"fmt"
	"path"
	"slices"
)

// observer looks at a destination. Relative paths start at the directory last entered.
type observer interface {
	// stat returns an entry for each path, of kind missing if it cannot be seen.
	stat(paths []string, follow bool) ([]entry, error)
	enter(dir string, create bool) error
}

// survey observes what the copy would touch, and no more of the destination, and plans. It writes nothing,
// and leaves dest in the plan's base if that exists.
func survey(dest observer, source manifest, from origin, to userPath, attributes policy, warn func(string)) (*plan, error) {
	line, err := dest.stat(lineage(to.path), true)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(line[1:], func(e entry) bool { return e.kind != missing && e.kind != directory }); i >= 0 {
		return nil, fmt.Errorf("cannot create %s, because %s is not a directory", to.path, line[i+1].path)
	}
	at, err := place(from, to, line[0].kind)
	if err != nil {
		return nil, err
	}
	baseExists := slices.ContainsFunc(line, func(e entry) bool { return e.path == at.base && e.kind == directory })
	var have map[string]occupant
	if baseExists {
		if err := dest.enter(at.base, false); err != nil {
			return nil, err
		}
		if have, err = occupants(dest, source, at.name); err != nil {
			return nil, err
		}
	}
	if from.isDirectory && !from.contentsOnly && line[0].kind == directory {
		if err := warnOfNesting(dest, source, at, warn); err != nil {
			return nil, err
		}
	}
	p, err := decide(source, at, have, attributes)
	if err != nil {
		return nil, err
	}
	p.baseExists = baseExists
	return p, nil
}

func occupants(dest observer, source manifest, root string) (map[string]occupant, error) {
	have := map[string]occupant{}
	// The root goes first: if it is new, so is everything in it.
	for _, part := range []manifest{source[:1], source[1:]} {
		paths := make([]string, len(part))
		for i, e := range part {
			paths[i] = path.Join(root, e.path)
		}
		found, err := dest.stat(paths, false)
		if err != nil {
			return nil, err
		}
		var links []string
		for i, e := range found {
			have[e.path] = occupant{entry: e}
			if e.kind == link && part[i].kind == directory {
				links = append(links, e.path)
			}
		}
		if found, err = dest.stat(links, true); err != nil {
			return nil, err
		}
		for _, e := range found {
			if e.kind == directory {
				have[e.path] = occupant{entry: e, linked: true}
			}
		}
		if have[path.Join(root, ".")].kind != directory {
			break
		}
	}
	return have, nil
}

// warnOfNesting spots the second run of a task whose first run created the destination.
func warnOfNesting(dest observer, source manifest, at placement, warn func(string)) error {
	const sample = 32
	var names []string
	for _, e := range source[1:] {
		if path.Dir(e.path) == "." && e.path != at.name && len(names) < sample {
			names = append(names, e.path)
		}
	}
	found, err := dest.stat(names, false)
	if present := slices.DeleteFunc(found, func(e entry) bool { return e.kind == missing }); 2*len(present) > len(names) {
		warn(fmt.Sprintf("%s looks like an earlier copy of the source, but this copy lands inside it, in %s; "+
			"to update it in place, end the source with a trailing slash or set contents_only", at.base, path.Join(at.base, at.name)))
	}
	return err
}
