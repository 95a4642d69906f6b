package transfer

import (
	"fmt"
	"path"
)

// step is one entry as it shall be at the destination. Its path is relative to the plan's base.
type step struct {
	entry
	source string // its path in the manifest
	old    entry  // what is there now
	staged string // where it waits for the commit; "" for a directory that exists already
	moves  bool   // by a rename of its own, and not as part of a new directory
	linked bool   // the way to it leads through a link at the destination
}

// stagedBeside reports whether the step is its own stage, in the directory where it shall be.
func (s *step) stagedBeside() bool { return path.Dir(s.staged) == path.Dir(s.path) }

// stagedAway reports whether the step waits in a temporary directory, and so must be written in place.
func (s *step) stagedAway() bool { return path.IsAbs(s.staged) }

// plan is a plain value, which check mode and the real run share. Parents come before their children.
type plan struct {
	base       string
	baseExists bool
	steps      []*step
	stages     []string // everything to remove if the copy fails
	holders    []string // what the commit leaves of the stages, to remove after it
}

// occupant is what a name at the destination holds. For a link where a directory shall be, it describes
// the link's target.
type occupant struct {
	entry
	linked bool
}

// policy returns the mode and owner that a copy of source gets in place of old.
type policy func(source, old entry) (uint32, owner)

// decide plans a copy that merges and overwrites, and never replaces a directory or puts one in a file's place.
func decide(source manifest, at placement, have map[string]occupant, attributes policy) (*plan, error) {
	p := &plan{base: at.base}
	parents := map[string]*step{".": {}}
	for _, e := range source {
		s := &step{entry: e, source: e.path}
		if s.path = path.Join(at.name, e.path); s.path == "." {
			// The base keeps its own mode and owner. If it is read-only like the source's root, an earlier
			// copy has made it so, and it must be unlocked like any directory within.
			if s.old = have["."].entry; isLocked(s) && s.old.mode == e.mode {
				s.owner = nobody
				p.steps = append(p.steps, s)
			}
			continue
		}
		parent := parents[path.Dir(s.path)]
		s.old, s.linked = have[s.path].entry, parent.linked || have[s.path].linked
		if s.old.kind == special || (s.old.kind != missing && (s.old.kind == directory) != (s.kind == directory)) {
			return nil, fmt.Errorf("%s is %v, and the source has %v there; remove it first", path.Join(at.base, s.path), s.old.kind, s.kind)
		}
		s.mode, s.owner = attributes(e, s.old)
		s.moves = s.old.kind != directory && (parent.kind == missing || parent.old.kind == directory)
		if s.kind == directory {
			parents[s.path] = s
		}
		p.steps = append(p.steps, s)
	}
	return p, nil
}

// stage gives each step its place to wait. A stage lies in the very directory that its entries move into,
// so that no rename crosses a mount or quota boundary, where mv would silently copy, and so that new files
// inherit that directory's group and default ACL.
// Each has a name of its own, because two directories can be one through a link.
func (p *plan) stage(newName func() string) {
	arrivals := map[string]int{}
	for _, s := range p.where(func(s *step) bool { return s.moves }) {
		arrivals[path.Dir(s.path)]++
	}
	waitsIn := map[string]string{} // by directory
	for _, s := range p.where(func(s *step) bool { return s.old.kind != directory }) {
		dir := path.Dir(s.path)
		// A lone entry is its own stage, so that nothing is left if its arrival ends the container. mv would
		// follow a link at the target, though, unless it moves into the target's directory.
		if arrivals[dir] == 1 && s.kind != link && s.old.kind != link {
			s.staged = path.Join(dir, newName())
			p.stages = append(p.stages, s.staged)
		} else {
			if waitsIn[dir] == "" {
				waitsIn[dir] = path.Join(dir, newName())
				p.stages, p.holders = append(p.stages, waitsIn[dir]), append(p.holders, waitsIn[dir])
			}
			s.staged = path.Join(waitsIn[dir], path.Base(s.path))
		}
		if s.kind == directory {
			waitsIn[s.path] = s.staged
		}
	}
}

func (p *plan) where(keep func(*step) bool) []*step {
	var steps []*step
	for _, s := range p.steps {
		if keep(s) {
			steps = append(steps, s)
		}
	}
	return steps
}

// arriving lists the steps of one kind that must be staged.
func (p *plan) arriving(k kind) []*step {
	return p.where(func(s *step) bool { return s.kind == k && s.staged != "" })
}

// uploadPolicy keeps modes and owners as tar does, or with noPreserve applies the container's umask.
func uploadPolicy(noPreserve bool, umask uint32) policy {
	return func(source, old entry) (uint32, owner) {
		switch {
		case !noPreserve:
			return source.mode, source.owner
		case old.kind == directory:
			return old.mode, nobody
		default:
			return source.mode & 0o777 &^ umask, inherited(old)
		}
	}
}

// downloadPolicy never takes an owner or a set-ID bit from a container.
func downloadPolicy(noPreserve bool, umask uint32) policy {
	return func(source, old entry) (uint32, owner) {
		switch {
		case !noPreserve:
			return source.mode &^ (setUID | setGID), inherited(old)
		case old.kind == source.kind:
			return old.mode &^ (setUID | setGID), inherited(old)
		case source.kind == directory:
			return 0o777 &^ umask, nobody
		default:
			return 0o666 &^ umask, nobody
		}
	}
}

// inherited is the owner of a replaced file: the new one is a new inode, which would change hands otherwise.
func inherited(old entry) owner {
	if old.kind == file {
		return old.owner
	}
	return nobody
}
