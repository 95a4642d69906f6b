package main

import (
	"cmp"
	"errors"
	"slices"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

// podResult is an element of the result's lists of pods.
type podResult struct {
	Namespace string         `json:"namespace"`
	Name      string         `json:"name"`
	Node      string         `json:"node,omitempty"`
	Cause     forecast.Cause `json:"cause,omitempty"`
	Reason    string         `json:"reason,omitempty"`
}

// podLists are the result's lists that sort the pods by what has become of them.
var podLists = []struct {
	key      string
	entries  func(state.Outcome) []state.Entry
	reasonOf func(state.Entry) string
}{
	{"evicted", func(o state.Outcome) []state.Entry { return o.Evicted }, evictedReason},
	{"ignored", func(o state.Outcome) []state.Entry { return o.Ignored }, plainReason},
	{"remaining", func(o state.Outcome) []state.Entry { return o.Remaining }, remainingReason},
	{"returned", func(o state.Outcome) []state.Entry { return o.Returned }, plainReason},
}

// newResult returns the task's result, and its failure in the module's words. No list is nil, so that a playbook's loop
// over it evaluates.
func newResult(o options, checkMode bool, report drain.Report, err error) (ansible.Result, error) {
	result := ansible.Result{"changed": slices.ContainsFunc(report.Nodes, hasChanged)}
	if len(report.Nodes) == 1 && report.Nodes[0].Found != nil {
		result["was_cordoned"] = report.Nodes[0].Found.Spec.Unschedulable
	}
	if o.isForSeveral() {
		result["nodes"] = nodeResults(o, checkMode, report.Nodes, err != nil)
	}
	if o.State == stateDrain {
		for _, list := range podLists {
			result[list.key] = podResults(report.Nodes, list.entries, list.reasonOf, o.isForSeveral())
		}
	}
	if o.State == stateDrain && (checkMode || o.Preflight) {
		result["blockers"] = blockerResults(report.Blockers)
	}
	if err == nil {
		result["result"] = describeSuccess(o.State, checkMode, report.Nodes)
		return result, nil
	}
	if status, ok := kube.StatusOf(err); ok {
		result["status"] = status.Code
	}
	return result, errors.New(describeFailure(report.Nodes, err, o.DeleteOptions.Wait))
}

func hasChanged(node *drain.NodeReport) bool { return node.Changed || node.TouchedPods }

func nodeResults(o options, checkMode bool, nodes []*drain.NodeReport, taskFailed bool) []ansible.Result {
	results := []ansible.Result{}
	for _, node := range nodes {
		result := ansible.Result{"name": node.Name, "changed": hasChanged(node), "failed": node.Err != nil}
		if node.Found != nil {
			result["was_cordoned"] = node.Found.Spec.Unschedulable
		}
		if o.State == stateDrain {
			result["drained"] = node.Drained
		}
		switch {
		case node.Err != nil:
			result["msg"] = describeNodeFailure(node, o.DeleteOptions.Wait)
		case taskFailed && !hasSucceeded(o.State, node):
			result["result"] = describeNotBegun(o.State, node)
		default:
			result["result"] = describeNode(o.State, checkMode, node)
		}
		results = append(results, result)
	}
	return results
}

// hasSucceeded is for a node without an error, in a task that has failed.
func hasSucceeded(taskState string, node *drain.NodeReport) bool {
	if taskState == stateDrain {
		return node.Drained
	}
	return taskState == stateUncordon || isCordoned(node)
}

// isCordoned is for a cordon or a drain.
func isCordoned(node *drain.NodeReport) bool {
	return node.Changed || (node.Found != nil && node.Found.Spec.Unschedulable)
}

// podResults sorts by namespace and name.
func podResults(
	nodes []*drain.NodeReport, entries func(state.Outcome) []state.Entry, reasonOf func(state.Entry) string,
	namesNode bool,
) []podResult {
	results := []podResult{}
	for _, node := range nodes {
		for _, entry := range entries(node.Outcome) {
			result := podResult{Namespace: entry.Pod.Namespace, Name: entry.Pod.Name, Reason: reasonOf(entry)}
			if namesNode {
				result.Node = node.Name
			}
			results = append(results, result)
		}
	}
	slices.SortStableFunc(results, func(a, b podResult) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return results
}

func blockerResults(blockers []forecast.Blocker) []podResult {
	results := []podResult{}
	for _, blocker := range blockers {
		explained := explainBlocker(blocker)
		results = append(results, podResult{
			Namespace: blocker.Pod.Namespace,
			Name:      blocker.Pod.Name,
			Node:      blocker.Pod.Spec.NodeName,
			Cause:     blocker.Cause,
			Reason:    message.Sentences(explained.reason, explained.remedy),
		})
	}
	return results
}

func plainReason(entry state.Entry) string { return explainReason(entry.Reason).reason }

func evictedReason(entry state.Entry) string {
	notes := []string{
		plainReason(entry), describeDeletion(entry), explainReason(entry.FollowUp).reason, describeSurge(entry.Surge),
	}
	if entry.NoController {
		notes = append(notes, noControllerReason)
	}
	return joinNonEmpty("; ", notes...)
}

func remainingReason(entry state.Entry) string {
	reason := joinNonEmpty("; ", plainReason(entry), describeDeletion(entry))
	if !entry.Skipped {
		return reason
	}
	skipped := "skip_wait_for_delete_timeout gave up on it: " + reason
	return joinNonEmpty("; ", skipped, explainReason(entry.FollowUp).reason)
}
