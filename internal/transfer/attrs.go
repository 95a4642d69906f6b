package transfer

import (
	"cmp"
	"fmt"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// attrSetter changes modes, owners and times at the destination.
type attrSetter struct {
	destDir *destDir
	options plan.Options
	warn    func(error)
	summary *summary
	record  *commitRecord
}

func (c *copier) attrSetter() attrSetter {
	return attrSetter{
		destDir: c.destDir, options: c.planOptions(), warn: c.options.Warn, summary: &c.summary, record: &c.record,
	}
}

// attrCalls are the calls that make some changes, in their order. Times and modes come before owners, since a root
// that may chown need not be allowed to change what it gave away. A file's set-ID bits come last: chown clears them,
// and under the wrong owner they are a hazard.
type attrCalls struct {
	times      []fstree.Entry
	modes      fstree.Modes
	owners     fstree.Owners
	setIDModes fstree.Modes
}

func callsFor(changes []attrChange) attrCalls {
	calls := attrCalls{modes: fstree.Modes{}, owners: fstree.Owners{}, setIDModes: fstree.Modes{}}
	for _, change := range changes {
		want, path := change.want, change.have.Path
		if plan.TimeDiffers(want, change.have) {
			calls.times = append(calls.times, fstree.Entry{Path: path, ModTime: want.ModTime})
		}
		if want.Kind == fstree.File && want.Mode&fstree.SetIDs != 0 {
			calls.setIDModes[want.Mode] = append(calls.setIDModes[want.Mode], path)
			want.Mode &^= fstree.SetIDs
		}
		if plan.ModeDiffers(want, change.have) {
			calls.modes[want.Mode] = append(calls.modes[want.Mode], path)
		}
		if want.Owner.Changes(change.have.Owner) {
			calls.owners[want.Owner] = append(calls.owners[want.Owner], path)
		}
	}
	return calls
}

// apply fails only for a mode or owner that was asked for. For any other that is rejected, and for a time, it warns.
func (s attrSetter) apply(changes []attrChange) error {
	calls := callsFor(changes)
	// readBack finds a time that was rejected.
	if err := fstree.IgnoreRejection(s.destDir.SetTimes(calls.times)); err != nil {
		return err
	}
	noMode, err := fstree.SplitRejection(s.destDir.Chmod(calls.modes))
	if err != nil {
		return err
	}
	noOwner, err := s.chown(calls.owners)
	if err != nil {
		return err
	}
	if noOwner != nil && !s.options.RequiresMode(fstree.File) {
		clear(calls.setIDModes)
	}
	noSetID, err := fstree.SplitRejection(s.destDir.Chmod(calls.setIDModes))
	if err != nil {
		return err
	}
	noMode = cmp.Or(noMode, noSetID)
	if err := s.readBack(changes, noMode, noOwner); err != nil {
		return err
	}
	if noMode != nil {
		s.warn(fmt.Errorf("not every mode could be set in %s: %w", s.destDir.Base, noMode))
	}
	return nil
}

// chown falls back to the part of the owner that was asked for, which may be permitted where the whole is not.
func (s attrSetter) chown(owners fstree.Owners) (*fstree.RejectedError, error) {
	rejection, err := fstree.SplitRejection(s.destDir.Chown(owners))
	if rejection == nil {
		return nil, err
	}
	if s.options.PreserveOwner {
		s.summary.losesOwner = true
	}
	asked := s.options.Owner
	if asked == fstree.NoOwner {
		return rejection, nil
	}
	var paths []string
	for _, group := range owners {
		paths = append(paths, group...)
	}
	return rejection, fstree.IgnoreRejection(s.destDir.Chown(fstree.Owners{asked: paths}))
}

// readBack checks the changes whose outcome matters, as some file systems ignore chmod and chown without an error.
// Those are what was asked for, times, the entries that were there before, and a root whose mode is reported.
func (s attrSetter) readBack(changes []attrChange, noMode, noOwner *fstree.RejectedError) error {
	var items itemList
	var paths []string
	for _, change := range changes {
		it := change.item
		wasAskedFor := s.options.Owner != fstree.NoOwner || s.options.RequiresMode(it.Want.Kind) ||
			!it.Want.ModTime.IsZero()
		rootModeInDoubt := it == s.summary.root && noMode != nil
		if change.isLast && (wasAskedFor || it.Action != plan.Transfer || rootModeInDoubt) {
			items = append(items, it)
			paths = append(paths, change.have.Path)
		}
	}
	found, err := s.destDir.Stat(paths, false)
	if err != nil {
		return err
	}
	var firstErr error
	for i, it := range items {
		got := found[i]
		hasNewTime := !it.Want.ModTime.IsZero() && !got.ModTime.Equal(it.Have.ModTime)
		if it.Action != plan.Transfer && (got.Mode != it.Have.Mode || got.Owner != it.Have.Owner || hasNewTime) {
			s.record.changed = true
		}
		if plan.TimeDiffers(it.Want, got) {
			s.summary.unchangeableTimes = append(s.summary.unchangeableTimes, it.Want.Path)
		}
		firstErr = cmp.Or(firstErr, s.check(it.Want, got, noMode, noOwner))
		it.Want.Mode = got.Mode
	}
	return firstErr
}

func (s attrSetter) check(want, got fstree.Entry, noMode, noOwner *fstree.RejectedError) error {
	path := s.destDir.FullPath(want.Path)
	switch {
	case got.Kind != want.Kind:
		return fmt.Errorf("%s was removed or replaced during the copy", path)
	case s.options.Owner.Changes(got.Owner):
		return attrNotSet(path, "owner or group "+s.options.Owner.String(), noOwner)
	case s.options.RequiresMode(want.Kind) && got.Mode != want.Mode:
		return attrNotSet(path, fmt.Sprintf("mode %04o", want.Mode), noMode)
	default:
		return nil
	}
}

func attrNotSet(path, attr string, rejection *fstree.RejectedError) error {
	cause := ErrAttrIgnored
	if rejection != nil {
		cause = rejection.Err
	}
	return fmt.Errorf("cannot give %s the %s: %w", path, attr, cause)
}
