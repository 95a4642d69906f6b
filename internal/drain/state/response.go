package state

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// ErrCordonLifted means that the node was found schedulable during the drain.
var ErrCordonLifted = errors.New("the cordon was lifted during the drain")

// OnResponse takes the result of an eviction or a deletion.
func (t *Tracker) OnResponse(uid types.UID, err error, now time.Time) {
	p := t.byUID[uid]
	if IsAccepted(err) {
		p.request = requestState{accepted: true}
		t.lastEventAt[p.pod.Namespace] = now
		return
	}
	if IsAmbiguous(err) {
		p.request.ambiguous = true
	}
	t.recordRefusal(p, err, now)
}

// OnCordonCheckFailed takes the error that has stopped a request with CheckCordon before it was sent.
func (t *Tracker) OnCordonCheckFailed(uid types.UID, err error, now time.Time) {
	p := t.byUID[uid]
	if errors.Is(err, ErrCordonLifted) {
		p.request.inFlight = false
		t.OnCordonLifted()
		return
	}
	// A read that got no response has changed nothing, so the request does not become ambiguous.
	t.recordRefusal(p, err, now)
}

// OnRequestsAbandoned takes the fact that the responses to the requests in flight will never be read.
func (t *Tracker) OnRequestsAbandoned() {
	for _, p := range t.pods {
		if p.request.inFlight {
			p.request.inFlight = false
			p.request.ambiguous = true
		}
	}
}

// OnBudgetOpened takes a watch's event that a budget allows a disruption, or was deleted.
func (t *Tracker) OnBudgetOpened(budget types.NamespacedName, now time.Time) {
	t.lastEventAt[budget.String()] = now
}

// LastRefusal returns the error of the last request for a pod, or nil if it was not refused.
func (t *Tracker) LastRefusal(uid types.UID) error { return t.byUID[uid].request.refusal }

// recordRefusal schedules a retry, or fails the drain if there is no point in one.
func (t *Tracker) recordRefusal(p *podState, err error, now time.Time) {
	request := &p.request
	request.inFlight = false
	request.respondedAt = now
	request.refusal = err
	request.refusals++
	request.budget = refusingBudget(err, p.pod.Namespace)

	backoff := retry.Exponential(MinDelay, 2, t.options.MaxDelay)(request.refusals, 0)
	if request.budget == "" {
		request.retryDelay = retry.DelayFrom(t.jitter.Int64N, backoff, err)
	} else {
		// A budget's Retry-After is a constant 10 s, and its watch tells better when to retry.
		request.retryDelay = backoff
		if _, known := t.lastEventAt[request.budget]; !known {
			t.lastEventAt[request.budget] = request.sentAt
		}
	}

	if t.mayDeleteAfter(p, err) {
		t.scheduleDeletion(p, err, now)
		return
	}
	permanent := t.isPermanent(err, now)
	if permanent && t.failed == nil && !p.isGone() && t.options.NeedsRequest(p.pod) {
		t.failed = p
	}
}

// isPermanent reports whether a refusal ends the drain.
func (t *Tracker) isPermanent(refusal error, now time.Time) bool {
	status, _ := kube.StatusOf(refusal)
	switch status.Code {
	case http.StatusTooManyRequests:
		return !t.options.Wait && strings.Contains(status.Message, "disruption budget")
	case http.StatusInternalServerError:
		return IsBudgetOverlap(refusal)
	case http.StatusConflict:
		return false
	default:
		return !isBudgetBacklog(refusal) && !t.outage.IsTransient(refusal, now)
	}
}
