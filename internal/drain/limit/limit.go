// Package limit decides when a task may cordon its nodes, under a limit on the unavailable nodes of the cluster. It
// does no I/O and reads no clock.
package limit

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/kube"
)

// Limit is how many nodes may be cordoned or not Ready at a time.
type Limit struct {
	// Max is a number, or a percentage of the group's nodes.
	Max intstr.IntOrString
	// Label divides the nodes into groups by its value. The nodes without it are one group, so "" gives one for all.
	Label string
}

// Excess is a group of nodes that a task's cordons would take past the limit.
type Excess struct {
	// Group is the value of Limit.Label.
	Group   string
	Allowed int
	// Selected names the task's own nodes in the group.
	Selected []string
	// Unavailable are the group's other nodes that count.
	Unavailable []*corev1.Node
}

// IsPermanent reports whether the task's own nodes exceed the limit, so that no wait can help.
func (e Excess) IsPermanent() bool { return len(e.Selected) > e.Allowed }

// IsUnavailable reports whether a node is cordoned or not Ready.
func IsUnavailable(node *corev1.Node) bool {
	return node.Spec.Unschedulable || kube.NodeReadiness(node).Status != corev1.ConditionTrue
}

// Check returns the groups in which the cordons of the selected nodes would exceed the limit now.
func (l Limit) Check(nodes []corev1.Node, selected []string) []Excess {
	return l.check(nodes, selected, IsUnavailable)
}

// check passes a group whose selected nodes are all unavailable already. Their cordons make nothing worse, and without
// that a broken node could not be drained once too many are broken.
func (l Limit) check(nodes []corev1.Node, selected []string, counts func(*corev1.Node) bool) []Excess {
	groups := map[string][]*corev1.Node{}
	for i := range nodes {
		group := nodes[i].Labels[l.Label]
		groups[group] = append(groups[group], &nodes[i])
	}
	var excesses []Excess
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		excess := Excess{Group: group, Allowed: l.allowed(len(groups[group]))}
		losesNode := false
		for _, node := range groups[group] {
			if slices.Contains(selected, node.Name) {
				excess.Selected = append(excess.Selected, node.Name)
				losesNode = losesNode || !IsUnavailable(node)
			} else if counts(node) {
				excess.Unavailable = append(excess.Unavailable, node)
			}
		}
		if losesNode && len(excess.Selected)+len(excess.Unavailable) > excess.Allowed {
			excesses = append(excesses, excess)
		}
	}
	return excesses
}

// allowed rounds a percentage down, but to no less than one node, as a small group could otherwise never be drained.
func (l Limit) allowed(groupSize int) int {
	allowed, _ := intstr.GetScaledValueFromIntOrPercent(&l.Max, groupSize, false) // the caller has validated it
	return max(allowed, 1)
}
