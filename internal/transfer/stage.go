package transfer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ferry.kube/internal/fstree"
)

// stage brings all new entries to the destination, under temporary names.
func (c *copier) stage(ctx context.Context, w *work, scanned scanInfo) error {
	c.options.OnProgress(Progress{Phase: Preparing})
	c.record.clearLastStep()
	if err := c.prepareStages(ctx, w, scanned); err != nil {
		return err
	}

	files := w.transfersOf(fstree.File)
	w.counter = newByteCounter(files)
	if unsent := files.where(func(it *item) bool { return !it.fullyStaged }); len(unsent) > 0 {
		if err := c.send(unsent, w.counter); err != nil {
			return err
		}
		w.firstPassFiles = len(unsent)
		w.firstPassDuration = time.Since(w.counter.began)
	}

	c.options.OnProgress(Progress{Phase: Verifying})
	if err := c.dropVanished(w); err != nil {
		return err
	}
	// Links come last, so that nothing can be written through one.
	return c.destDir.Create(stagedEntriesOf(w.transfersOf(fstree.Link)))
}

// stagedEntriesOf returns the items' entries with their paths in the stages.
func stagedEntriesOf(items itemList) []fstree.Entry {
	entries := make([]fstree.Entry, len(items))
	for i, it := range items {
		entries[i] = it.Want
		entries[i].Path = it.stagePath
	}
	return entries
}

// dropVanished lets a tree arrive without the files that were removed after they were listed.
func (c *copier) dropVanished(w *work) error {
	hasVanished := func(it *item) bool { return it.vanished }
	vanished := w.items.where(hasVanished)
	if len(vanished) == 0 {
		return nil
	}
	sourcePaths := vanished.paths((*item).sourcePath)
	if !c.destDir.sourceIsDir {
		return &fstree.ChangedError{Paths: sourcePaths}
	}
	c.options.Warn(fmt.Errorf("skipped files that vanished from the source during the copy: %s",
		fstree.QuotePaths(sourcePaths)))
	w.items = slices.DeleteFunc(w.items, hasVanished)
	w.lostFiles = true
	return c.destDir.Remove(vanished.paths((*item).stagedPath))
}
