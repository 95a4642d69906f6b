package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

const (
	// cordonCheckInterval is how often a drain that is waiting reads the node. The documented role cannot watch it.
	cordonCheckInterval = 10 * time.Second
	// cacheLag is how far behind the cache of an operator's proxy may be.
	cacheLag = time.Second
)

// SetUnschedulable cordons or uncordons the node. It reports whether the node has, or may have, changed.
func (n Node) SetUnschedulable(ctx context.Context, unschedulable bool) (changed bool, err error) {
	// This is the first request, so its error more often means a wrong address or certificate than an outage. It is
	// retried only once an error has shown that the API server is unavailable.
	isTransient := newTransientCheck()
	wasUnavailable := false
	shouldRetry := func(err error) bool {
		if kube.IsUnavailable(err) {
			wasUnavailable = true
		}
		return isTransient(err) && wasUnavailable
	}
	node, err := retry.Get(ctx, shouldRetry, func() (*corev1.Node, error) { return n.API.Node(ctx, n.Name) })
	if err != nil {
		return false, n.readError(err)
	}
	if node.Spec.Unschedulable == unschedulable {
		return false, nil
	}
	return n.patchUnschedulable(ctx, unschedulable)
}

// patchUnschedulable reports whether the node has, or may have, changed.
func (n Node) patchUnschedulable(ctx context.Context, unschedulable bool) (changed bool, err error) {
	if n.DryRun {
		return true, nil
	}
	ambiguous := false
	err = retryDo(ctx, func() error {
		// The request is not cancelled, so that the caller can be told what became of the node.
		err := n.API.SetUnschedulable(context.WithoutCancel(ctx), n.Name, unschedulable)
		if state.IsAmbiguous(err) {
			ambiguous = true
		}
		return err
	})
	if err == nil {
		n.Log.Info("node patched", "node", n.Name, "unschedulable", unschedulable)
		return true, nil
	}
	err = fmt.Errorf("Failed to patch node due to: %w", err)
	if ambiguous {
		return true, fmt.Errorf("%w. No answer came, so node %s may have been changed", err, n.Name)
	}
	return false, err
}

// cordon is the first step of a drain.
func (n Node) cordon(ctx context.Context) (changed bool, err error) {
	n.OnProgress(Progress{Node: n.Name, Phase: Cordoning})
	return n.SetUnschedulable(ctx, true)
}

// undoCordon uncordons the node after drainErr, even if ctx has ended. It leaves a cordon that the drain did not set.
func (n Node) undoCordon(ctx context.Context, report Report, drainErr error) (Report, error) {
	if !report.Cordoned {
		return report, drainErr
	}
	if _, err := n.patchUnschedulable(context.WithoutCancel(ctx), false); err != nil {
		return report, &UncordonError{DrainErr: drainErr, UncordonErr: err}
	}
	report.Cordoned = false
	report.CordonUndone = true
	return report, drainErr
}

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
