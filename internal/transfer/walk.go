package transfer

import (
	"fmt"

	"ferry.kube/internal/pick"
)

// Both listings are held in memory, and a container could send one without end.
const (
	maxEntries   = 2_000_000
	maxNameBytes = 512 << 20
)

var errTooMany = fmt.Errorf("a tree may have at most %d entries, with %d MiB of paths in all; copy it in parts, or exclude some",
	maxEntries, maxNameBytes>>20)

// observer looks at one side. Relative paths start at the directory last entered, and what vanishes
// meanwhile is left out.
type observer interface {
	contents
	enter(dir string) error
	// moved asks whether the path last entered leads elsewhere now. The answer can come with that of another call,
	// so it is had from the function returned.
	moved() func() (bool, error)
	// stat returns an entry for each path, of kind missing if there is none or it is out of the user's reach. Any
	// other failure is an error.
	stat(paths []string, follow bool) ([]entry, error)
	// children describes what is directly in each directory, and counts that.
	children(dirs []string, count *census) ([]entry, error)
	// list describes roots and everything beneath them.
	list(roots []string) ([]entry, error)
	// readLinks returns the target of each link, or "".
	readLinks(paths []string) ([]string, error)
}

// census holds one listing to the limits while it grows.
type census struct{ entries, nameBytes int }

func (c *census) add(name string) error {
	c.entries++
	if c.nameBytes += len(name); c.entries > maxEntries || c.nameBytes > maxNameBytes {
		return errTooMany
	}
	return nil
}

// walk lists a tree level by level, so that it never enters what visit does not return.
func walk(side observer, dirs []string, visit func(level []entry) (next []string, err error)) error {
	for count := (&census{}); len(dirs) > 0; {
		level, err := side.children(dirs, count)
		if err != nil {
			return err
		}
		if dirs, err = visit(level); err != nil {
			return err
		}
	}
	return nil
}

// listByLevel is observer.list for a side that has no faster way.
func listByLevel(side observer, roots []string) ([]entry, error) {
	listing, err := side.stat(roots, false)
	if err != nil {
		return nil, err
	}
	listing = pick.Where(listing, func(e entry) bool { return e.kind != missing })
	err = walk(side, pathsOf(directory, listing), func(level []entry) ([]string, error) {
		listing = append(listing, level...)
		return pathsOf(directory, level), nil
	})
	return listing, err
}
