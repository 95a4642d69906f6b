package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// outcome is what the engine has done, in any state.
type outcome struct {
	nodeChanged bool         // it was cordoned or uncordoned
	report      drain.Report // of a drain
	err         error
}

func drainOutcome(report drain.Report, err error) outcome {
	return outcome{nodeChanged: report.Cordoned, report: report, err: err}
}

// podResult is an element of the result's lists.
type podResult struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Reason    string `json:"reason,omitempty"`
}

// newResult returns the task's result, and its failure in the module's words.
func newResult(o options, checkMode bool, out outcome) (ansible.Result, error) {
	result := ansible.Result{"changed": out.nodeChanged || out.report.TouchedPods}
	if o.State == stateDrain {
		result["evicted"] = podResults(out.report.Evicted, evictedReason)
		result["ignored"] = podResults(out.report.Ignored, plainReason)
		result["remaining"] = podResults(out.report.Remaining, remainingReason)
		result["returned"] = podResults(out.report.Returned, plainReason)
	}
	if out.err == nil {
		result["result"] = describeSuccess(o, checkMode, out)
		return result, nil
	}
	if status, ok := kube.StatusOf(out.err); ok {
		result["status"] = status.Code
	}
	return result, errors.New(describeFailure(out.err, out.report.CordonUndone, o.DeleteOptions.Wait))
}

// podResults sorts by namespace and name. The list is never nil, so that a playbook's loop over it evaluates.
func podResults(entries []state.Entry, reasonOf func(state.Entry) string) []podResult {
	results := make([]podResult, len(entries))
	for i, entry := range entries {
		results[i] = podResult{Namespace: entry.Pod.Namespace, Name: entry.Pod.Name, Reason: reasonOf(entry)}
	}
	slices.SortStableFunc(results, func(a, b podResult) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return results
}

func plainReason(entry state.Entry) string { return explainReason(entry.Reason).reason }

func evictedReason(entry state.Entry) string {
	notes := []string{plainReason(entry), explainReason(entry.FollowUp).reason, describeSurge(entry.Surge)}
	if entry.NoController {
		notes = append(notes, "none of its owners is a controller, so it may not come back")
	}
	return joinNonEmpty("; ", notes...)
}

func remainingReason(entry state.Entry) string {
	if !entry.Skipped {
		return plainReason(entry)
	}
	skipped := "skip_wait_for_delete_timeout gave up on it: " + plainReason(entry)
	return joinNonEmpty("; ", skipped, explainReason(entry.FollowUp).reason)
}

// describeSuccess has kubernetes.core's words.
func describeSuccess(o options, checkMode bool, out outcome) string {
	verb := "already marked"
	if out.nodeChanged {
		verb = "marked"
	}
	marking := "unschedulable"
	if o.State == stateUncordon {
		marking = "schedulable"
	}
	summary := fmt.Sprintf("node %s %s %s.", o.Name, verb, marking)
	evicted := len(out.report.Evicted)
	switch {
	case evicted == 0:
		return summary
	case checkMode:
		return fmt.Sprintf("%s Would have deleted %d Pod(s) from node if not in check mode.", summary, evicted)
	default:
		return fmt.Sprintf("%s %d Pod(s) deleted from node.", summary, evicted)
	}
}
