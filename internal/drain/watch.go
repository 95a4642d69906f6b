package drain

import (
	"context"
	"errors"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/retry"
)

// watchPods watches the node's pods, and lists them whenever a watch ends. For a role that may not watch, that makes
// it a poll.
func (e *evictor) watchPods(ctx context.Context, resourceVersion string) {
	defer utilruntime.HandleCrash()
	var lastListed []corev1.Pod
	changedAt := time.Now()
	mayWatch := true
	repeat(ctx, func() (time.Duration, bool) {
		listAt := time.Now().Add(state.PollDelay(time.Since(changedAt), e.options.MaxDelay))
		if mayWatch {
			err := e.watchPodsOnce(ctx, resourceVersion)
			mayWatch = !apierrors.IsForbidden(err)
		}
		if err := retry.Sleep(ctx, time.Until(listAt)); err != nil {
			return 0, true
		}
		pods, err := e.node.listAll(ctx)
		if err != nil {
			e.post(ctx, func(tracker *state.Tracker, _ time.Time) { tracker.OnReadFailed(err) })
			return retry.Delay(state.MinDelay, err), false
		}
		e.post(ctx, func(tracker *state.Tracker, now time.Time) { tracker.OnPodsListed(pods.Items, now) })
		if !slices.EqualFunc(lastListed, pods.Items, isSameVersion) {
			changedAt = time.Now()
		}
		lastListed = pods.Items
		resourceVersion = pods.ResourceVersion
		return 0, false
	})
}

func isSameVersion(a, b corev1.Pod) bool { return a.ResourceVersion == b.ResourceVersion }

// watchPodsOnce posts the events of one watch.
func (e *evictor) watchPodsOnce(ctx context.Context, resourceVersion string) error {
	err := e.node.API.WatchPodsOn(ctx, e.node.Name, resourceVersion, func(eventType watch.EventType, pod *corev1.Pod) {
		e.post(ctx, func(tracker *state.Tracker, now time.Time) {
			if eventType == watch.Deleted {
				tracker.OnPodDeleted(pod, now)
			} else {
				tracker.OnPodSeen(pod, now)
			}
		})
	})
	e.node.Log.Debug("the watch of the pods ended", "error", err)
	return err
}

// watchBudgets only speeds retries up, so it ends quietly where budgets may not be watched.
func (e *evictor) watchBudgets(ctx context.Context, namespace string) {
	defer utilruntime.HandleCrash()
	handle := func(eventType watch.EventType, budget *policyv1.PodDisruptionBudget) {
		if eventType == watch.Deleted || budget.Status.DisruptionsAllowed > 0 {
			name := types.NamespacedName{Namespace: namespace, Name: budget.Name}
			e.post(ctx, func(tracker *state.Tracker, now time.Time) { tracker.OnBudgetOpened(name, now) })
		}
	}
	repeat(ctx, func() (time.Duration, bool) {
		earliestRenewal := time.Now().Add(e.options.MaxDelay)
		err := e.node.API.WatchBudgets(ctx, namespace, handle)
		e.node.Log.Debug("the watch of the budgets ended", "namespace", namespace, "error", err)
		return max(time.Until(earliestRenewal), retry.After(err)), apierrors.IsForbidden(err)
	})
}

// pollCordon ends the eviction loop if the cordon is lifted, as pods would then be evicted for nothing.
func (e *evictor) pollCordon(ctx context.Context) {
	defer utilruntime.HandleCrash()
	if err := retry.Sleep(ctx, cordonCheckInterval); err != nil {
		return
	}
	repeat(ctx, func() (time.Duration, bool) {
		err := e.node.checkCordon(ctx)
		if errors.Is(err, state.ErrCordonLifted) {
			e.post(ctx, func(tracker *state.Tracker, _ time.Time) { tracker.OnCordonLifted() })
			return 0, true
		}
		return max(cordonCheckInterval, retry.After(err)), false
	})
}
