package drain

import (
	"context"
	"time"

	"ferry.kube/internal/drain/state"
)

// prepare does all that can fail before a pod is touched, and only reads. It returns the follow-ups that the options
// ask for.
func (n Node) prepare(ctx context.Context, tracker *state.Tracker, ready *mostReady) ([]followUp, error) {
	if blocking := tracker.Blocking(time.Now()); len(blocking) > 0 {
		return nil, &BlockedError{Pods: blocking}
	}

	missing := n.missingPermissions(ctx, tracker.ToRemove(), tracker.Options())
	// The plan tells which Deployments need a patch, and takes only the permissions to read.
	if tracker.Options().Surge && areAllWrites(missing) {
		if err := n.planSurges(ctx, tracker); err != nil {
			return nil, &PrepareError{Node: n.Name, Err: err}
		}
	}
	if err := n.requirePermissions(withoutUnneededPatches(missing, tracker)); err != nil {
		return nil, err
	}

	followUps, err := n.prepareFollowUps(ctx, tracker, ready)
	if err != nil {
		return nil, &PrepareError{Node: n.Name, Err: err}
	}
	return followUps, nil
}
