package podfs

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"time"

	"ferry.kube/internal/fstree"
	"ferry.kube/internal/shell"
)

// cleanupTimeout fits into the time that a stopped process has for cleaning up.
const cleanupTimeout = 12 * time.Second

// Close implements fstree.Connection. It leaves no process in the container. What it cannot clean up there is a
// warning and no error, as it says nothing of the copy.
func (f *FS) Close(ctx context.Context, undo bool) error {
	if f.session == nil {
		return nil
	}
	// A Reconnect that has just failed has waited for longer than a new one could, unless it was cut short.
	err := f.dialer.unreachable
	if err == nil || ctx.Err() != nil {
		err = f.cleanUp(ctx, undo)
	}
	switch {
	case err == nil:
	case undo && len(f.cleanup.Stages) > 0:
		left := fmt.Sprintf("names that begin with %s, in or under %s,", fstree.TempPrefix, f.dir)
		f.config.Warn(&shell.LeftoverWarning{What: left, Cause: err})
	case !hasEnded(err):
		f.config.Warn(&shell.LeftoverWarning{What: "a shell process", Cause: err})
	}
	return nil
}

func (f *FS) cleanUp(ctx context.Context, undo bool) error {
	if undo {
		f.session.DropQueued()
	}
	hasChanges := undo && len(f.cleanup.Stages)+len(f.cleanup.Modes) > 0
	if !hasChanges {
		f.quit()
		if len(f.dialer.sessions) == 0 {
			return nil
		}
	}

	// A new session stops the scripts that have not quit. It takes a few KiB, which must not wait behind other pods.
	f.config.Limiter = nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	if err := f.Reconnect(ctx, cmp.Or(f.config.CleanupTimeout, cleanupTimeout)); err != nil {
		return err
	}
	defer f.quit()
	if hasChanges {
		return f.undo()
	}
	return nil
}

func (f *FS) undo() error {
	if err := f.Chdir(f.dir); err != nil {
		return err
	}
	var parents []string
	for _, stage := range f.cleanup.Stages {
		parents = append(parents, path.Dir(stage))
	}
	if err := f.resolveLinks(parents); err != nil {
		return err
	}
	if err := f.tryAll(command("remove_stages", f.stageList())); err != nil {
		return err
	}
	return fstree.IgnoreRejection(f.Writer().Chmod(f.cleanup.Modes))
}
