package drain

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/state"
)

// followUp is a wait for something that comes after a pod has gone: its replacement, or the detaching of its volumes.
type followUp interface {
	// prepare reads what can only be known before pods are evicted.
	prepare(ctx context.Context, pods []*corev1.Pod) error
	// restore adds what an earlier drain has recorded. It comes after prepare.
	restore(ctx context.Context, entries []state.RecordedPod) error
	// record returns the entries from which a later drain could restore the wait for pods.
	record(pods []*corev1.Pod) []state.RecordedPod
	// check returns a reason for each of pods that still has something to come.
	check(ctx context.Context, pods []*corev1.Pod) (state.Reasons, error)
}

// prepareFollowUps returns those that the options ask for, with what earlier drains have left to wait for.
func (n Node) prepareFollowUps(ctx context.Context, tracker *state.Tracker, ready *mostReady) ([]followUp, error) {
	var followUps []followUp
	if tracker.Options().WaitForReplacements {
		followUps = append(followUps, newReplacementWait(n.API, tracker.Options(), ready))
	}
	if tracker.Options().WaitForVolumeDetach {
		followUps = append(followUps, newDetachWait(n))
	}
	if len(followUps) == 0 {
		return nil, nil
	}
	pods := tracker.ToRemove()
	for _, f := range followUps {
		if err := retryDo(ctx, func() error { return f.prepare(ctx, pods) }); err != nil {
			return nil, err
		}
	}
	if err := n.restoreRecord(ctx, tracker, followUps); err != nil {
		return nil, err
	}
	return followUps, nil
}

// checkFollowUps tells the tracker what is still to come. If a read fails, the tracker keeps the last check's result.
func checkFollowUps(ctx context.Context, tracker *state.Tracker, followUps []followUp) (done bool, err error) {
	pending := state.Reasons{}
	for _, f := range followUps {
		reasons, err := f.check(ctx, tracker.ToFollowUp(time.Now()))
		if err != nil {
			tracker.OnReadFailed(err)
			return false, err
		}
		maps.Copy(pending, reasons)
	}
	tracker.OnFollowUpsChecked(pending)
	return len(pending) == 0, nil
}
