package transfer

import (
	"cmp"
	"context"
	"path"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/scan"
)

// prepareStages gives each new entry its place to wait, and makes the directories for that.
func (c *copier) prepareStages(ctx context.Context, w *work, scanned scanInfo) error {
	d := c.destDir
	earlierStages := d.stages.all()
	w.stageDirs = d.stages.assign(w.items)
	err := d.stages.unlock(w.lockedDirs)
	if err != nil {
		return err
	}
	var keptDirs map[string]bool
	if len(earlierStages) > 0 {
		keptDirs, err = d.resume(w, earlierStages, c.options.Log)
	} else {
		err = d.removeAbandonedStages(scanned, c.options.limits.abandonedAfter, c.options.Log)
	}
	if err != nil {
		return err
	}
	for _, names := range scanned.untestedNames {
		if err := d.testSimilarNames(names); err != nil {
			return err
		}
	}
	if err := c.deleteBefore(ctx, w, scanned); err != nil {
		return err
	}
	return d.makeStages(w, keptDirs, scanned.dest.TempDirs)
}

// testSimilarNames creates one of the names in a temporary directory, and looks the other up.
func (d *destDir) testSimilarNames(names scan.SimilarNames) error {
	probe := newStagePath(names.Dir)
	d.stages.ownStages[probe] = probe
	d.stages.registerCleanup()
	if err := d.Create(dirEntries([]string{probe, fstree.Join(probe, path.Base(names.First))})); err != nil {
		return err
	}
	found, err := d.Stat([]string{fstree.Join(probe, path.Base(names.Second))}, false)
	if err != nil {
		return err
	}
	if err := d.Remove([]string{probe}); err != nil {
		return err
	}
	delete(d.stages.ownStages, probe)
	if found[0].Kind != fstree.Missing {
		return &scan.NameCollisionError{Names: names, Placement: d.Placement}
	}
	return nil
}

func dirEntries(paths []string) []fstree.Entry {
	entries := make([]fstree.Entry, len(paths))
	for i, path := range paths {
		entries[i] = fstree.Entry{Path: path, Kind: fstree.Dir}
	}
	return entries
}

// makeStages creates the directories to stage in. A file that replaces another may be writable although its
// directory is not, so for such files it finds out at once whether their stages can be made.
func (d *destDir) makeStages(w *work, keptDirs map[string]bool, tempDirs []string) error {
	dirs := slices.Concat(w.stageDirs, w.transfersOf(fstree.Dir).paths((*item).stagedPath))
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return keptDirs[dir] })
	replacing := w.items.where(func(it *item) bool { return it.replacesFile() && !it.isStagedElsewhere() })
	if len(replacing) == 0 {
		return d.Create(dirEntries(dirs))
	}

	noDir, err := fstree.SplitRejection(d.TryMkdir(dirs))
	if err != nil {
		return err
	}
	// A file that an earlier attempt has staged is unproven, and needs no test.
	ownStages := replacing.where(func(it *item) bool { return it.isOwnStage() && !it.unproven })
	noFile, err := fstree.SplitRejection(d.TryOpen(ownStages.paths((*item).stagedPath)))
	if err != nil {
		return err
	}
	rejection := cmp.Or(noDir, noFile)
	if rejection == nil {
		return nil
	}
	if !rejection.NotWritable {
		return rejection
	}
	return d.stageInTempDir(w, tempDirs, rejection)
}

// stageInTempDir moves the files whose stages could not be made to a temporary directory. It returns the rejection
// unless all that have no stage can be written in place.
func (d *destDir) stageInTempDir(w *work, tempDirs []string, rejection error) error {
	files, err := d.filesWithoutStage(w, rejection)
	if err != nil {
		return err
	}
	if err := d.TryOpen(files.paths((*item).destPath)); err != nil {
		return cmp.Or(fstree.IgnoreRejection(err), rejection)
	}
	for _, dir := range tempDirs {
		for _, it := range files {
			it.stagePath = newStagePath(dir)
			d.stages.ownStages[it.Want.Path] = it.stagePath
		}
		d.stages.registerCleanup()
		unusable, err := fstree.SplitRejection(d.TryOpen(files.paths((*item).stagedPath)))
		if unusable == nil {
			return err
		}
	}
	return rejection
}

// filesWithoutStage also drops the stage directories that could not be made.
func (d *destDir) filesWithoutStage(w *work, rejection error) (itemList, error) {
	renamed := w.items.where(func(it *item) bool { return it.NeedsOwnRename && !it.isStagedElsewhere() })
	stages := renamed.paths(func(it *item) string {
		if it.isOwnStage() {
			return it.stagePath
		}
		return path.Dir(it.stagePath)
	})
	found, err := d.Stat(stages, false)
	if err != nil {
		return nil, err
	}
	var files itemList
	for i, it := range renamed {
		wasNotTried := it.Want.Kind == fstree.File && it.isOwnStage() && !it.replacesFile()
		if found[i].Kind != fstree.Missing || wasNotTried {
			continue
		}
		if !it.replacesFile() {
			return nil, rejection
		}
		files = append(files, it)
		w.stageDirs = slices.DeleteFunc(w.stageDirs, func(dir string) bool { return dir == stages[i] })
	}
	return files, nil
}
