package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

// Request is the decision to remove a pod now. It shares nothing mutable with the tracker, so another goroutine may
// carry it out. It is in flight until OnResponse, OnRestarted, OnRestartFailed or OnCordonCheckFailed is called.
type Request struct {
	Pod *corev1.Pod
	// Delete asks for a deletion in place of an eviction.
	Delete bool
	// CheckCordon asks to confirm the cordon first, as it should have kept this pod away.
	CheckCordon bool
	// TrySurge asks to restart the pod's Deployment in place of an eviction, if that is safe.
	TrySurge bool
	// TakingOver is set for a pod that an earlier restart has put beside the old one. See [Surge.MustWait].
	TakingOver bool
}

// queuedRequest is a pod and when its request is due.
type queuedRequest struct {
	*podState
	dueAt time.Time
}

// TakeDue returns the requests to send now, and counts them as in flight. wakeAt is the next time at which a decision
// may change without an event, or the zero time if there is none.
func (t *Tracker) TakeDue(now time.Time) (requests []Request, wakeAt time.Time) {
	wakeBy := func(at time.Time) {
		if at.After(now) && (wakeAt.IsZero() || at.Before(wakeAt)) {
			wakeAt = at
		}
	}
	freeSlots := kube.MaxInFlight - t.inFlight()
	for _, queued := range t.queue(now) {
		wakeBy(queued.dueAt)
		if len(requests) < freeSlots && !queued.dueAt.After(now) {
			requests = append(requests, t.startRequest(queued.podState, now))
		}
	}
	wakeBy(t.jobDeadline())
	for _, p := range t.pods {
		wakeBy(p.successorDeadline())
		wakeBy(t.options.skipAt(p.pod))
	}
	return requests, wakeAt
}

func (t *Tracker) startRequest(p *podState, now time.Time) Request {
	p.request.inFlight = true
	p.request.sentAt = now
	p.protection = ProtectionOf(p.pod)
	return Request{
		Pod:         p.pod,
		Delete:      t.options.DisableEviction || p.deletedFor != nil,
		CheckCordon: p.unexpected,
		TrySurge:    t.shouldTrySurge(p),
		TakingOver:  t.isTakingOver(p),
	}
}

// queue lists the requests to send, soonest first. First attempts lead, so that retries cannot crowd them out.
func (t *Tracker) queue(now time.Time) []queuedRequest {
	var queue []queuedRequest
	deferCritical := t.defersCriticalPods(now)
	hasProbe := map[string]bool{} // by budget
	for _, p := range t.pods {
		if !t.shouldSendRequest(p, now) || (deferCritical && isCritical(p.pod)) {
			continue
		}
		dueAt := p.request.respondedAt.Add(p.request.retryDelay)
		// One pod probes a budget for all that it holds. Together they would only contend for its status.
		if budget := p.request.budget; budget != "" && !hasProbe[budget] {
			hasProbe[budget] = true
			dueAt = t.nextProbeAt(p)
		}
		retryIsPointless := t.failed != nil && p.request.refusal != nil
		if !p.request.inFlight && !retryIsPointless {
			queue = append(queue, queuedRequest{p, p.request.notAfterLastEviction(dueAt)})
		}
	}
	slices.SortStableFunc(queue, func(a, b queuedRequest) int { return a.dueAt.Compare(b.dueAt) })
	return queue
}

func (t *Tracker) shouldSendRequest(p *podState, now time.Time) bool {
	needsRequest := t.isAwaited(p, now) && !p.request.accepted && t.options.NeedsRequest(p.pod)
	return needsRequest && !t.isLeftToRollout(p) && !t.isLeftToFinish(p, now)
}

// defersCriticalPods reports whether CriticalLast still holds the system-critical pods back.
func (t *Tracker) defersCriticalPods(now time.Time) bool {
	if !t.options.CriticalLast {
		return false
	}
	return slices.ContainsFunc(t.pods, func(p *podState) bool { return t.isAwaited(p, now) && !isCritical(p.pod) })
}

// nextProbeAt returns when to try a budget again. That is at once after an event that may have opened it. Otherwise
// the probe polls, as the budget's watch may be forbidden.
func (t *Tracker) nextProbeAt(p *podState) time.Time {
	lastEventAt := t.lastEventAt[p.pod.Namespace]
	if budgetEventAt := t.lastEventAt[p.request.budget]; budgetEventAt.After(lastEventAt) {
		lastEventAt = budgetEventAt
	}
	respondedAt := p.request.respondedAt
	if lastEventAt.After(p.request.sentAt) {
		return respondedAt
	}
	return respondedAt.Add(PollDelay(respondedAt.Sub(lastEventAt), t.options.MaxDelay))
}

func (t *Tracker) inFlight() int {
	count := 0
	for _, p := range t.pods {
		if p.request.inFlight {
			count++
		}
	}
	return count
}
