package transfer

import (
	"path"
	"slices"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/transfer/plan"
)

// syncStaged puts the content of new files on the disk before they get their names, or a power cut could leave a name
// without its content. It must come before the files get their modes, which may forbid reading. The base is synced
// too, so that a file system which cannot sync a directory fails the copy while the old files are in place.
func (c *copier) syncStaged(items itemList) error {
	if !c.options.Sync {
		return nil
	}
	files := items.where(func(it *item) bool { return it.Transfers(fstree.File) })
	if len(files) == 0 {
		return nil
	}
	c.options.OnProgress(Progress{Phase: Syncing})
	return c.destDir.sync(append(files.paths((*item).stagedPath), "."))
}

// pathsToSync returns all files and directories of a copy, and the directories in which it deletes. Those that are
// right already count too, as the copy or attempt that made them may have ended before it synced them.
func pathsToSync(comparison plan.Comparison) []string {
	var paths []string
	for _, pair := range comparison.Pairs {
		if pair.Want.Kind == fstree.File || pair.Want.Kind == fstree.Dir {
			paths = append(paths, pair.Want.Path)
		}
	}
	for _, extra := range comparison.Extras {
		paths = append(paths, path.Dir(extra.Path))
	}
	return sortedSet(paths)
}

// syncCommitted puts the names, modes, owners and times on the disk. It skips a file that cannot be opened, whose
// content syncStaged has synced.
func (c *copier) syncCommitted(scanned scanInfo) error {
	if !c.options.Sync {
		return nil
	}
	c.options.OnProgress(Progress{Phase: Syncing})
	entries, err := c.destDir.Stat(scanned.pathsToSync, true)
	if err != nil {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e fstree.Entry) bool {
		isReadableFile := e.Kind == fstree.File && scanned.dest.User.MayRead(e)
		return !isReadableFile && e.Kind != fstree.Dir
	})
	return c.destDir.sync(fstree.Paths(entries))
}

func (d *destDir) sync(paths []string) error {
	rejection, err := fstree.SplitRejection(d.Sync(paths))
	if rejection != nil {
		return &SyncError{Dir: d.Base, Cause: rejection}
	}
	return err
}
