package state

import (
	"errors"
	"time"
)

// IsPolicyRefusal reports whether a disruption budget or an admission rule has refused an eviction. A missing
// permission or an outage is no such refusal.
func IsPolicyRefusal(err error) bool {
	if errors.As(err, new(*RestartError)) {
		return false
	}
	return IsBudgetRefusal(err) || IsBudgetOverlap(err) || IsAdmissionRefusal(err)
}

// mayDeleteAfter reports whether DeleteAfter is the way past a pod's refusal.
func (t *Tracker) mayDeleteAfter(p *podState, refusal error) bool {
	wasEviction := !t.options.DisableEviction && p.deletedFor == nil
	return t.options.DeleteAfter > 0 && wasEviction && IsPolicyRefusal(refusal)
}

// scheduleDeletion takes a refusal for which mayDeleteAfter holds. The pod is deleted only if an eviction that was sent
// after the deadline is refused too, as the budget may have opened since the last retry.
func (t *Tracker) scheduleDeletion(p *podState, refusal error, now time.Time) {
	request := &p.request
	if request.lastEvictionAt.IsZero() {
		request.lastEvictionAt = now.Add(t.options.DeleteAfter)
	}
	if request.sentAt.Before(request.lastEvictionAt) {
		return
	}
	p.deletedFor = refusal
	request.budget = ""
	request.retryDelay = 0
}

// notAfterLastEviction moves a retry forward to the deadline of DeleteAfter.
func (r requestState) notAfterLastEviction(dueAt time.Time) time.Time {
	if r.sentAt.Before(r.lastEvictionAt) && dueAt.After(r.lastEvictionAt) {
		return r.lastEvictionAt
	}
	return dueAt
}
