package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/progress"
)

// destination is the file system that a copy writes to, on either side. An implementation may put off a
// call that returns nothing but an error, and report its failure from a later one.
type destination interface {
	observer
	// account returns the user who works there, and the umask.
	account() (identity, uint32)
	// lookUp returns a name's number as text, or "".
	lookUp(in database, name string) (string, error)
	// mounts asks for the mount table. Like that of stagesIn, the answer is had from the function returned.
	mounts() func() (*mountTable, error)
	// realPaths returns where links to directories lead, or "" for one of which that is not known.
	realPaths(links []string) (map[string]string, error)
	// stagesIn asks for the stages, of any task, that lie directly in the directories. The answer can come with that
	// of another call, so it is had from the function returned.
	stagesIn(dirs []string) func() ([]entry, error)
	tempDirs() []string
	// claim says what to undo if the copy fails: the stages to remove, and the modes to put back.
	claim(stages []string, modes map[uint32][]string)
	symlink(target, path string) error
	overwrite(s *step) error

	// The rest try all that they are given, and report a failure as a *declinedError.

	// mkdir may be put off, and fail for good, unless try is set.
	mkdir(paths []string, try bool) error
	// open finds out whether files can be written, and creates those that are missing.
	open(paths []string) error
	chmod(paths map[uint32][]string) error
	chown(paths map[owner][]string) error
	// move renames each step from its stage to its path. Without replace, it declines a path that exists.
	move(steps []*step, replace bool) error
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

// tolerate tells a file system's no from a failure.
func tolerate(err error) (*declinedError, error) {
	if declined, ok := errors.AsType[*declinedError](err); ok {
		return declined, nil
	}
	return nil, err
}

// delivery carries out a plan: stage, prove, commit. After a cut it is given the next attempt's plan.
type delivery struct {
	dest destination
	// carry writes files to their staged paths, and sets their sizes to what it moved.
	carry  func(files []*step, arrived *odometer) error
	policy policy
	log    hclog.Logger
	meter  *progress.Meter
	warn   func(string)

	source    source
	plan      *plan
	staging   staging
	inBase    func() ([]entry, error) // the stages that the attempt found there
	leftovers []string                // what the commit leaves of the stages, to remove after it
	unlocked  []entry                 // directories, with the modes to put back
	spoiled   map[string]bool         // by source: what is staged of it is of no use

	mostStaged int64
	changed    bool   // or may have
	ordered    bool   // a plan was proved, and its commit has begun
	lastOrder  bool   // nothing that matters follows what was ordered
	torn       string // a file whose write in place was begun, but is not known to be complete
}

// stage brings everything to the destination and proves it, but touches nothing that is there. It returns the
// changes of mode and owner that are left for the commit.
func (d *delivery) stage(ctx context.Context) (existing, late []outfit, _ error) {
	d.meter.Say("preparing the destination")
	if err := d.prepare(); err != nil {
		return nil, nil, err
	}
	arriving := d.plan.arriving(file)
	files, arrived := pick.Where(arriving, func(s *step) bool { return !s.whole }), newOdometer(arriving)
	if len(files) > 0 {
		d.meter.Track(arrived.status)
		if err := d.carry(files, arrived); err != nil {
			return nil, nil, d.orReplacedDirectory(err)
		}
	}
	took := progress.Since(arrived.began)
	d.meter.Say("checking what has arrived")
	if err := d.dropVanished(); err != nil {
		return nil, nil, err
	}
	// Links come last, so that nothing can be written through one.
	for _, s := range d.plan.arriving(link) {
		if err := d.dest.symlink(s.target, s.staged); err != nil {
			return nil, nil, err
		}
	}
	moved := d.dest.moved()
	staged, err := d.prove(ctx, arrived)
	if err != nil {
		return nil, nil, d.orReplacedDirectory(err)
	}
	if err := d.confirmSource(ctx); err != nil {
		return nil, nil, err
	}
	if err := d.confirmDestination(moved); err != nil {
		return nil, nil, err
	}
	if len(files) > 0 { // only now, as carry may have put some off
		d.log.Info("carried", "files", len(files), "bytes", arrived.moved.Load(), "duration", took)
	}
	early, existing, late := d.outfits(staged)
	return existing, late, d.dress(early)
}

func (d *delivery) claim() { d.dest.claim(d.staging.all(), byMode(d.unlocked, 0)) }

func (d *delivery) prepare() error {
	earlier := d.staging.all()
	d.leftovers, d.lastOrder = d.staging.assign(d.plan), false
	// What an earlier attempt has unlocked may still hold its stages, even if this plan puts nothing there.
	unlocked := map[string]entry{}
	for _, dir := range slices.Concat(d.unlocked, d.plan.locked) {
		unlocked[dir.path] = dir
	}
	d.unlocked = slices.SortedFunc(maps.Values(unlocked), func(a, b entry) int { return cmp.Compare(a.path, b.path) })
	d.claim()
	if _, err := tolerate(d.dest.chmod(byMode(d.unlocked, ownerAll))); err != nil { // if a no matters, staging fails next
		return err
	}
	var present map[string]bool
	var err error
	if len(earlier) > 0 {
		present, err = d.takeStock(earlier)
	} else {
		err = d.removeStale()
	}
	if err != nil {
		return err
	}
	if err := d.trySpellings(); err != nil {
		return err
	}
	return d.makeStages(present)
}

// dropVanished lets a tree arrive without the files that went away after they were listed.
func (d *delivery) dropVanished() error {
	isVanished := func(s *step) bool { return s.vanished }
	vanished := pick.Where(d.plan.steps, isVanished)
	switch {
	case len(vanished) == 0:
		return nil
	case d.plan.root.vanished:
		return changedError{d.plan.root.source}
	}
	d.warn(fmt.Sprintf("skipped files that vanished from the source during the copy: %s", some(pick.Each(vanished, sourceOf))))
	d.plan.steps, d.plan.lostFiles = slices.DeleteFunc(d.plan.steps, isVanished), true
	return d.dest.remove(pick.Each(vanished, stagedPath))
}

func sourceOf(s *step) string { return s.source }
