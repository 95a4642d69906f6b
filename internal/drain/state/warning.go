package state

import (
	"slices"
	"time"
)

// WarningKind says what is wrong with the pods of a Warning.
type WarningKind string

// The kinds of warnings, in the order in which an Outcome has them.
const (
	WarnBudgetBlocks WarningKind = "budgets would refuse the eviction"
	WarnMirror       WarningKind = "mirror pods cannot be removed"
	WarnOwnPod       WarningKind = "this process runs in the pod"
	WarnNoController WarningKind = "no owner is a controller"
	WarnNoSurge      WarningKind = "the Deployment cannot be restarted"
	WarnSkipped      WarningKind = "the wait for the deletion was skipped"
	WarnReturned     WarningKind = "pods came back in place of evicted ones"
	WarnDeleted      WarningKind = "pods were deleted, as their eviction was refused"
	WarnOverdue      WarningKind = "protected pods did not finish in time"
	WarnInterrupted  WarningKind = "protected pods were not waited for"
)

// Warning is about one or more pods that do not fail the drain.
type Warning struct {
	Kind WarningKind
	Pods []Entry
}

func (t *Tracker) warnings(evicted, remaining []*podState, now time.Time) []Warning {
	pods := map[WarningKind][]*podState{
		WarnMirror:   t.onNode(IgnoreMirror),
		WarnOwnPod:   t.onNode(IgnoreOwn),
		WarnReturned: t.onNode(IgnoreReturned),
	}
	unfinishedKind := WarnInterrupted
	if t.options.WaitForJobs > 0 {
		unfinishedKind = WarnOverdue
	}
	for i, p := range slices.Concat(evicted, remaining) {
		isEvicted := i < len(evicted)
		if HasOnlyNonControllerOwners(p.pod) && (isEvicted || p.request.mayHaveSucceeded()) {
			pods[WarnNoController] = append(pods[WarnNoController], p)
		}
		if p.surge.FellBack() && !t.isTakingOver(p) {
			pods[WarnNoSurge] = append(pods[WarnNoSurge], p)
		}
		if !isEvicted && t.isSkipped(p, now) {
			pods[WarnSkipped] = append(pods[WarnSkipped], p)
		}
		if p.wasDisrupted() && p.deletedFor != nil {
			pods[WarnDeleted] = append(pods[WarnDeleted], p)
		}
		if p.wasDisrupted() && p.protection.IsSet() {
			pods[unfinishedKind] = append(pods[unfinishedKind], p)
		}
	}
	var warnings []Warning
	order := []WarningKind{
		WarnMirror, WarnOwnPod, WarnNoController, WarnNoSurge, WarnSkipped, WarnReturned, WarnDeleted, unfinishedKind,
	}
	for _, kind := range order {
		if len(pods[kind]) > 0 {
			warnings = append(warnings, Warning{kind, t.entries(pods[kind], nil, now)})
		}
	}
	return warnings
}
