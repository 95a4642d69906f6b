package main

import (
	"fmt"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// describeWarning returns the task's warnings for one of the engine's.
func describeWarning(warning error) []string {
	switch warning := warning.(type) { //nolint:errorlint // The engine wraps no warning.
	case *drain.PodsWarning:
		return describePodsWarning(warning)
	case *drain.BlockersWarning:
		return describeBlockers(warning.Blockers)
	default:
		return []string{describeSingleWarning(warning)}
	}
}

func describeSingleWarning(warning error) string {
	switch w := warning.(type) { //nolint:errorlint // as above
	case *drain.NoMatchWarning:
		verb := "has"
		if len(w.Nodes) > 1 {
			verb = "have"
		}
		return fmt.Sprintf("pod_selectors (%s) match no pod on %s, which %s %d pod(s) to evict without them. "+
			"If that is not meant, compare the selectors with the pods' labels.",
			w.Selector, nameNodes(w.Nodes), verb, w.Pods)
	case *drain.PermissionWarning:
		return "With this user's RBAC permissions the drain would fail: " + describeRequirements(w.Missing) + "."
	case *drain.RecordWarning:
		return fmt.Sprintf("The annotation %s of node %s could not be updated, "+
			"so a repeat of this task may not wait for the right replacements and volumes: %s",
			kube.AwaitedAnnotation, w.Node, describeError(w.Err))
	case *drain.NotReadyWarning:
		return fmt.Sprintf("Node %s is not Ready now, so the task would wait: %s.", w.Node, describeError(w.Problem))
	case *drain.GapWarning:
		var gap summary
		gap.addGap(w.Gap)
		return gap.String()
	case *drain.LimitWarning:
		return "The task would wait before it cordons: " + describeExcesses(w.Limit, w.Excesses) + "."
	case *drain.UnlabelledWarning:
		return fmt.Sprintf("The label %s of max_unavailable_per is missing on %s. "+
			"All nodes without it count as one group.", w.Label, nameNodes(w.Nodes))
	case *drain.OthersCordonWarning:
		return fmt.Sprintf("Node %s stays cordoned, as %s. To lift that cordon too, leave cordon_owner out.",
			w.Node, describeCordon(w.Cordon))
	default:
		return describeError(warning)
	}
}

func describePodsWarning(warning *drain.PodsWarning) []string {
	var texts []string
	add := func(format string, args ...any) { texts = append(texts, fmt.Sprintf(format, args...)) }
	names := podNames(warning.Pods)
	switch warning.Kind {
	case state.WarnBudgetBlocks:
		for _, group := range groupByCause(explainEntries(warning.Pods)) {
			var blocked summary
			blocked.addExplained(group.Items, maxNames)
			texts = append(texts, blocked.String())
		}
	case state.WarnMirror:
		add("cannot delete mirror Pods using API server: %s.", strings.Join(names, ","))
	case state.WarnOwnPod:
		add("Pod %s was left on node %s, because this task runs in it. "+
			"To empty the node, run the task from another one.", names[0], warning.Node)
	case state.WarnNoController:
		add("The drain of node %s evicts pods that may never come back, as none of their owners is a controller: %s.",
			warning.Node, someOf(names))
	case state.WarnNoSurge:
		for _, entry := range warning.Pods {
			add("Pod %s is left to a plain eviction: %s.", entry.Pod, describeSurge(entry.Surge))
		}
	case state.WarnSkipped:
		add("skip_wait_for_delete_timeout gave up on pods that may still be running on node %s: %s.",
			warning.Node, someOf(names))
	case state.WarnReturned:
		add("Pods came back to node %s in place of evicted ones, and were left there: %s. "+
			"Look for a nodeName, or a toleration of the cordon.", warning.Node, someOf(names))
	case state.WarnDeleted:
		add("delete_after deleted pods of node %s whose eviction was still refused, "+
			"without regard for their disruption budgets: %s.", warning.Node, someOf(names))
	case state.WarnInterrupted:
		add("The drain of node %s evicts pods that have not finished: %s. %s.",
			warning.Node, describeInterrupted(warning.Pods), jobRemedy)
	case state.WarnOverdue:
		add("The drain of node %s evicted pods that had not finished within wait_for_jobs: %s.",
			warning.Node, describeInterrupted(warning.Pods))
	}
	return texts
}

func describeInterrupted(pods []state.Entry) string {
	var described []string
	for _, entry := range pods {
		why := "annotated " + entry.Interrupted.Annotation
		if job := entry.Interrupted.Job; job != "" {
			why = "of Job " + job
		}
		described = append(described, fmt.Sprintf("%s (%s)", entry.Pod, why))
	}
	return message.Some(described, maxCauses)
}
