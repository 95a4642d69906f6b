package main

import (
	"errors"
	"fmt"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// describeWarning returns the task's warnings for one of the engine's.
func describeWarning(warning error) []string {
	if aboutPods, ok := errors.AsType[*drain.PodsWarning](warning); ok {
		return describePodsWarning(aboutPods)
	}
	if noMatch, ok := errors.AsType[*drain.NoMatchWarning](warning); ok {
		return []string{fmt.Sprintf("pod_selectors (%s) match no pod on node %s, which has %d pod(s) to evict "+
			"without them. If that is not meant, compare the selectors with the pods' labels.",
			noMatch.Selector, noMatch.Node, noMatch.Pods)}
	}
	if denied, ok := errors.AsType[*drain.PermissionWarning](warning); ok {
		missing := describeRequirements(denied.Missing)
		return []string{"With this user's RBAC permissions the drain would fail: " + missing + "."}
	}
	if unsaved, ok := errors.AsType[*drain.RecordWarning](warning); ok {
		return []string{fmt.Sprintf("The annotation %s of node %s could not be updated, "+
			"so a repeat of this task may not wait for the right replacements and volumes: %s",
			kube.AwaitedAnnotation, unsaved.Node, describeError(unsaved.Err))}
	}
	if notReady, ok := errors.AsType[*drain.NotReadyWarning](warning); ok {
		return []string{fmt.Sprintf("Node %s is not Ready now, so the task would wait: %s.",
			notReady.Node, describeError(notReady.Problem))}
	}
	if unread, ok := errors.AsType[*drain.BudgetReadWarning](warning); ok {
		return []string{"Disruption budgets could not be read, and may hold the drain up: " + describeError(unread.Err)}
	}
	return []string{describeError(warning)}
}

func describePodsWarning(warning *drain.PodsWarning) []string {
	var texts []string
	add := func(format string, args ...any) { texts = append(texts, fmt.Sprintf(format, args...)) }
	names := podNames(warning.Pods)
	switch warning.Kind {
	case state.WarnBudgetBlocks:
		explain := func(entry state.Entry) explanation { return explainReason(entry.Reason) }
		for _, group := range message.GroupByCause(warning.Pods, explain) {
			var blocked summary
			blocked.addPods(group.Items)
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
	}
	return texts
}
