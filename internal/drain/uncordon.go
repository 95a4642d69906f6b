package drain

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/kube"
)

// UncordonOptions describe an uncordon.
type UncordonOptions struct {
	// Owner lifts only the cordons that were recorded with it. "" lifts any.
	Owner string
	// WaitReady first waits until the node is Ready, for at most ReadyTimeout. 0 is no limit.
	WaitReady    bool
	ReadyTimeout time.Duration
}

// Uncordon marks the selected nodes schedulable. A node that fails keeps no other out of service.
func (c Cluster) Uncordon(ctx context.Context, selection Selection, options UncordonOptions) (Report, error) {
	nodes := newReports(selection.Names)
	if selection.Labels != nil {
		matching, _, err := c.selectFromList(ctx, selection)
		if err != nil {
			return Report{}, err
		}
		nodes = matching
	}
	err := c.forEach(nodes, func(n Node, report *NodeReport) error { return n.uncordon(ctx, report, options) })
	return Report{Nodes: nodes}, err
}

func (n Node) uncordon(ctx context.Context, report *NodeReport, options UncordonOptions) (err error) {
	defer func() { n.OnProgress(Progress{Node: n.Name, Phase: Ended}) }()
	uncordon := uncordonAs(options.Owner)
	isOthers := func(node *corev1.Node) bool { return node.Spec.Unschedulable && !uncordon.applies(node) }
	if options.WaitReady {
		// Somebody else's cordon may well be on a broken machine, which is not waited for.
		report.Found, err = n.awaitReady(ctx, options.ReadyTimeout, isOthers)
	} else {
		// A node from a list is read again, as a list lacks the managed fields that prove an owner.
		report.Found, err = n.readFirst(ctx)
	}
	if err != nil {
		return err
	}
	report.Found, report.Changed, err = n.change(ctx, report.Found, uncordon)
	if isOthers(report.Found) {
		report.OthersCordon = new(kube.CordonOf(report.Found))
		n.Warn(&OthersCordonWarning{Node: n.Name, Cordon: *report.OthersCordon})
	}
	return err
}

// uncordonAs lifts only an owner's cordon, or with "" any.
func uncordonAs(owner string) cordonChange {
	return cordonChange{applies: func(node *corev1.Node) bool {
		return node.Spec.Unschedulable && (owner == "" || kube.CordonOf(node).Owner == owner)
	}}
}

// undoCordon lifts a cordon that the report's drain has set, even if ctx has ended.
func (n Node) undoCordon(ctx context.Context, report *NodeReport, owner string) error {
	if !report.Changed {
		return nil
	}
	ctx = context.WithoutCancel(ctx)
	// Without an owner there is nothing to check, so the patch holds for any version.
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: n.Name}, Spec: corev1.NodeSpec{Unschedulable: true}}
	var err error
	if owner != "" && !n.DryRun {
		node, err = retryGet(ctx, func() (*corev1.Node, error) { return n.API.Node(ctx, n.Name) })
	}
	if err == nil {
		_, report.CordonUndone, err = n.change(ctx, node, uncordonAs(owner))
	}
	if err != nil && !apierrors.IsNotFound(err) {
		report.CordonUndone = false
		return err
	}
	report.Changed = false
	return nil
}
