package transfer

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

// source is a listed file, link or tree, and the way to its bytes.
type source struct {
	contents
	origin
	manifest manifest
	lone     string // by what path to read a root that is not a directory

	// These are for a directory, to look at it again.
	side    observer
	written string
	paths   []string // of all that it held
}

// pathTo returns by what path a manifest's entry is read.
func (s source) pathTo(e entry) string { return cmp.Or(s.lone, e.path) }

// listSource lists what the user wrote as a source, given the entry of its root. It leaves the side in a
// root that is a directory.
func listSource(side observer, written string, root entry, r rules, warn func(string)) (source, error) {
	at := parsePath(written)
	s := source{contents: side, side: side, written: written, origin: origin{name: path.Base(at.path), isDirectory: root.kind == directory}}
	root.path = "."
	listing := []entry{root}
	var err error
	if s.isDirectory {
		s.contentsOnly = at.directory || r.ContentsOnly
		if err := side.enter(at.path); err != nil {
			return s, err
		}
		if listing, err = listTree(side, root, r); err != nil {
			return s, fmt.Errorf("in %s: %w", at.path, err)
		}
	} else {
		s.lone = at.path
	}
	if s.manifest, err = newManifest(listing, written, warn); err != nil {
		return s, err
	}
	s.paths = pick.Each(s.manifest[1:], pathOf)
	return s, s.readLinks(side)
}

func listTree(side observer, root entry, r rules) ([]entry, error) {
	if len(r.Exclude) == 0 && !r.Follow {
		return side.list([]string{"."})
	}
	listing := []entry{root}
	entered := map[string]fileID{".": root.id}
	unwanted := func(e entry) bool { return r.excludes(e.path, e.kind) || scratch.In(e.path) }
	err := walk(side, []string{"."}, func(level []entry) ([]string, error) {
		if level = slices.DeleteFunc(level, unwanted); r.Follow {
			if err := followLinks(side, level); err != nil {
				return nil, err
			}
			level = slices.DeleteFunc(level, unwanted) // a pattern for directories now matches
			if err := refuseLoops(level, entered); err != nil {
				return nil, err
			}
		}
		listing = append(listing, level...)
		return pathsOf(directory, level), nil
	})
	return listing, err
}

// followLinks puts in each link's place what it points to.
func followLinks(side observer, level []entry) error {
	targets, err := side.stat(pathsOf(link, level), true)
	if err != nil {
		return err
	}
	for i, e := range level {
		if e.kind != link {
			continue
		}
		if level[i], targets = targets[0], targets[1:]; level[i].kind == missing {
			return fmt.Errorf("cannot follow the link %s: it leads nowhere, or into a loop; exclude it, or turn follow off", e.path)
		}
	}
	return nil
}

func refuseLoops(level []entry, entered map[string]fileID) error {
	for _, e := range pick.Where(level, func(e entry) bool { return e.kind == directory }) {
		for _, above := range lineage(e.path)[1:] {
			if id, ok := entered[above]; ok && id == e.id {
				return fmt.Errorf("following links makes a loop: %s is a directory that holds it; exclude it, or turn follow off", e.path)
			}
		}
		entered[e.path] = e.id
	}
	return nil
}

// readLinks fills in the targets, and drops the links that have gone.
func (s *source) readLinks(side observer) error {
	targets, err := side.readLinks(pick.Each(pick.Where(s.manifest, func(e entry) bool { return e.kind == link }), s.pathTo))
	if err != nil {
		return err
	}
	for i, e := range s.manifest {
		if e.kind == link {
			s.manifest[i].target, targets = targets[0], targets[1:]
		}
	}
	isUnread := func(e entry) bool { return e.kind == link && e.target == "" }
	unread, err := side.stat(pick.Each(pick.Where(s.manifest, isUnread), s.pathTo), false)
	if err != nil {
		return err
	}
	s.manifest = slices.DeleteFunc(s.manifest, isUnread)
	if present := pathsOf(link, unread); len(present) > 0 || len(s.manifest) == 0 {
		return fmt.Errorf("the link %s cannot be read", append(present, s.lone)[0])
	}
	return nil
}
