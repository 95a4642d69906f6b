package drain

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
)

// errUnanswered is among the causes of a patch that has failed, and may have been carried out.
var errUnanswered = errors.New("No answer came")

// Cordon marks the selected nodes unschedulable. It changes none if one cannot be read.
func (c Cluster) Cordon(ctx context.Context, selection Selection, options Options) (Report, error) {
	nodes, err := c.selectToCordon(ctx, selection)
	if err != nil {
		return Report{Nodes: nodes}, err
	}
	if options.MaxUnavailable != nil {
		var cancel context.CancelFunc
		ctx, cancel = withTimeout(ctx, options.Timeout, ErrTimeout)
		defer cancel()
	}
	return Report{Nodes: nodes}, c.cordonAll(ctx, nodes, options, func() error { return nil })
}

// cordonAll calls checkAgain before the cordons if it has had to wait for Options.MaxUnavailable.
func (c Cluster) cordonAll(ctx context.Context, nodes []*NodeReport, options Options, checkAgain func() error) error {
	c.OnProgress(Progress{Phase: Cordoning, Nodes: namesOf(nodes)})
	if options.MaxUnavailable != nil && !c.DryRun {
		return c.cordonWithinLimit(ctx, nodes, options, checkAgain)
	}
	if options.MaxUnavailable != nil {
		if err := c.predictLimit(ctx, nodes, *options.MaxUnavailable); err != nil {
			return err
		}
	}
	cordon := cordonChange{
		unschedulable: true,
		owner:         options.Owner,
		applies:       func(node *corev1.Node) bool { return !node.Spec.Unschedulable },
	}
	return c.forEach(nodes, func(n Node, report *NodeReport) (err error) {
		report.Found, report.Changed, err = n.change(ctx, report.Found, cordon)
		return err
	})
}

// cordonChange is a cordon or an uncordon.
type cordonChange struct {
	unschedulable bool
	owner         string
	// applies reports whether a version of the node is to be patched.
	applies func(*corev1.Node) bool
}

// change patches the version of the node that it has checked, so it neither takes over nor lifts a cordon that was set
// in between. It returns the node as it was before, and whether it has, or may have, changed it.
func (n Node) change(
	ctx context.Context, node *corev1.Node, change cordonChange,
) (before *corev1.Node, changed bool, err error) {
	if n.DryRun || !change.applies(node) {
		return node, change.applies(node), nil
	}
	unanswered := false
	isStale := false
	err = retryDo(ctx, func() error {
		if isStale {
			current, err := n.API.Node(ctx, n.Name)
			if err != nil {
				return err
			}
			if unanswered && current.Spec.Unschedulable == change.unschedulable {
				changed = true
				return nil
			}
			node = current
			if !change.applies(node) {
				return nil
			}
		}
		err := n.patchUnschedulable(ctx, node, change.unschedulable, change.owner)
		changed = err == nil
		unanswered = unanswered || state.IsAmbiguous(err)
		isStale = apierrors.IsConflict(err)
		return n.retryConflict(err)
	})
	switch {
	case err == nil:
		return node, changed, nil
	case unanswered:
		err = fmt.Errorf("%w. %w, so node %s may have been changed", patchError(err), errUnanswered, n.Name)
		return node, true, err
	default:
		return node, false, patchError(err)
	}
}

// patchUnschedulable sends one request. That is not cancelled, so that the caller can be told what became of the node.
func (n Node) patchUnschedulable(ctx context.Context, node *corev1.Node, unschedulable bool, owner string) error {
	err := n.API.SetUnschedulable(context.WithoutCancel(ctx), node, unschedulable, owner)
	if err == nil {
		n.Log.Info("node patched", "node", n.Name, "unschedulable", unschedulable)
	}
	return err
}

// retryConflict replaces a conflict with an error without a status, which counts as transient.
func (n Node) retryConflict(err error) error {
	if apierrors.IsConflict(err) {
		return fmt.Errorf("node %s keeps changing", n.Name)
	}
	return err
}
