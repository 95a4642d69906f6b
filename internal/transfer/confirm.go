package transfer

import (
	"context"
	"fmt"
	"strings"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/pick"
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
	found, err := d.dest.stat(pick.Each(d.plan.existing, pathOf), false)
	if err != nil {
		return err
	}
	for i, dir := range d.plan.existing {
		if found[i].id != dir.id {
			return destinationChangedError(d.plan.display(strings.TrimSuffix(dir.path, "/.")))
		}
	}
	return nil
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

// confirmSource fails if the source as a whole has gone, where single files may. Its listing may then be a part,
// by which delete must not go.
func (d *delivery) confirmSource(ctx context.Context) error {
	from := d.source
	if !from.isDirectory || (!d.plan.lostFiles && len(d.plan.removals)+len(d.plan.obstacles) == 0) {
		return nil
	}
	emptied, err := d.awaitRemovals(ctx)
	if err != nil {
		return err
	}
	hasMoved, err := from.side.moved()()
	if err == nil && (hasMoved || emptied) {
		return fmt.Errorf("the source %s was moved, emptied or removed during the copy, so nothing was put in place or deleted", from.written)
	}
	return err
}

// awaitRemovals looks again while more and more of the source goes, as under rm -r, and reports whether all has.
func (d *delivery) awaitRemovals(ctx context.Context) (emptied bool, _ error) {
	const mostLooks = 20
	outline := d.source.outline
	for look, before := 1, 0; ; look++ {
		found, err := d.source.side.stat(outline, false)
		if err != nil {
			return false, err
		}
		gone := len(pathsOf(missing, found))
		if gone == before || gone == len(outline) || look == mostLooks {
			return gone > 0 && gone == len(outline), nil
		}
		before = gone
		if !clock.Sleep(ctx, d.policy.stampRules.Quiet) {
			return false, context.Cause(ctx)
		}
	}
}
