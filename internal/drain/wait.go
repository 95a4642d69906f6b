package drain

import (
	"context"
	"time"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/retry"
)

// delayPerPod slows down a poll that has to read about many pods.
const delayPerPod = 50 * time.Millisecond

// wait follows the evictions. It waits for the follow-ups, evicts the pods that have come meanwhile, and confirms the
// cordon. Its error says why the wait has ended early. The tracker knows of any other failure.
func (n Node) wait(ctx context.Context, tracker *state.Tracker, followUps []followUp) error {
	for !tracker.HasFailed() {
		if len(followUps) == 0 || len(tracker.Blocking(time.Now())) > 0 {
			return n.confirmCordon(ctx, tracker)
		}
		resourceVersion, err := n.awaitFollowUps(ctx, tracker, followUps)
		if err != nil || tracker.IsCordonLifted() {
			return err
		}
		if !tracker.AwaitsPods(time.Now()) {
			return n.confirmCordon(ctx, tracker)
		}
		if err := n.evict(ctx, tracker, resourceVersion); err != nil {
			return err
		}
	}
	return nil
}

// confirmCordon is the last step of a wait, as an empty node is drained only while it is cordoned.
func (n Node) confirmCordon(ctx context.Context, tracker *state.Tracker) error {
	return pollPolicy(tracker).Poll(ctx, func() (bool, error) { return true, n.refreshCordon(ctx, tracker) })
}

// awaitFollowUps polls until they are done or the cordon is lifted. It ends with a list, which finds the pods that
// have come in the meantime, and returns that list's version.
func (n Node) awaitFollowUps(
	ctx context.Context, tracker *state.Tracker, followUps []followUp,
) (resourceVersion string, err error) {
	cordonCheckedAt := time.Now()
	err = pollPolicy(tracker).Poll(ctx, func() (bool, error) {
		done, err := checkFollowUps(ctx, tracker, followUps)
		if err == nil && !done && time.Since(cordonCheckedAt) >= cordonCheckInterval {
			cordonCheckedAt = time.Now()
			err = n.refreshCordon(ctx, tracker)
		}
		if !done && !tracker.IsCordonLifted() {
			n.reportStatus(tracker)
			return false, err
		}
		resourceVersion, err = n.refreshPods(ctx, tracker)
		return true, err
	})
	return resourceVersion, err
}

// pollPolicy polls until its context ends, and more slowly as time passes.
func pollPolicy(tracker *state.Tracker) retry.Policy {
	maxDelay := tracker.Options().MaxDelay
	return retry.Policy{
		IsTransient: newTransientCheck(),
		Backoff: func(_ int, elapsed time.Duration) time.Duration {
			forPods := time.Duration(tracker.PendingFollowUps()) * delayPerPod
			return max(state.PollDelay(elapsed, maxDelay), min(forPods, maxDelay))
		},
	}
}
