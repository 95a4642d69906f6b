package transfer

import (
	"context"
	"fmt"
	"slices"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// verify shows that each staged file is one whole version of its source, and reads those again that are not. A later
// round has only the files that change, so it is short whatever the size of the tree. verify returns the
// destination's own listing of the stages, by path.
func (c *copier) verify(ctx context.Context, w *work) (map[string]fstree.Entry, error) {
	needsChecksum := func(it *item) bool { return !it.vanished && (it.unproven || c.options.VerifyChecksums) }
	files := w.transfersOf(fstree.File)
	for reads := 1; ; reads++ {
		listing, err := c.destDir.checkStagedSizes(w.items)
		if err != nil {
			return nil, err
		}
		files, err = c.findChanged(ctx, files.where(needsChecksum), reads > 1)
		if err != nil {
			return nil, err
		}
		if len(files) == 0 {
			c.logTransfer(w) // only now, as the destination may have delayed a small write
			return listing, c.dropVanished(w)
		}
		if slices.ContainsFunc(files, func(it *item) bool { return reads >= maxReads(it) }) {
			return nil, finalError{&fstree.ChangedError{Paths: files.paths((*item).sourcePath)}}
		}
		if err := c.transferAgain(files, listing, w.counter); err != nil {
			return nil, err
		}
		if err := c.dropVanished(w); err != nil {
			return nil, err
		}
	}
}

// maxReads is how often a file that changes is read. A small one costs little, and gets more chances.
func maxReads(file *item) int {
	if file.Want.Size > fstree.SmallFileSize {
		return 3
	}
	return 10
}

func (c *copier) logTransfer(w *work) {
	if w.firstPassFiles > 0 {
		c.options.Log.Info("carried",
			"files", w.firstPassFiles, "bytes", w.counter.sent.Load(), "duration", w.firstPassDuration.Seconds())
	}
}

// checkStagedSizes compares the destination's listing of the stages with what was sent.
func (d *destDir) checkStagedSizes(items itemList) (map[string]fstree.Entry, error) {
	entries, err := fstree.List(d.Tree, d.stages.all())
	if err != nil {
		return nil, err
	}
	listing := make(map[string]fstree.Entry, len(entries))
	for _, entry := range entries {
		listing[entry.Path] = entry
	}
	for _, it := range items {
		got, want := listing[it.stagePath], it.Want
		if it.isBuilt { // either version may have shrunk meanwhile, which its checksum will show
			it.Want.Size = got.Size
		} else if it.Action == plan.Transfer && (got.Kind != want.Kind || got.Size != want.Size) {
			return nil, fmt.Errorf("%s did not fully arrive: it is %v of %d bytes, not %v of %d",
				d.FullPath(want.Path), got.Kind, got.Size, want.Kind, want.Size)
		}
	}
	return listing, nil
}

// transferAgain sends only the rest of a large file that has grown.
func (c *copier) transferAgain(files itemList, listing map[string]fstree.Entry, counter *byteCounter) error {
	c.options.Log.Info("reading files again that have changed", "files", len(files))
	var toRemove []string
	for _, it := range files {
		have := listing[it.stagePath]
		appends := it.grew && have.Size > fstree.SmallFileSize && have.Mode&fstree.OwnerWrite != 0
		it.isReadAgain = true
		it.unproven = appends
		it.stagedBytes = 0
		if appends {
			it.stagedBytes = have.Size
		} else {
			toRemove = append(toRemove, it.stagePath)
			saved := c.summary.savings[it.Want.Path]
			c.summary.discarded += max(have.Size-saved.reused-saved.holes, 0)
		}
	}
	if err := c.destDir.Remove(toRemove); err != nil {
		return err
	}
	err := c.send(files, counter)
	c.options.OnProgress(Progress{Phase: Verifying})
	return err
}

// findChanged returns the files to read again, each with the size and stamp that its source has now. It marks those
// whose source has vanished.
func (c *copier) findChanged(ctx context.Context, files itemList, wereReadAgain bool) (itemList, error) {
	histories, err := c.watchSources(ctx, files.where(func(it *item) bool { return it.unproven }))
	if err != nil {
		return nil, err
	}
	files = files.where(func(it *item) bool { return !it.vanished })
	// A file that is touched all the time cannot be told from one that is emptied again as soon as it is written.
	atRest := files.where(func(it *item) bool { return !histories[it].Rewritten() })
	matches, err := compareChecksums(c.src.Tree, c.destDir, atRest, histories)
	if err != nil {
		return nil, err
	}

	var changed itemList
	for _, it := range files {
		// A file that was caught just after its truncation has grown too, but only once.
		if matches[it] == matchesWhole || (matches[it] == matchesPrefix && it.grew) {
			continue
		}
		it.grew = matches[it] == matchesPrefix
		if history, wasWatched := histories[it]; wasWatched {
			if wereReadAgain && (history.Replaced || history.Last.Inode != it.stamp.Inode) {
				it.oftenReplaced = true
			}
			it.stamp = history.Last
			it.Want.Size = history.Last.Size
		}
		changed = append(changed, it)
	}
	return changed, nil
}

// watchSources follows the files' sources for a moment, and marks those that have vanished.
func (c *copier) watchSources(ctx context.Context, files itemList) (map[*item]fstree.FileHistory, error) {
	paths := files.paths((*item).sourcePath)
	list, err := c.options.limits.stamps.Watch(ctx, func() ([]fstree.Stamp, time.Time, error) {
		return c.src.Tree.Stamps(paths)
	})
	if err != nil {
		return nil, err
	}
	histories := map[*item]fstree.FileHistory{}
	for i, it := range files {
		histories[it] = list[i]
		it.vanished = list[i].Last == fstree.Stamp{}
	}
	return histories, nil
}
