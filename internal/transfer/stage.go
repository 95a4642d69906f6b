package transfer

import (
	"fmt"
	"slices"
	"time"

	"ferry.kube/internal/fstree"
)

// stage brings all new entries to the destination, under temporary names.
func (c *copier) stage(w *work, scanned scanInfo) error {
	c.options.OnProgress(Progress{Phase: Preparing})
	c.record.clearLastStep()
	if err := c.prepareStages(w, scanned); err != nil {
		return err
	}

	files := w.transfersOf(fstree.File)
	w.counter = newByteCounter(files)
	if unsent := files.where(func(it *item) bool { return !it.fullyStaged }); len(unsent) > 0 {
		c.options.OnProgress(Progress{Phase: Transferring, Transferred: w.counter.snapshot})
		if err := c.transferFiles(unsent, w.counter); err != nil {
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

// transferFiles is where the bytes travel. The destination's WriteFiles provides a sink, and the source's ReadFiles
// gives it each file in chunks. A download goes from podfs/download.go to localfs/receive.go, and an upload from
// localfs/send.go to podfs/upload.go.
func (c *copier) transferFiles(files itemList, counter *byteCounter) error {
	reads := make([]fstree.FileRead, len(files))
	writes := make([]fstree.FileWrite, len(files))
	for i, it := range files {
		reads[i] = fstree.FileRead{
			Path: it.SourcePath, Size: it.Want.Size, Offset: it.stagedBytes, Stamp: it.stamp,
			OftenReplaced: it.oftenReplaced,
		}
		writes[i] = fstree.FileWrite{
			Path: it.stagePath, Offset: it.stagedBytes, Mode: it.Want.Mode, ViaLink: it.ViaLink,
			InStageDir: !it.isOwnStage() && !it.isStagedElsewhere(),
		}
	}

	var results []fstree.ReadResult
	err := c.destDir.WriteFiles(writes, counter.add, func(sink fstree.Sink) (err error) {
		results, err = c.src.Tree.ReadFiles(reads, c.options.limits.stamps, sink)
		return err
	})
	if err != nil {
		return err
	}

	for i, it := range files {
		it.Want.Size = results[i].Size
		it.vanished = results[i].Vanished
		if results[i].Unproven {
			it.unproven = true
		}
	}
	return nil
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
