package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/retry"
)

// confirmSource fails if the source as a whole is being removed, where single files may vanish. Its listing may then
// be a part, by which nothing must be deleted.
func (c *copier) confirmSource(ctx context.Context, w *work, sourcePaths []string) error {
	deletes := len(w.deletions)+len(w.obstacles) > 0
	if !c.destDir.sourceIsDir || (!w.lostFiles && !deletes) {
		return nil
	}
	removed, atRest, err := c.countRemoved(ctx, sourcePaths)
	if err != nil {
		return err
	}
	emptied := removed > 0 && removed == len(sourcePaths)
	if deletes {
		emptied = 2*removed > len(sourcePaths) || !atRest
	}
	moved, err := c.src.Tree.DirMoved()()
	if err == nil && (moved || emptied) {
		return &SourceRemovedError{Path: c.src.Path}
	}
	return err
}

// countRemoved counts the source's paths that are missing now. It counts again while they grow in number, as under
// rm -r.
func (c *copier) countRemoved(ctx context.Context, paths []string) (removed int, atRest bool, _ error) {
	period := c.options.limits.stamps.QuietPeriod
	if err := retry.Sleep(ctx, period); err != nil {
		return 0, false, err
	}
	err := retry.Policy{Backoff: retry.Constant(period), MaxAttempts: 20}.Poll(ctx, func() (bool, error) {
		found, err := c.src.Tree.Stat(paths, false)
		before := removed
		removed = len(fstree.PathsOf(fstree.Missing, found))
		return removed <= before, err
	})
	if errors.Is(err, retry.ErrExhausted) {
		return removed, false, nil
	}
	return removed, true, err
}

// confirmDestination fails if the destination's directories are no longer those that the plan found. A copy works
// inside the base, and so would follow it wherever it is moved.
func (c *copier) confirmDestination(w *work, baseMoved fstree.Pending[bool]) error {
	if len(w.items) == 0 && len(w.deletions) == 0 {
		return nil // the check after the commit will do, and costs no round trip
	}
	moved, err := baseMoved()
	if err != nil {
		return err
	}
	if !moved {
		return c.confirmDirs(w)
	}
	// Close would go by the base's path, and find another directory.
	if err := c.destDir.stages.undo(); err != nil {
		return err
	}
	return &DestinationMovedError{Dir: c.destDir.Base}
}

// confirmDirs fails with a *DestinationChangedError if a directory beneath the base has been replaced.
func (c *copier) confirmDirs(w *work) error {
	found, err := c.destDir.Stat(fstree.Paths(w.existingDirs), false)
	if err != nil {
		return err
	}
	for i, dir := range w.existingDirs {
		if found[i].ID == dir.ID {
			continue
		}
		name := strings.TrimSuffix(dir.Path, "/.")
		isInside := func(stage string) bool { return strings.HasPrefix(stage, name+"/") }
		if slices.ContainsFunc(c.destDir.stages.all(), isInside) {
			c.options.Warn(fmt.Errorf("the directory %s was replaced during the copy; "+
				"if it was moved, names that begin with %s have moved with it",
				c.destDir.FullPath(name), fstree.TempPrefix))
		}
		return &DestinationChangedError{Path: c.destDir.FullPath(name)}
	}
	return nil
}

// orReplacedDir returns the cause behind a failure to stage, if that is a directory which was replaced.
func (c *copier) orReplacedDir(ctx context.Context, w *work, failure error) error {
	err := c.confirmDirs(w)
	// If the destination's refusal has ended the connection, it takes a new one to find out.
	if err != nil && !isChange(err) && errors.As(failure, new(*fstree.OperationError)) {
		if c.destDir.Reconnect(ctx, 0) == nil && c.destDir.Chdir(c.destDir.Base) == nil {
			err = c.confirmDirs(w)
		}
	}
	if replaced, ok := errors.AsType[*DestinationChangedError](err); ok {
		return replaced
	}
	return failure
}
