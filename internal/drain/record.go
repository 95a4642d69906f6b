package drain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// taintTimeout is how long the node controller gets to add the cordon's taint.
const taintTimeout = time.Second

// restoreRecord takes over the follow-ups that earlier drains have recorded on the node.
func (n Node) restoreRecord(ctx context.Context, tracker *state.Tracker, followUps []followUp) error {
	node, err := retryGet(ctx, func() (*corev1.Node, error) { return n.API.Node(ctx, n.Name) })
	if apierrors.IsNotFound(err) {
		// An autoscaler may remove a cordoned node while it waits for its turn.
		return nil
	}
	if err != nil {
		return n.readError(err)
	}
	entries, err := tracker.RestoreRecord(node)
	if err != nil {
		return err
	}
	for _, f := range followUps {
		if err := retryDo(ctx, func() error { return f.restore(ctx, entries) }); err != nil {
			return err
		}
	}
	return nil
}

// saveRecord records on the node what the follow-ups wait for, or with done that they wait for nothing any more. A
// failure is only a warning.
func (n Node) saveRecord(ctx context.Context, tracker *state.Tracker, followUps []followUp, done bool) {
	if len(followUps) == 0 {
		return
	}
	var entries []state.RecordedPod
	for _, f := range followUps {
		entries = append(entries, f.record(tracker.Targets())...)
	}
	err := retryDo(ctx, func() error {
		node, err := n.getTaintedNode(ctx)
		if err != nil {
			return err
		}
		text, err := tracker.MergeRecord(node, entries, done)
		if err != nil || text == node.Annotations[kube.AwaitedAnnotation] {
			return nil //nolint:nilerr // A record that another release has written meanwhile stays as it is.
		}
		return n.retryConflict(n.API.AnnotateNode(ctx, node, kube.AwaitedAnnotation, text))
	})
	if err != nil && !apierrors.IsNotFound(err) {
		n.Warn(&RecordWarning{Node: n.Name, Err: err})
	}
}

// getTaintedNode reads the node once it has the cordon's taint. If the taint is late, it returns the node without.
func (n Node) getTaintedNode(ctx context.Context) (*corev1.Node, error) {
	var node *corev1.Node
	var readErr error
	policy := retry.Policy{Backoff: retry.Constant(state.MinDelay), Timeout: taintTimeout}
	// However the poll ends, the last read counts.
	_ = policy.Poll(ctx, func() (bool, error) {
		node, readErr = n.API.Node(ctx, n.Name)
		if readErr != nil {
			return false, readErr
		}
		return !node.Spec.Unschedulable || state.CordonTime(node) != "", nil
	})
	return node, readErr
}
