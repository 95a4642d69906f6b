package transfer

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
)

// destination is the file system that a copy writes to, on either side. An implementation may put off a
// call that returns nothing but an error, and report its failure from a later one.
type destination interface {
	observer
	// list describes roots and everything beneath them.
	list(roots []string) ([]entry, error)
	// claim names the stages, so that they are removed if the copy fails.
	claim(stages []string)
	mkdir(paths []string) error
	symlink(target, path string) error
	// chmod, chown and move try all that they are given. They report a failure as a *declinedError.
	chmod(paths map[uint32][]string) error
	chown(paths map[owner][]string) error
	// move renames each step from its stage to its path.
	move(steps []*step) error
	overwrite(s *step) error
	remove(paths []string) error
}

// declinedError is a file system's no to something that the copy can do without, or do another way.
type declinedError struct {
	err error
	// fixed says that a name cannot be replaced: it is a mount point, or its directory forbids that.
	fixed bool
}

func (e *declinedError) Error() string { return e.err.Error() }
func (e *declinedError) Unwrap() error { return e.err }

// delivery carries out a plan: stage, prove, commit.
type delivery struct {
	dest       destination
	plan       *plan
	warn       func(string)
	wantOwners bool // whether an owner that cannot be set is worth a warning

	changed   bool
	renames   int  // ordered so far
	committed bool // every rename was confirmed
}

// run has carry write the files to their staged paths and set their sizes to what it moved.
func (d *delivery) run(carry func(files []*step) error) error {
	if err := d.prepare(); err != nil {
		return err
	}
	if err := carry(d.plan.arriving(file)); err != nil {
		return err
	}
	// Links come last, so that nothing can be written through one.
	for _, s := range d.plan.arriving(link) {
		if err := d.dest.symlink(s.target, s.staged); err != nil {
			return err
		}
	}
	staged, err := d.prove()
	if err != nil {
		return err
	}
	early, late := d.outfits(staged)
	if err := d.dress(early); err != nil {
		return err
	}
	if err := d.commit(d.plan.where(func(s *step) bool { return s.moves })); err != nil {
		return err
	}
	d.committed = true
	if err := d.dest.remove(d.plan.holders); err != nil {
		return err
	}
	return d.dress(late)
}

func (d *delivery) prepare() error {
	d.plan.stage(stagePrefix + rand.Text())
	if !d.plan.baseExists {
		if err := d.dest.enter(d.plan.base, true); err != nil {
			return err
		}
		d.changed = true
	}
	if err := d.unlock(); err != nil {
		return err
	}
	d.dest.claim(d.plan.stages)
	dirs := slices.Clone(d.plan.holders)
	for _, s := range d.plan.arriving(directory) {
		dirs = append(dirs, s.staged)
	}
	return d.dest.mkdir(dirs)
}

// prove compares the destination's own account of the stages with the plan.
func (d *delivery) prove() (map[string]entry, error) {
	listing, err := d.dest.list(d.plan.stages)
	if err != nil {
		return nil, err
	}
	staged := make(map[string]entry, len(listing))
	for _, e := range listing {
		staged[e.path] = e
	}
	for _, s := range d.plan.steps {
		if got := staged[s.staged]; s.staged != "" && (got.kind != s.kind || got.size != s.size) {
			return nil, fmt.Errorf("%s did not fully arrive: it is %v of %d bytes, not %v of %d; nothing was replaced",
				d.display(s), got.kind, got.size, s.kind, s.size)
		}
	}
	return staged, nil
}

// commit renames, and where that is declined finds out why from what is left.
func (d *delivery) commit(steps []*step) error {
	d.changed, d.renames = d.changed || len(steps) > 0, d.renames+len(steps)
	err := d.dest.move(steps)
	declined, ok := errors.AsType[*declinedError](err)
	if !ok {
		return err
	}
	var paths []string
	for _, s := range steps {
		paths = append(paths, s.staged, s.path)
	}
	found, err := d.dest.stat(paths, false)
	if err != nil {
		return err
	}
	merges := map[string]bool{}
	for i, s := range steps {
		left, there := found[2*i].kind, found[2*i+1].kind
		switch {
		case left == missing && there == s.kind:
			continue
		case left == directory && there == directory: // another task has made it in the meantime
			merges[s.path] = true
		case left == file && there == file && declined.fixed:
			if err := d.dest.overwrite(s); err != nil {
				return err
			}
			d.warn(d.display(s) + " cannot be replaced (it may be mounted on its own), so it was written in place, " +
				"which is not atomic, and keeps its mode and owner")
		default:
			return fmt.Errorf("cannot put %s in place: %w", d.display(s), declined.err)
		}
		d.plan.holders = append(d.plan.holders, s.staged)
	}
	return d.commit(d.plan.where(func(s *step) bool { return merges[path.Dir(s.path)] }))
}

func (d *delivery) display(s *step) string { return path.Join(d.plan.base, s.path) }
