package transfer

import (
	"fmt"
	"path"
	"slices"

	"ferry.kube/internal/fstree"
)

// putInPlace renames staged entries to their paths. A file that is staged elsewhere cannot be renamed atomically, so
// it overwrites its target.
func (c committer) putInPlace(items itemList) error {
	if err := c.rename(items.where(func(it *item) bool { return !it.isStagedElsewhere() })); err != nil {
		return err
	}
	for _, it := range items.where((*item).isStagedElsewhere) {
		if err := c.overwriteInPlace(it); err != nil {
			return err
		}
	}
	return nil
}

func (c committer) rename(items itemList) error {
	if len(items) == 0 {
		return nil
	}
	renames := make([]fstree.Rename, len(items))
	for i, it := range items {
		renames[i] = fstree.Rename{From: it.stagePath, To: it.Want.Path, ReplacesLink: it.Have.Kind == fstree.Link}
	}
	rejection, err := fstree.SplitRejection(c.destDir.Rename(renames, !c.options.IgnoreExisting))
	if rejection != nil {
		c.record.clearLastStep()
		return c.recoverRenames(items, rejection)
	}
	c.record.changed = true // after another failure, some may have been made
	return err
}

// recoverRenames finds out which renames were rejected, and takes another way where there is one.
func (c committer) recoverRenames(items itemList, rejection *fstree.RejectedError) error {
	found, err := c.destDir.Stat(slices.Concat(items.paths((*item).stagedPath), items.paths((*item).destPath)), false)
	if err != nil {
		c.record.changed = true // some may have been made
		return err
	}
	inStage, inPlace := found[:len(items)], found[len(items):]
	wasRenamed := make([]bool, len(items))
	for i, it := range items {
		hasNewEntry := inPlace[i].Kind != fstree.Missing && inPlace[i].ID != it.Have.ID
		wasRenamed[i] = inStage[i].Kind == fstree.Missing && hasNewEntry
	}
	if slices.Contains(wasRenamed, true) {
		c.record.changed = true
	}

	dirsToMerge := map[string]bool{}
	for i, it := range items {
		if wasRenamed[i] {
			continue
		}
		if inStage[i].Kind == fstree.Dir && inPlace[i].Kind == fstree.Dir { // another copy has made it meanwhile
			dirsToMerge[it.Want.Path] = true
			c.record.leftovers = append(c.record.leftovers, it.stagePath)
		} else if err := c.recoverRename(it, inStage[i], inPlace[i], rejection); err != nil {
			return err
		}
	}
	return c.putInPlace(c.work.items.where(func(it *item) bool { return dirsToMerge[path.Dir(it.Want.Path)] }))
}

func (c committer) recoverRename(it *item, inStage, inPlace fstree.Entry, rejection *fstree.RejectedError) error {
	fullPath := c.destDir.FullPath(it.Want.Path)
	switch {
	case c.options.IgnoreExisting && inPlace.Kind != fstree.Missing: // it has appeared since the plan, and stays
		return &DestinationChangedError{Path: fullPath}
	case inStage.Kind == fstree.File && inPlace.Kind == fstree.File && rejection.NotWritable:
		it.Have = inPlace
		return c.overwriteInPlace(it)
	default:
		return fmt.Errorf("cannot put %s in place: %w", fullPath, rejection.Err)
	}
}
