package drain

import (
	"context"
	"errors"
	"fmt"
	"time"

	"ferry.kube/internal/drain/state"
)

// concludeTimeout limits the reads that end a drain, and then once more the update of the node's record.
const concludeTimeout = 3 * time.Second

// withConcludeTimeout gives its context a cause, as a request that it ends is quoted in the task's message.
func withConcludeTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return withTimeout(ctx, concludeTimeout, fmt.Errorf("the API server did not answer within %v", concludeTimeout))
}

// conclude reports on a drain that was carried out. interruption is what has ended it early, if anything.
func (n Node) conclude(ctx context.Context, report *NodeReport, interruption error) {
	tracker, followUps := report.tracker, report.followUps
	readCtx, cancel := withConcludeTimeout(ctx)
	defer cancel()
	if errors.Is(interruption, ErrTimeout) || tracker.HasFailed() {
		if done := n.refreshAll(readCtx, tracker, followUps); done {
			interruption = nil
		}
	}

	now := time.Now()
	reasons := n.explain(readCtx, tracker, tracker.Remaining())
	n.reportOutcome(report, tracker.Outcome(reasons, now))
	unfinished := tracker.Unfinished(reasons, now)
	succeeded := interruption == nil && !unfinished.IsFailure()

	saveCtx, cancel := withConcludeTimeout(context.WithoutCancel(ctx))
	defer cancel()
	n.saveRecord(saveCtx, tracker, followUps, succeeded)

	// Pods that were already terminating got no request, but count as a change, as the drain has waited for them.
	sawPodsGo := succeeded && tracker.Options().Wait && len(report.Evicted) > 0
	report.TouchedPods = tracker.HasTouchedPods() || sawPodsGo
	report.Changed = report.Changed && !tracker.IsCordonLifted()
	report.Drained = succeeded
	if !succeeded {
		report.Err = &IncompleteError{Node: n.Name, Unfinished: unfinished, Interruption: interruption}
	}
}

// refreshAll reads everything once more, and reports whether the drain is done after all. A watch on a dead link, or
// a slow poll, may not have told.
func (n Node) refreshAll(ctx context.Context, tracker *state.Tracker, followUps []followUp) (done bool) {
	// The tracker keeps the errors of these reads for the report.
	_, _ = n.refreshPods(ctx, tracker)
	followUpsDone, _ := checkFollowUps(ctx, tracker, followUps)
	if !tracker.IsCordonLifted() {
		if err := n.refreshCordon(ctx, tracker); err != nil {
			return false
		}
	}
	return followUpsDone && !tracker.AwaitsPods(time.Now())
}
