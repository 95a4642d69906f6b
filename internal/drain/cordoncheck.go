package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/retry"
)

const (
	// cordonCheckInterval is how often a drain that is waiting reads the node. The documented role cannot watch it.
	cordonCheckInterval = 10 * time.Second
	// cacheLag is how far behind the cache of an operator's proxy may be.
	cacheLag = time.Second
)

// checkCordon returns state.ErrCordonLifted if the node is schedulable again. That takes two reads, as a cache may
// still show the node as it was before the cordon.
func (n Node) checkCordon(ctx context.Context) error {
	policy := retry.Policy{Backoff: retry.Constant(cacheLag), MaxAttempts: 2}
	err := policy.Poll(ctx, func() (bool, error) {
		node, err := n.API.Node(ctx, n.Name)
		if apierrors.IsNotFound(err) {
			// An autoscaler may remove a node as soon as it is empty.
			return true, nil
		}
		if err != nil {
			return false, fmt.Errorf("the cordon of node %s could not be checked: %w", n.Name, err)
		}
		return node.Spec.Unschedulable, nil
	})
	if errors.Is(err, retry.ErrExhausted) {
		return state.ErrCordonLifted
	}
	return err
}

// refreshCordon gives the result of checkCordon to the tracker. It returns an error only if the check has failed.
func (n Node) refreshCordon(ctx context.Context, tracker *state.Tracker) error {
	err := n.checkCordon(ctx)
	if errors.Is(err, state.ErrCordonLifted) {
		tracker.OnCordonLifted()
		return nil
	}
	if err != nil {
		tracker.OnReadFailed(err)
	}
	return err
}
