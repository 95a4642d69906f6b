package transfer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// maxNameLength is that of the common file systems, in bytes.
const maxNameLength = 255

// checkBackupNames refuses before anything is sent, and so in a dry run too.
func (c *copier) checkBackupNames(todo plan.Plan) error {
	if c.options.BackupSuffix == "" {
		return nil
	}
	replaced := todo.Obstacles()
	for step := range todo.Steps() {
		if replacesEntry(step) {
			replaced = append(replaced, step.Want.Path)
		}
	}
	for _, name := range replaced {
		if len(path.Base(name)+c.options.BackupSuffix) > maxNameLength {
			cause := fmt.Errorf("the name of %s would get over %d bytes", name, maxNameLength)
			return &BackupError{Dir: c.destDir.Base, Cause: cause}
		}
	}
	return nil
}

// replacesEntry does not hold where the old entry is an obstacle, which the commit deletes first.
func replacesEntry(step plan.Step) bool {
	return step.Action == plan.Transfer && step.Have.Kind != fstree.Missing
}

// backUp copies each file and link that the commit will replace to a name beside it. A backup is staged and renamed
// like any new entry, so it is whole or missing. A hard link would be faster, but would change with a file that is
// written in place, or that a process holds open.
func (c *copier) backUp(w *work, user fstree.User) error {
	if c.options.BackupSuffix == "" {
		return nil
	}
	obstacles, err := c.destDir.Stat(w.obstacles, false)
	if err != nil {
		return err
	}
	backups := c.planBackups(w.items, obstacles)
	if len(backups) == 0 {
		return nil
	}
	c.options.OnProgress(Progress{Phase: BackingUp})
	c.destDir.stages.registerCleanup()
	err = c.makeBackups(backups, user)
	if rejection, _ := fstree.SplitRejection(err); rejection != nil {
		return &BackupError{Dir: c.destDir.Base, Cause: rejection}
	}
	return err
}

// planBackups returns an item for each backup. Its Have is the entry to keep. One that an earlier attempt has made is
// among them, and stays as it is.
func (c *copier) planBackups(items itemList, obstacles []fstree.Entry) itemList {
	obstacleAt := map[string]fstree.Entry{}
	for _, entry := range obstacles {
		obstacleAt[entry.Path] = entry
	}
	var backups itemList
	for _, it := range items {
		old := obstacleAt[it.Want.Path]
		if replacesEntry(it.Step) {
			old = it.Have
		}
		if old.Kind != fstree.File && old.Kind != fstree.Link {
			continue
		}
		backup := newItem(plan.Step{Action: plan.Transfer, Want: old, Have: old})
		backup.Want.Path = it.Want.Path + c.options.BackupSuffix
		if !c.options.PreserveTimes || old.Kind == fstree.Link {
			backup.Want.ModTime = time.Time{}
		}
		backup.stagePath = it.stagePath + c.options.BackupSuffix
		if it.isOwnStage() || it.isStagedElsewhere() {
			ownStages := c.destDir.stages.ownStages
			backup.stagePath = cmp.Or(ownStages[backup.Want.Path], newStagePath(path.Dir(it.Want.Path)))
			ownStages[backup.Want.Path] = backup.stagePath
		}
		backups = append(backups, backup)
	}
	return backups
}

func (c *copier) makeBackups(backups itemList, user fstree.User) error {
	if err := c.destDir.stageBackups(backups); err != nil {
		return err
	}
	if err := c.syncStaged(backups); err != nil {
		return err
	}
	staged, err := c.destDir.Stat(backups.paths((*item).stagedPath), false)
	if err != nil {
		return err
	}
	var changes []attrChange
	for i, it := range backups {
		it.Want = backupAttrs(it.Want, staged[i].Owner, user)
		changes = appendIfNeeded(changes, attrChange{item: it, have: staged[i], want: it.Want})
	}
	setter := c.attrSetter()
	setter.options = plan.Options{Owner: fstree.NoOwner} // The task's mode and owner are for the new files.
	if err := setter.apply(changes); err != nil {
		return err
	}
	return c.commitBackups(backups)
}

func (d *destDir) stageBackups(backups itemList) error {
	var copies []fstree.FileCopy
	for _, it := range backups.where(func(it *item) bool { return it.Transfers(fstree.File) }) {
		copies = append(copies, fstree.FileCopy{From: it.Have.Path, To: it.stagePath})
	}
	if err := d.CopyFiles(copies); err != nil {
		return err
	}

	links := backups.where(func(it *item) bool { return it.Transfers(fstree.Link) })
	targets, err := d.ReadLinks(links.paths(func(it *item) string { return it.Have.Path }))
	if err != nil {
		return err
	}
	for i, it := range links {
		if targets[i] == "" {
			return &DestinationChangedError{Path: d.FullPath(it.Have.Path)}
		}
		it.Want.Target = targets[i]
	}
	return d.Create(stagedEntriesOf(links))
}

// backupAttrs keeps the old owner as far as the user may. With another owner, the backup gives nobody more than the
// old file did.
func backupAttrs(old fstree.Entry, staged fstree.Owner, user fstree.User) fstree.Entry {
	if user.MayChown(staged, old.Owner) {
		return old
	}
	want := old
	want.Mode &^= fstree.SetIDs
	want.Owner.UID = staged.UID
	if !user.MayChown(staged, want.Owner) {
		want.Owner = staged
		want.Mode = fstree.ModeForOtherGroup(want.Mode)
	}
	return want
}

// commitBackups leaves a backup that exists. An earlier attempt has made it, or the task's copy in another pod of the
// same volume, and either has seen the older content.
func (c *copier) commitBackups(backups itemList) error {
	renames := make([]fstree.Rename, len(backups))
	for i, it := range backups {
		renames[i] = fstree.Rename{From: it.stagePath, To: it.Want.Path}
	}
	rejection, err := fstree.SplitRejection(c.destDir.Rename(renames, false))
	if rejection == nil {
		c.record.changed = true // after another failure, some may have been made
		if err == nil {
			c.recordBackups(backups.paths((*item).destPath))
		}
		return err
	}

	found, err := c.destDir.Stat(backups.paths((*item).destPath), false)
	if err != nil {
		c.record.changed = true // some may have been made
		return err
	}
	present := slices.DeleteFunc(found, func(e fstree.Entry) bool { return !e.IsBackup() || e.Kind == fstree.Missing })
	c.recordBackups(fstree.Paths(present))
	if len(present) > 0 {
		c.record.changed = true
	}
	if len(present) < len(backups) {
		return rejection
	}
	return c.destDir.Remove(backups.paths((*item).stagedPath))
}

func (c *copier) recordBackups(paths []string) {
	all := c.summary.Backups
	for _, name := range paths {
		all = append(all, c.destDir.FullPath(name))
	}
	c.summary.Backups = sortedSet(all)
}
