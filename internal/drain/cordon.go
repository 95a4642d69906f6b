package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/retry"
)

const (
	// cordonInterval is how often a drain that is waiting reads the node. The documented role cannot watch it.
	cordonInterval = 10 * time.Second
	// cacheLag is how far behind the cache of an operator's proxy may be.
	cacheLag = time.Second
)

var errCordonLifted = errors.New("the cordon was lifted during the drain")

// checkCordon returns errCordonLifted if the node takes pods again.
func (n Node) checkCordon(ctx context.Context) error {
	for confirming := false; ; confirming = true {
		node, err := n.API.Node(ctx, n.Name)
		switch {
		case apierrors.IsNotFound(err): // an autoscaler may remove a node as soon as it is empty
			return nil
		case err != nil:
			return fmt.Errorf("the cordon of node %s could not be checked: %w", n.Name, err)
		case node.Spec.Unschedulable:
			return nil
		case confirming:
			return errCordonLifted
		case !clock.Sleep(ctx, cacheLag):
			return context.Cause(ctx)
		}
	}
}

// confirmCordon is checkCordon where no loop runs. It books the outcome.
func (r *run) confirmCordon(ctx context.Context) error {
	err := r.checkCordon(ctx)
	if errors.Is(err, errCordonLifted) {
		r.lifted = true
		return nil
	}
	if err != nil {
		r.blind = err
	}
	return err
}

// followCordon ends the loop if the cordon is lifted, as pods would then be evicted for nothing.
func (l loop) followCordon(ctx context.Context) {
	defer utilruntime.HandleCrash()
	var err error
	for clock.Sleep(ctx, max(cordonInterval, retry.After(err))) {
		err = l.checkCordon(ctx)
		if errors.Is(err, errCordonLifted) {
			l.tell(ctx, func(time.Time) { l.lifted = true })
		}
	}
}

// ifCordoned removes a pod that the cordon should have kept away. If the cordon was lifted, to evict that pod
// would only bring the next.
func (l loop) ifCordoned(ctx context.Context, a *account, remove func()) {
	defer utilruntime.HandleCrash()
	err := l.checkCordon(ctx)
	if err == nil {
		remove()
		return
	}
	l.tell(ctx, func(now time.Time) {
		if errors.Is(err, errCordonLifted) {
			a.asking, l.lifted = false, true
			return
		}
		unclear := a.unclear
		l.refused(a, err, now)
		a.unclear = unclear // a read that got no answer has changed nothing
	})
}

func (n Node) liftedError(explanation string) error {
	lifted := fmt.Sprintf("Node %s is not drained: its cordon was lifted during the drain, so pods can land on it again", n.Name)
	return failure{sentences(lifted, "Find out who uncordoned it, and run the task again", explanation) + ".", errCordonLifted}
}
