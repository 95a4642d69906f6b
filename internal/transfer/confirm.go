package transfer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/scratch"
)

// destinationChangedError names a path that is no longer as the plan found it. The next attempt plans anew.
type destinationChangedError string

func (e destinationChangedError) Error() string {
	return fmt.Sprintf("each try found that something else had changed %s meanwhile; stop what writes there", string(e))
}

func errMoved(dir string) error {
	return fmt.Errorf("the directory %s was moved, replaced or removed during the copy, so the copy is not there; run the task again", dir)
}

// confirmDestination comes just before the commit. A copy works inside the base, and so follows it wherever it
// is moved. moved is the answer to whether the user's path still leads there.
func (d *delivery) confirmDestination(moved func() (bool, error)) error {
	if d.plan.empty() { // the look after the commit will do, and costs no round trip
		return nil
	}
	hasMoved, err := moved()
	if err != nil {
		return err
	}
	if hasMoved {
		return d.leaveMovedBase()
	}
	return d.confirmDirectories()
}

// confirmDirectories looks for a directory beneath the base that is another than the plan found.
func (d *delivery) confirmDirectories() error {
	found, err := d.dest.stat(pick.Each(d.plan.existing, pathOf), false)
	if err != nil {
		return err
	}
	for i, dir := range d.plan.existing {
		if found[i].id == dir.id {
			continue
		}
		name := strings.TrimSuffix(dir.path, "/.")
		if slices.ContainsFunc(d.staging.all(), func(stage string) bool { return strings.HasPrefix(stage, name+"/") }) {
			d.warn(fmt.Sprintf("the directory %s was replaced during the copy; if it was moved, names that begin with %s have moved with it",
				d.plan.display(name), scratch.Prefix))
		}
		return destinationChangedError(d.plan.display(name))
	}
	return nil
}

// orReplacedDirectory returns the cause behind a failure to stage, if that is a directory which was replaced.
func (d *delivery) orReplacedDirectory(failure error) error {
	if replaced, ok := errors.AsType[destinationChangedError](d.confirmDirectories()); ok {
		return replaced
	}
	return failure
}

// leaveMovedBase cleans up from within. The usual clean-up goes by the path, and would find another directory.
func (d *delivery) leaveMovedBase() error {
	if err := d.dest.remove(d.staging.all()); err != nil {
		return err
	}
	if _, err := tolerate(d.dest.chmod(byMode(d.unlocked, 0))); err != nil {
		return err
	}
	d.dest.claim(nil, nil)
	return errMoved(d.plan.base)
}

// confirmSource fails if the source as a whole is going, where single files may. Its listing may then be a part,
// by which delete must not go.
func (d *delivery) confirmSource(ctx context.Context) error {
	from, deletes := d.source, len(d.plan.removals)+len(d.plan.obstacles) > 0
	if !from.isDirectory || (!d.plan.lostFiles && !deletes) {
		return nil
	}
	gone, settled, err := d.countRemovals(ctx)
	if err != nil {
		return err
	}
	emptied := gone > 0 && gone == len(from.paths)
	if deletes {
		emptied = 2*gone > len(from.paths) || !settled
	}
	hasMoved, err := from.side.moved()()
	if err == nil && (hasMoved || emptied) {
		return fmt.Errorf("the source %s was moved, emptied or removed during the copy, so nothing was put in place or deleted; "+
			"run the task again when it is at rest", from.written)
	}
	return err
}

// countRemovals counts the listed entries that have gone. It looks again while they grow in number, as under rm -r.
func (d *delivery) countRemovals(ctx context.Context) (gone int, settled bool, _ error) {
	const mostLooks = 20
	for range mostLooks {
		if !clock.Sleep(ctx, d.policy.stampRules.Quiet) {
			return 0, false, context.Cause(ctx)
		}
		found, err := d.source.side.stat(d.source.paths, false)
		if err != nil {
			return 0, false, err
		}
		before := gone
		gone = len(pathsOf(missing, found))
		if gone <= before {
			return gone, true, nil
		}
	}
	return gone, false, nil
}
