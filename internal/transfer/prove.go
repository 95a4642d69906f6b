package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"ferry.kube/internal/filestamp"
	"ferry.kube/internal/pick"
)

// changedError names sources that are not like what was read of them. The next attempt lists them anew.
type changedError []string

func (e changedError) Error() string {
	return fmt.Sprintf("each try found the copy of %s unlike its source, which changes while it is read or misreports its size; "+
		"stop what writes it, copy a snapshot, or exclude it", some(e))
}

// mostReads is how often a file that changes is read. A small one costs little, and gets more chances.
func mostReads(s *step) int {
	if s.size > smallFile {
		return 3
	}
	return 10
}

// prove shows that each staged file is one whole version of its source, and reads those again that are not. A later
// round has only the files that change, so it is short whatever the size of the tree. It returns the destination's
// own account of the stages.
func (d *delivery) prove(ctx context.Context, arrived *odometer) (map[string]entry, error) {
	files := d.plan.arriving(file)
	needsProof := func(s *step) bool { return !s.vanished && (s.suspect || d.policy.Verify == "checksum") }
	for reads := 1; ; reads++ {
		staged, err := d.listStages()
		if err != nil {
			return nil, err
		}
		files, err = d.findChanged(ctx, pick.Where(files, needsProof), reads > 1)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return staged, d.dropVanished()
		}
		if slices.ContainsFunc(files, func(s *step) bool { return reads >= mostReads(s) }) {
			return nil, errors.New(changedError(pick.Each(files, sourceOf)).Error()) // another attempt would fare no better
		}
		if err := d.readAgain(files, staged, arrived); err != nil {
			return nil, err
		}
	}
}

// listStages compares the destination's listing of the stages with the plan.
func (d *delivery) listStages() (map[string]entry, error) {
	listing, err := d.dest.list(d.staging.all())
	if err != nil {
		return nil, err
	}
	staged := make(map[string]entry, len(listing))
	for _, e := range listing {
		staged[e.path] = e
	}
	for _, s := range d.plan.steps {
		if got := staged[s.staged]; s.arrives && (got.kind != s.kind || got.size != s.size) {
			return nil, fmt.Errorf("%s did not fully arrive: it is %v of %d bytes, not %v of %d",
				d.plan.display(s.path), got.kind, got.size, s.kind, s.size)
		}
	}
	return staged, nil
}

// readAgain fetches only the rest of a large file that has grown.
func (d *delivery) readAgain(files []*step, staged map[string]entry, arrived *odometer) error {
	d.log.Info("reading files again that have changed", "files", len(files))
	var unfit []string
	for _, s := range files {
		s.kept, s.whole, s.suspect = 0, false, false
		if have := staged[s.staged]; s.grew && have.size > smallFile && have.mode&ownerWrite != 0 {
			s.kept, s.suspect = have.size, true
		} else {
			unfit = append(unfit, s.staged)
		}
	}
	if err := d.dest.remove(unfit); err != nil {
		return err
	}
	if err := d.carry(files, arrived); err != nil {
		return err
	}
	return d.dropVanished()
}

// findChanged returns the files to read again, each with the size and stamp that its source has now. It marks those
// whose source has gone.
func (d *delivery) findChanged(ctx context.Context, files []*step, wereReadAgain bool) (changed []*step, _ error) {
	histories, err := d.watch(ctx, files)
	if err != nil {
		return nil, err
	}
	files = pick.Where(files, func(s *step) bool { return !s.vanished })
	// One that is touched all the time cannot be told from one that is emptied again as soon as it is written.
	matches, err := d.verify(pick.Where(files, func(s *step) bool { return !histories[s].Rewritten() }), histories)
	if err != nil {
		return nil, err
	}
	for _, s := range files {
		// A file that was caught just after its truncation has grown too, but only once.
		if matches[s] == matchesWhole || (matches[s] == matchesBeginning && s.grew) {
			continue
		}
		s.grew = matches[s] == matchesBeginning
		if h, watched := histories[s]; watched {
			s.replaced = s.replaced || (wereReadAgain && (h.Replaced || h.Last.Inode != s.before.Inode))
			s.before, s.size = h.Last, h.Last.Size
		}
		changed = append(changed, s)
	}
	return changed, nil
}

// watch follows the sources of the suspect files for a moment.
func (d *delivery) watch(ctx context.Context, files []*step) (map[*step]filestamp.History, error) {
	suspects := pick.Where(files, func(s *step) bool { return s.suspect })
	list, err := d.policy.stampRules.Watch(ctx, func() ([]filestamp.Stamp, time.Time, error) {
		return d.source.stamps(pick.Each(suspects, sourceOf))
	})
	if err != nil {
		return nil, err
	}
	histories := map[*step]filestamp.History{}
	for i, s := range suspects {
		histories[s], s.vanished = list[i], list[i].Last == filestamp.Stamp{}
	}
	return histories, nil
}
