package transfer

import (
	"errors"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// commitState is how far a copy has got with changing what the destination shows. It decides what a failure means.
//
//	notStarted -> inProgress   a commit begins
//	inProgress -> lastStep     only one rename, or only the removal of the stages, is left
//	lastStep   -> inProgress   that rename is rejected, or a new attempt begins to stage
//	any        -> notStarted   a tree has changed, and the copy starts over before it has changed anything
type commitState uint8

const (
	// notStarted: the destination's files are as they were.
	notStarted commitState = iota
	// inProgress: each file is the old one or the new one, and there is more to do.
	inProgress
	// lastStep: at most one rename is unconfirmed, and only empty stages remain to be removed.
	lastStep
)

// commitRecord is what a copy's commits have done, over all attempts.
type commitRecord struct {
	state    commitState
	changed  bool   // the destination has changed, or may have
	tornFile string // its write in place has begun, and is not known to be complete
	// deletedBefore has what Options.DeleteBefore has removed, or tried to. No later plan holds it.
	deletedBefore []string
	// leftovers are the stages to remove after the renames.
	leftovers []string
	// unfinishedDirs has the new directories that get their final mode, owner or time only at the commit's end.
	unfinishedDirs map[string]fstree.Entry
}

// clearLastStep is called when more changes turn out to be needed.
func (r *commitRecord) clearLastStep() {
	if r.state == lastStep {
		r.state = inProgress
	}
}

// isConfirmedByExit reports whether a failure is only the destination's container that has finished with the copy.
// An init container that waits for a file exits as soon as it appears, and takes the connection with it. Its clean
// exit confirms one rename, but not others that it may have cut short.
func (r *commitRecord) isConfirmedByExit(failure error) bool {
	unreachable, ok := errors.AsType[*UnreachableError](failure)
	return ok && unreachable.destinationExited() && r.state == lastStep
}

// committer puts a verified plan into effect.
type committer struct {
	destDir *destDir
	options Options
	attrs   attrSetter
	record  *commitRecord
	work    *work
}

func (c *copier) committer(w *work) committer {
	return committer{
		destDir: c.destDir, options: c.options, attrs: c.attrSetter(), record: &c.record, work: w,
	}
}

// commit deletes what the source lacks only after all else has arrived.
func (c committer) commit(changes attrChanges) error {
	// The entries of a new directory move with it.
	renames := c.work.items.where(func(it *item) bool { return it.NeedsOwnRename })
	obstacles, deletions := c.work.obstacles, c.work.deletions
	endsWithRenames := len(deletions)+len(changes.afterRenames)+len(c.destDir.stages.unlocked) == 0 &&
		!c.options.Sync

	c.begin(len(renames), changes.afterRenames)
	if err := c.setAttrs(changes.beforeRenames); err != nil {
		return err
	}
	if err := c.delete(obstacles, c.work.lockedExtras); err != nil {
		return err
	}

	if endsWithRenames && len(renames) == 1 {
		c.record.state = lastStep
	}
	if err := c.putInPlace(renames); err != nil {
		return err
	}
	c.record.tornFile = "" // a file that an earlier attempt left incomplete is whole now
	if endsWithRenames {
		c.record.state = lastStep
	}

	if err := c.destDir.Remove(c.record.leftovers); err != nil {
		return err
	}
	// The locked extras are unlocked only once, as a new entry may have taken one's path since.
	var stillLocked []fstree.Entry
	if len(obstacles) == 0 {
		stillLocked = c.work.lockedExtras
	}
	if err := c.delete(deletions, stillLocked); err != nil {
		return err
	}
	return c.finishDirs(changes.afterRenames)
}

func (c committer) begin(renames int, dirChanges []attrChange) {
	c.options.OnProgress(Progress{Phase: Committing})
	c.options.Log.Info("committing", "renames", renames)
	c.record.state = inProgress
	c.record.leftovers = slices.Clone(c.work.stageDirs)
	if c.record.unfinishedDirs == nil {
		c.record.unfinishedDirs = map[string]fstree.Entry{}
	}
	for _, change := range dirChanges {
		if change.item.Action == plan.Transfer {
			c.record.unfinishedDirs[change.want.Path] = change.want
		}
	}
}

// setAttrs is for entries that are in place, so a disconnect may hide a change.
func (c committer) setAttrs(changes []attrChange) error {
	err := c.attrs.apply(changes)
	if fstree.IsDisconnect(err) {
		c.record.changed = true
	}
	return err
}

func (c committer) delete(paths []string, toUnlock []fstree.Entry) error {
	if len(paths) == 0 {
		return nil
	}
	c.record.changed = true
	// If a rejection matters, the removal fails next.
	if err := unlockDirs(c.destDir, toUnlock); err != nil {
		return err
	}
	return c.destDir.Remove(paths)
}

// finishDirs gives each directory its final mode, owner and time. One that was only unlocked gets its old mode back.
func (c committer) finishDirs(changes []attrChange) error {
	hasChange := map[string]bool{}
	for _, change := range changes {
		hasChange[change.want.Path] = true
	}
	onlyUnlocked := slices.DeleteFunc(slices.Clone(c.destDir.stages.unlocked), func(dir fstree.Entry) bool {
		return hasChange[dir.Path]
	})
	if err := relockDirs(c.destDir, onlyUnlocked); err != nil {
		return err
	}
	return c.setAttrs(changes)
}
