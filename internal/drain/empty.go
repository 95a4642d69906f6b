package drain

import (
	"context"
	"time"

	"ferry.kube/internal/drain/state"
)

// nodeDrain is what the drain of one node is given.
type nodeDrain struct {
	Options
	// These are shared by the nodes of a task.
	mostReady  *mostReady
	successors *successors
	// isOneOfSeveral means that the node may have waited for its turn, so its cordon may have been lifted since.
	isOneOfSeveral bool
}

// empty removes the pods of a cordoned node until timed ends, and then completes the report under ctx.
func (n Node) empty(ctx, timed context.Context, report *NodeReport, drain nodeDrain) {
	defer func() { n.OnProgress(Progress{Node: n.Name, Phase: Ended}) }()
	tracker, resourceVersion, err := n.list(timed, drain.Options)
	if err != nil {
		report.Err = err
		return
	}
	if !drain.isOneOfSeveral && drain.Selector != "" && tracker.Len() == 0 {
		n.warnIfBusy(timed, drain.Selector)
	}

	followUps, err := n.prepare(timed, tracker, drain.mostReady)
	if err != nil {
		report.Err = err
		n.reportAborted(report, tracker)
		return
	}
	if drain.isOneOfSeveral {
		_ = n.refreshCordon(timed, tracker) // the tracker has the result, and a failed read is made again later
	}
	// The record precedes the first eviction, as the process can be killed at any time.
	n.saveRecord(timed, tracker, followUps, false)
	drain.successors.expect(tracker.ToRemove())

	report.tracker, report.followUps = tracker, followUps
	n.finish(ctx, timed, report, resourceVersion)
}

// finish is the part of empty that begins with the evictions. resourceVersion is that of the tracker's last list.
func (n Node) finish(ctx, timed context.Context, report *NodeReport, resourceVersion string) {
	err := n.evict(timed, report.tracker, resourceVersion)
	if err == nil {
		err = n.wait(timed, report.tracker, report.followUps)
	}
	n.conclude(ctx, report, err)
}

// reportAborted reports on a drain that could not begin.
func (n Node) reportAborted(report *NodeReport, tracker *state.Tracker) {
	n.reportOutcome(report, tracker.Abort(time.Now()))
}

func (n Node) reportOutcome(report *NodeReport, outcome state.Outcome) {
	report.Outcome = outcome
	report.hasOutcome = true
	for _, warning := range outcome.Warnings {
		n.Warn(&PodsWarning{Node: n.Name, Warning: warning})
	}
}
