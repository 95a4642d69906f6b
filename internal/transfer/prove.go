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
	files := pick.Where(d.plan.arriving(file), func(s *step) bool { return s.suspect || d.policy.Verify == "checksum" })
	for reads := 1; ; reads++ {
		staged, err := d.listStages()
		if err != nil {
			return nil, err
		}
		files, err = d.findChanged(ctx, pick.Where(files, isPresent))
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			return staged, d.dropVanished()
		}
		if slices.ContainsFunc(files, func(s *step) bool { return reads >= mostReads(s) }) {
			return nil, errors.New(changedError(pick.Each(files, sourceOf)).Error()) // another attempt would fare no better
		}
		if err := d.readAgain(files, arrived); err != nil {
			return nil, err
		}
	}
}

func isPresent(s *step) bool { return !s.vanished }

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

func (d *delivery) readAgain(files []*step, arrived *odometer) error {
	d.log.Info("reading files again that have changed", "files", len(files))
	if err := d.dest.remove(pick.Each(files, stagedPath)); err != nil {
		return err
	}
	for _, s := range files {
		s.kept, s.whole = 0, false
	}
	if err := d.carry(files, arrived); err != nil {
		return err
	}
	return d.dropVanished()
}

// findChanged returns the files to read again, each with the size and stamp that its source has now. It marks those
// whose source has gone.
func (d *delivery) findChanged(ctx context.Context, files []*step) ([]*step, error) {
	suspects := pick.Where(files, func(s *step) bool { return s.suspect })
	stamps, rewritten, err := d.policy.stampRules.Watch(ctx, func() ([]filestamp.Stamp, time.Time, error) {
		return d.source.stamps(pick.Each(suspects, sourceOf))
	})
	if err != nil {
		return nil, err
	}
	changed := map[*step]bool{}
	for i, s := range suspects {
		s.vanished = stamps[i] == filestamp.Stamp{}
		changed[s] = rewritten[i]
	}
	files = pick.Where(files, isPresent)
	unlike, err := d.verify(pick.Where(files, func(s *step) bool { return !changed[s] }))
	if err != nil {
		return nil, err
	}
	for _, s := range unlike {
		changed[s] = true
	}
	for i, s := range suspects {
		if changed[s] {
			s.before, s.size = stamps[i], stamps[i].Size
		}
	}
	return pick.Where(files, func(s *step) bool { return changed[s] }), nil
}

// verify returns the files whose checksums differ. A source that has only grown, as a log does, passes.
func (d *delivery) verify(files []*step) (unlike []*step, _ error) {
	sources, copies := map[string]string{}, map[string]string{}
	atSource := func(path, digest string) { sources[path] = digest }
	differs := func(s *step) bool { return copies[s.staged] == "" || copies[s.staged] != sources[s.source] }
	err := digestBoth(d.source, d.dest,
		pick.Each(files, func(s *step) extent { return extent{path: s.source, size: s.size} }),
		pick.Each(files, func(s *step) extent { return extent{path: s.staged, size: s.size} }),
		atSource, func(path, digest string) { copies[path] = digest })
	if err != nil {
		return nil, err
	}
	// What an earlier attempt has left of a file that misreports its size may be no more than its beginning. So may
	// a file that was read shorter than it had been.
	mayHaveGrown := pick.Where(files, func(s *step) bool { return differs(s) && (!s.whole || !s.mayMisreport()) && s.size >= s.before.Size })
	prefixes := pick.Each(mayHaveGrown, func(s *step) extent { return extent{path: s.source, size: s.size, prefix: true} })
	if err := d.source.digests(prefixes, atSource); err != nil {
		return nil, err
	}
	for _, s := range files {
		s.digest = copies[s.staged]
	}
	return pick.Where(files, differs), nil
}
