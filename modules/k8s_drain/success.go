package main

import (
	"fmt"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/kube"
)

// describeSuccess returns the task's result. For several nodes it only counts, as each has its own sentence.
func describeSuccess(taskState string, checkMode bool, nodes []*drain.NodeReport) string {
	if len(nodes) == 1 {
		return describeNode(taskState, checkMode, nodes[0])
	}
	changed, left, evicted := 0, 0, 0
	for _, node := range nodes {
		if node.Changed {
			changed++
		}
		if node.OthersCordon != nil {
			left++
		}
		evicted += len(node.Evicted)
	}
	summary := fmt.Sprintf("%d of %d nodes marked %s", changed, len(nodes), markingOf(taskState))
	if unchanged := len(nodes) - changed - left; unchanged > 0 {
		summary += fmt.Sprintf(", %d already marked", unchanged)
	}
	if left > 0 {
		summary += fmt.Sprintf(", %d left cordoned, as cordon_owner did not set the cordon", left)
	}
	return joinNonEmpty(" ", summary+".", describeEvicted(evicted, "the nodes", checkMode))
}

// describeNode has kubernetes.core's words, for all that it can do.
func describeNode(taskState string, checkMode bool, node *drain.NodeReport) string {
	if node.OthersCordon != nil {
		return fmt.Sprintf("node %s stays unschedulable, as %s.", node.Name, describeCordon(*node.OthersCordon))
	}
	verb := "already marked"
	if node.Changed {
		verb = "marked"
	}
	summary := fmt.Sprintf("node %s %s %s.", node.Name, verb, markingOf(taskState))
	return joinNonEmpty(" ", summary, describeEvicted(len(node.Evicted), "node", checkMode))
}

func markingOf(taskState string) string {
	if taskState == stateUncordon {
		return "schedulable"
	}
	return "unschedulable"
}

func describeEvicted(count int, from string, checkMode bool) string {
	switch {
	case count == 0:
		return ""
	case checkMode:
		return fmt.Sprintf("Would have deleted %d Pod(s) from %s if not in check mode.", count, from)
	default:
		return fmt.Sprintf("%d Pod(s) deleted from %s.", count, from)
	}
}

// describeNotBegun is for a node that a failed task has not come to.
func describeNotBegun(taskState string, node *drain.NodeReport) string {
	switch {
	case taskState != stateDrain:
		return fmt.Sprintf("node %s was not cordoned.", node.Name)
	case isCordoned(node):
		return fmt.Sprintf("the drain of node %s was not begun, and it stays cordoned.", node.Name)
	default:
		return fmt.Sprintf("the drain of node %s was not begun.", node.Name)
	}
}

// describeCordon says whose a cordon is.
func describeCordon(cordon kube.Cordon) string {
	switch {
	case cordon.Owner != "":
		return fmt.Sprintf("its cordon belongs to the cordon_owner %q", cordon.Owner)
	case len(cordon.Managers) > 0:
		return "its cordon was set by " + strings.Join(cordon.Managers, " and ") + ", without a cordon_owner"
	default:
		return "its cordon has no recorded owner"
	}
}
