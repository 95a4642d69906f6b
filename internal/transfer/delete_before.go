package transfer

import (
	"context"
	"slices"
)

// deleteBefore makes room for the stages, after the checks that would otherwise come before the commit. An entry that
// is in the way of another kind goes too, unless it may need a backup.
func (c *copier) deleteBefore(ctx context.Context, w *work, scanned scanInfo) error {
	takesObstacles := c.options.BackupSuffix == ""
	paths := w.deletions
	if takesObstacles {
		paths = slices.Concat(paths, w.obstacles)
	}
	if !c.options.DeleteBefore || len(paths) == 0 {
		return nil
	}
	if err := c.confirmSource(ctx, w, scanned.sourcePaths); err != nil {
		return err
	}
	if err := c.confirmDestination(w, c.destDir.DirMoved()); err != nil {
		return err
	}
	c.options.Log.Info("deleting first", "removals", len(paths))
	c.record.deletedBefore = slices.Concat(c.record.deletedBefore, paths)
	w.deletions = nil
	if takesObstacles {
		w.obstacles = nil
	}
	return c.committer(w).delete(paths, w.lockedExtras)
}
