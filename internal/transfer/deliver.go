package transfer

import (
	"crypto/rand"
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
	// claim says what to undo if the copy fails: the stages to remove, and the modes to put back.
	claim(stages []string, modes map[uint32][]string)
	// open creates a file, or leaves it as it is. If it cannot be written, that is a *declinedError.
	open(path string) error
	tempDirs() []string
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
	// fixed says that a name cannot be replaced: it is a mount point, or we may not write there.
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

	staged    map[string]entry // what the stages were seen to hold
	changed   bool
	renames   int  // ordered so far
	declined  bool // a rename was
	committed bool // everything was confirmed to be in place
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
	if err := d.prove(); err != nil {
		return err
	}
	early, late := d.outfits()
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
	d.plan.stage(func() string { return stagePrefix + rand.Text() })
	if !d.plan.baseExists {
		if err := d.dest.enter(d.plan.base, true); err != nil {
			return err
		}
		d.changed = true
	}
	d.dest.claim(d.plan.stages, d.plan.locked(0))
	if _, err := tolerate(d.dest.chmod(d.plan.locked(ownerAll))); err != nil { // if a no matters, staging fails next
		return err
	}
	if steps := d.plan.steps; len(steps) == 1 && steps[0].kind == file && steps[0].old.kind == file {
		return d.findRoom(steps[0])
	}
	dirs := slices.Clone(d.plan.holders)
	for _, s := range d.plan.arriving(directory) {
		dirs = append(dirs, s.staged)
	}
	return d.dest.mkdir(dirs)
}

// findRoom moves a file's stage to a temporary directory if the file can be written but its directory cannot.
func (d *delivery) findRoom(s *step) error {
	declined, err := tolerate(d.dest.open(s.staged))
	if declined == nil {
		return err
	}
	if declined.fixed && d.dest.open(s.path) == nil {
		for _, dir := range d.dest.tempDirs() {
			s.staged = path.Join(dir, path.Base(s.staged))
			d.plan.stages = []string{s.staged}
			d.dest.claim(d.plan.stages, nil)
			if d.dest.open(s.staged) == nil {
				return nil
			}
		}
	}
	return declined
}

// prove compares the destination's own account of the stages with the plan.
func (d *delivery) prove() error {
	listing, err := d.dest.list(d.plan.stages)
	if err != nil {
		return err
	}
	d.staged = make(map[string]entry, len(listing))
	for _, e := range listing {
		d.staged[e.path] = e
	}
	for _, s := range d.plan.steps {
		if got := d.staged[s.staged]; s.staged != "" && (got.kind != s.kind || got.size != s.size) {
			return fmt.Errorf("%s did not fully arrive: it is %v of %d bytes, not %v of %d; nothing was replaced",
				d.display(s), got.kind, got.size, s.kind, s.size)
		}
	}
	return nil
}

func (d *delivery) display(s *step) string { return path.Join(d.plan.base, s.path) }
