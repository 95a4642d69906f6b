package state

import (
	"slices"
	"time"
)

// Status is a snapshot of what a drain is waiting for.
type Status struct {
	// Waiting has the pods that keep the drain from being done, each with a Reason.
	Waiting []Entry
	// Total counts the pods that have to leave or have left.
	Total int
	// ExpectsSuccessor means that a successor of an evicted pod may still land on the node.
	ExpectsSuccessor bool
	// LastReadErr says why the last read of the cluster failed, if it did.
	LastReadErr error
}

// Status returns where a running drain stands.
func (t *Tracker) Status(now time.Time) Status {
	status := Status{ExpectsSuccessor: t.expectsSuccessor(now), LastReadErr: t.lastReadErr}
	for _, p := range t.pods {
		if p.isTarget() || p.action.BlocksDrain() {
			status.Total++
		}
		reason := t.followUps[p.pod.UID]
		if t.isAwaited(p, now) || t.isBlocking(p, now) {
			reason = t.explain(p, Details{}, now)
		}
		if reason != nil {
			status.Waiting = append(status.Waiting, t.entry(p, reason, now))
		}
	}
	return status
}

// Unfinished is what a drain that has ended has left undone.
type Unfinished struct {
	CordonLifted bool
	// Refusal is the first error that was not worth a retry, if any. Its pod is the first of Pods.
	Refusal error
	// Blocked means that some of Pods may not be removed.
	Blocked bool
	// Pods has the pods that the drain is not done with, each with a Reason. Those that waiting cannot help lead.
	Pods []Entry
	// LastReadErr says why the last read of the cluster failed, if it did.
	LastReadErr error
}

// IsFailure reports whether the drain has failed even if it was not interrupted.
func (s Unfinished) IsFailure() bool { return s.CordonLifted || s.Refusal != nil || s.Blocked }

// Unfinished returns what is left undone. reasons explains the pods of Remaining.
func (t *Tracker) Unfinished(reasons Reasons, now time.Time) Unfinished {
	blocking := t.blocking(now)
	running := t.where(func(p *podState) bool { return t.isAwaited(p, now) && !p.isLeaving() })
	terminating := t.where(func(p *podState) bool { return t.isAwaited(p, now) && p.isLeaving() })
	followingUp := t.where(func(p *podState) bool { return !t.isAwaited(p, now) && t.followUps[p.pod.UID] != nil })

	unfinished := Unfinished{CordonLifted: t.cordonLifted, Blocked: len(blocking) > 0, LastReadErr: t.lastReadErr}
	if t.failed != nil {
		reason := reasons[t.failed.pod.UID]
		if reason == nil {
			// The pod has gone since the refusal.
			reason = explainRefusal(t.failed, Details{})
		}
		unfinished.Refusal = t.failed.request.refusal
		unfinished.Pods = []Entry{t.entry(t.failed, reason, now)}
	}
	for _, p := range slices.Concat(blocking, running, terminating, followingUp) {
		if p == t.failed {
			continue
		}
		reason := t.followUps[p.pod.UID]
		if reason == nil {
			reason = reasons[p.pod.UID]
		}
		unfinished.Pods = append(unfinished.Pods, t.entry(p, reason, now))
	}
	return unfinished
}
