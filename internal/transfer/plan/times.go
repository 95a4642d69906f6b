package plan

import (
	"slices"
	"time"

	"ferry.kube/internal/fstree"
)

// timeFor returns the modification time that a step's entry shall have, or zero for any. The base takes the time of
// the source's root, as in rsync, although it keeps its mode and owner.
func (b *builder) timeFor(step Step, index int) time.Time {
	source := b.Pairs[index].Want
	stays := step.Action != Transfer
	hasTime := source.Kind == fstree.File || source.Kind == fstree.Dir
	if !b.options.PreserveTimes || !hasTime || (stays && b.options.IgnoreExisting && !b.isUnfinished(step)) {
		return time.Time{}
	}
	if !stays || b.maySetTime(step.Have) {
		return source.ModTime
	}
	// The base is often the root of a volume, which is not the user's.
	if index > 0 && TimeDiffers(source, step.Have) {
		b.plan.unchangeableTimes = append(b.plan.unchangeableTimes, source.Path)
	}
	return time.Time{}
}

func (b *builder) maySetTime(have fstree.Entry) bool {
	return b.Dest.User.MayChmod(have) && b.Dest.Mounts.ReadOnlyMount(have.Path) == ""
}

// hasDirTime reports whether a step is for a directory whose time must be set again if the plan changes its entries.
func hasDirTime(step Step) bool { return step.Want.Kind == fstree.Dir && !step.Want.ModTime.IsZero() }

// restoreDirTimes decides on the steps that were listed only for hasDirTime.
func (b *builder) restoreDirTimes() {
	for i, step := range b.plan.steps {
		if step.Action == Keep && b.dirUses[step.Want.Path] != unchanged {
			b.plan.steps[i].Action = SetAttrs
		}
	}
	b.plan.steps = slices.DeleteFunc(b.plan.steps, func(step Step) bool { return step.Action == Keep })
}
