package drain

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// Selection says which nodes are meant.
type Selection struct {
	// Names has each node once. The nodes are drained in this order.
	Names []string
	// Labels selects the nodes if there are no Names. They are drained in the order of their names.
	Labels labels.Selector
	// AllowAll permits cordons of several nodes that leave no schedulable node.
	AllowAll bool
}

// selectToCordon reads the selected nodes, and checks that they may be cordoned.
func (c Cluster) selectToCordon(ctx context.Context, selection Selection) ([]*NodeReport, error) {
	mustLeaveOne := len(selection.Names) != 1 && !selection.AllowAll
	if selection.Labels == nil && !mustLeaveOne {
		// Nodes that are read by name need no permission to list.
		reports := newReports(selection.Names)
		return reports, c.forEach(reports, func(n Node, report *NodeReport) (err error) {
			report.Found, err = n.readFirst(ctx)
			return err
		})
	}
	reports, nodes, err := c.selectFromList(ctx, selection)
	if err == nil && mustLeaveOne && len(reports) > 1 && !leavesSchedulableNode(nodes, reports) {
		err = &NoNodeLeftError{Selected: namesOf(reports), Others: len(nodes) - len(reports)}
	}
	return reports, err
}

// selectFromList also returns all nodes of the cluster.
func (c Cluster) selectFromList(ctx context.Context, selection Selection) ([]*NodeReport, []corev1.Node, error) {
	reports := newReports(selection.Names)
	nodes, err := retry.Get(ctx, newFirstRequestCheck(), func() ([]corev1.Node, error) { return c.API.Nodes(ctx) })
	if err != nil && selection.Labels == nil {
		return reports, nil, featureErrorf(FeatureSeveralNames, "could not list the nodes: %w", err)
	}
	if err != nil {
		return nil, nil, featureErrorf(FeatureNodeLabels, "could not list the nodes: %w", err)
	}
	if selection.Labels == nil {
		return reports, nodes, findNodes(reports, nodes)
	}
	for i := range nodes {
		if node := &nodes[i]; selection.Labels.Matches(labels.Set(node.Labels)) {
			reports = append(reports, &NodeReport{Name: node.Name, Found: node})
		}
	}
	if len(reports) == 0 {
		return nil, nil, &NoNodeMatchesError{Selector: selection.Labels.String(), Nodes: len(nodes)}
	}
	slices.SortFunc(reports, func(a, b *NodeReport) int { return strings.Compare(a.Name, b.Name) })
	return reports, nodes, nil
}

// findNodes looks the nodes up in a list. It leaves what was found of a node that has been changed since.
func findNodes(reports []*NodeReport, nodes []corev1.Node) error {
	for _, report := range reports {
		i := slices.IndexFunc(nodes, func(node corev1.Node) bool { return node.Name == report.Name })
		switch {
		case i < 0:
			report.Err = &NodeNotFoundError{Node: report.Name}
		case !report.Changed:
			report.Found = &nodes[i]
		}
	}
	return errorsOf(reports)
}

// leavesSchedulableNode reports whether another node could take pods of the selected ones. A node with a taint that
// none of those has does not count, as it is kept for other pods. A control plane node is the usual case.
func leavesSchedulableNode(nodes []corev1.Node, selected []*NodeReport) bool {
	isSelected := map[string]bool{}
	isUsualTaint := map[string]bool{}
	for _, report := range selected {
		isSelected[report.Name] = true
		for _, taint := range report.Found.Spec.Taints {
			isUsualTaint[taint.Key] = true
		}
	}
	return slices.ContainsFunc(nodes, func(node corev1.Node) bool {
		keepsPodsAway := func(taint corev1.Taint) bool {
			isHard := taint.Effect != corev1.TaintEffectPreferNoSchedule
			return isHard && !isUsualTaint[taint.Key] && !kube.IsOutdatedTaint(&node, taint)
		}
		isAvailable := !isSelected[node.Name] && !limit.IsUnavailable(&node)
		return isAvailable && !slices.ContainsFunc(node.Spec.Taints, keepsPodsAway)
	})
}
