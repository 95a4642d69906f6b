package transfer

import (
	"context"
	"slices"
)

// deleteBefore makes room for the stages, after the checks that would otherwise come before the commit. An entry that
// is in the way of another kind still waits for that, as it may get a backup.
func (c *copier) deleteBefore(ctx context.Context, w *work, scanned scanInfo) error {
	if !c.options.DeleteBefore || len(w.deletions) == 0 {
		return nil
	}
	if err := c.confirmSource(ctx, w, scanned.sourcePaths); err != nil {
		return err
	}
	if err := c.confirmDestination(w, c.destDir.DirMoved()); err != nil {
		return err
	}
	c.options.Log.Info("deleting first", "removals", len(w.deletions))
	c.record.deletedBefore = slices.Concat(c.record.deletedBefore, w.deletions)
	err := c.committer(w).delete(w.deletions, w.lockedExtras)
	w.deletions = nil
	return err
}
