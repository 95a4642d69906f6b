package main

import (
	"errors"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/limit"
	"ferry.kube/modules/internal/message"
)

func describeLimitError(err *drain.LimitError) summary {
	var cause summary
	if err.Interruption == nil {
		excess := err.Excesses[0]
		cause.add(fmt.Sprintf("No node was cordoned: %s, and the task would cordon %s together",
			describeAllowed(err.Limit, excess), message.Some(excess.Selected, maxNodeNames)),
			"Raise max_unavailable, or give each node a task of its own")
		return cause
	}
	ending := "No node was cordoned within delete_options.wait_timeout"
	if !errors.Is(err.Interruption, drain.ErrTimeout) {
		ending = "No node was cordoned, as " + describeError(err.Interruption)
	}
	cause.add(ending+": "+describeExcesses(err.Limit, err.Excesses),
		"Return those nodes to service, or raise max_unavailable or delete_options.wait_timeout")
	return cause
}

// describeExcesses names the nodes that a task waits for.
func describeExcesses(maxUnavailable limit.Limit, excesses []limit.Excess) string {
	if len(excesses) == 0 {
		return "another task with max_unavailable is about to cordon the same node"
	}
	var texts []string
	for _, excess := range excesses {
		var nodes []string
		for _, node := range excess.Unavailable {
			nodes = append(nodes, fmt.Sprintf("%s (%s)", node.Name, whyUnavailable(node)))
		}
		texts = append(texts, fmt.Sprintf("%s, which leaves no room for %s beside %s",
			describeAllowed(maxUnavailable, excess),
			message.Some(excess.Selected, maxNodeNames), message.Some(nodes, maxNodeNames)))
	}
	return strings.Join(message.Capped(texts, maxCauses, "groups"), "; ")
}

func describeAllowed(maxUnavailable limit.Limit, excess limit.Excess) string {
	text := fmt.Sprintf("max_unavailable allows %d unavailable node(s)", excess.Allowed)
	switch {
	case maxUnavailable.Label == "":
		return text
	case excess.Group == "":
		return text + " without the label " + maxUnavailable.Label
	default:
		return text + " with the label " + maxUnavailable.Label + "=" + excess.Group
	}
}

func whyUnavailable(node *corev1.Node) string {
	switch {
	case node.Spec.Unschedulable:
		return "cordoned"
	case limit.IsUnavailable(node):
		return "not Ready"
	default:
		return "about to be cordoned by another task"
	}
}
