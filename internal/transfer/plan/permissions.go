package plan

import "ferry.kube/internal/fstree"

// canReplace reports whether the user can rename another file over an existing one.
func (b *builder) canReplace(index int) bool {
	pair, user := &b.Pairs[index], b.Dest.User
	dir := b.Pairs[pair.Parent].Have
	if dir.Mode&fstree.Sticky != 0 && !user.MayChmod(pair.Have) && !user.MayChmod(dir) {
		return false
	}
	if b.Dest.Mounts.IsMountPoint(pair.Have.Path) {
		return false
	}
	return user.MayWrite(dir) || b.mayUnlock(pair.Parent)
}

// mayUnlock reports whether a directory is one of the copy's own, whose mode the user may change for a time.
func (b *builder) mayUnlock(index int) bool {
	have := b.Pairs[index].Have
	if index < b.Root || !b.Dest.User.MayChmod(have) {
		return false
	}
	if index > 0 {
		return true
	}
	// If the base is read-only like the source's root, an earlier copy has made it so.
	return have.Mode == b.Pairs[index].Want.Mode || have.Mode == b.modeFor(index, false, false)
}

// isLocked reports whether an entry is a directory that the plan changes, and whose owner lacks a permission.
func (b *builder) isLocked(entry fstree.Entry) bool {
	lacksPermission := entry.Mode&fstree.OwnerAll != fstree.OwnerAll
	return entry.Kind == fstree.Dir && lacksPermission && b.dirUses[entry.Path] != unchanged
}

func (b *builder) addLockedDirs() {
	user := b.Dest.User
	for i := range b.Pairs {
		have := b.Pairs[i].Have
		if b.Pairs[i].Want.Kind != fstree.Dir || !b.isLocked(have) {
			continue
		}
		// Any other directory of the user's is unlocked only where nothing else would do.
		mustUnlock := b.dirUses[have.Path] == needsWrite && user.MayChmod(have) && !user.MayWrite(have)
		if b.mayUnlock(i) || mustUnlock {
			b.plan.lockedDirs = append(b.plan.lockedDirs, have)
		}
	}
	for _, extra := range b.Extras {
		if !b.isLocked(extra.Entry) || !user.MayChmod(extra.Entry) {
			continue
		}
		if b.toDelete[extra.Path] {
			b.plan.lockedExtras = append(b.plan.lockedExtras, extra.Entry)
		} else {
			b.plan.lockedDirs = append(b.plan.lockedDirs, extra.Entry)
		}
	}
}

// checkMounts finds what the kernel would refuse, so that a dry run fails too.
func (b *builder) checkMounts() error {
	for _, step := range b.plan.steps {
		if mountPoint := b.Dest.Mounts.ReadOnlyMount(step.Want.Path); mountPoint != "" {
			return &ReadOnlyError{
				Path:       b.Placement.FullPath(step.Want.Path),
				MountPoint: mountPoint,
				Replaces:   step.Action == Transfer && step.Have.Kind != fstree.Missing,
			}
		}
	}
	for _, path := range b.plan.deletions {
		if mountPoint := b.Dest.Mounts.ReadOnlyMount(path); mountPoint != "" {
			return &ReadOnlyError{Path: b.Placement.FullPath(path), MountPoint: mountPoint}
		}
	}
	return nil
}

// checkSearchable keeps IgnoreExisting true to its name. What is in a directory that cannot be searched seems
// missing, and would be overwritten once the directory is unlocked.
func (b *builder) checkSearchable() error {
	if !b.options.IgnoreExisting || b.Dest.User.IgnoresModes() {
		return nil
	}
	for _, dir := range b.plan.lockedDirs {
		if dir.Mode&fstree.OwnerSearch == 0 {
			return &UnsearchableError{Dir: b.Placement.FullPath(dir.Path), Mode: dir.Mode}
		}
	}
	return nil
}
