package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Len returns how many pods are tracked, including those that have gone.
func (t *Tracker) Len() int { return len(t.pods) }

// ToRemove lists the pods on the node that this drain removes.
func (t *Tracker) ToRemove() []*corev1.Pod { return podsOf(t.onNode(Remove)) }

// Targets lists the pods that this drain removes or has removed, and those that an earlier one has.
func (t *Tracker) Targets() []*corev1.Pod { return podsOf(t.where((*podState).isTarget)) }

// Remaining lists the pods that should have left the node, and have not.
func (t *Tracker) Remaining() []*corev1.Pod { return podsOf(t.where(t.isRemaining)) }

// ToLeave lists the pods that keep the node from being drained, whether or not they may be removed.
func (t *Tracker) ToLeave(now time.Time) []*corev1.Pod {
	return podsOf(t.where(func(p *podState) bool { return t.isAwaited(p, now) || t.isBlocking(p, now) }))
}

// Skipped lists the remaining pods that are past SkipWaitForDeleteTimeout.
func (t *Tracker) Skipped(now time.Time) []*corev1.Pod { return podsOf(t.skipped(now)) }

// ToFollowUp lists the pods that are no longer waited for, so that their replacements and volumes are next.
func (t *Tracker) ToFollowUp(now time.Time) []*corev1.Pod {
	return podsOf(t.where(func(p *podState) bool { return p.isTarget() && !t.isAwaited(p, now) }))
}

// PendingFollowUps returns for how many pods a replacement or a volume was outstanding at the last check.
func (t *Tracker) PendingFollowUps() int { return len(t.followUps) }

// where lists the pods that match, in the order in which they were first seen.
func (t *Tracker) where(matches func(*podState) bool) []*podState {
	var found []*podState
	for _, p := range t.pods {
		if matches(p) {
			found = append(found, p)
		}
	}
	return found
}

// onNode lists the pods that have one of the actions, and have not gone.
func (t *Tracker) onNode(actions ...Action) []*podState {
	return t.where(func(p *podState) bool { return !p.isGone() && slices.Contains(actions, p.action) })
}

func (t *Tracker) skipped(now time.Time) []*podState {
	return t.where(func(p *podState) bool { return t.isRemaining(p) && t.isSkipped(p, now) })
}

func (t *Tracker) blocking(now time.Time) []*podState {
	return t.where(func(p *podState) bool { return t.isBlocking(p, now) })
}

// isRemoved reports whether a pod has gone as far as the drain has to see it go.
func (t *Tracker) isRemoved(p *podState) bool {
	switch {
	case p.action != Remove:
		return false
	case p.isGone():
		return true
	case t.options.Wait:
		return false
	default:
		return p.request.accepted || !t.options.NeedsRequest(p.pod)
	}
}

func (t *Tracker) isRemaining(p *podState) bool {
	return p.action.mustLeave() && !p.isGone() && !t.isRemoved(p)
}

// isSkipped reports whether a pod is past SkipWaitForDeleteTimeout.
func (t *Tracker) isSkipped(p *podState, now time.Time) bool {
	skipAt := t.options.skipAt(p.pod)
	return !skipAt.IsZero() && !skipAt.After(now)
}

// isAwaited reports whether a pod is yet to be removed.
func (t *Tracker) isAwaited(p *podState, now time.Time) bool {
	return p.action == Remove && !t.isRemoved(p) && !t.isSkipped(p, now)
}

// isBlocking reports whether a pod has to leave, and may not be removed.
func (t *Tracker) isBlocking(p *podState, now time.Time) bool {
	return p.action.BlocksDrain() && !p.isGone() && !t.isSkipped(p, now)
}
