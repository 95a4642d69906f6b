package drain

import (
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/retry"
)

// request is how far asking a pod to go has come.
type request struct {
	asking   bool // one is in flight
	accepted bool
	unclear  bool // one got no answer, and may have been carried out

	askedAt, answeredAt time.Time
	refusal             error
	budget              string        // the namespace/name of the budget behind the refusal
	backoff, pause      time.Duration // the pause has jitter too, and heeds Retry-After
}

func (r request) told() bool { return r.accepted || r.unclear }

// turn is when to ask for a pod.
type turn struct {
	*account
	at time.Time
}

// heldBack returns the test for pods whose turn has not come.
func (l *ledger) heldBack(now time.Time) func(*account) bool {
	othersRemain := l.CriticalLast && slices.ContainsFunc(l.awaited(now), func(a *account) bool { return !isCritical(a.pod) })
	return func(a *account) bool { return othersRemain && isCritical(a.pod) }
}

// queue lists the pods to ask for, soonest first. Those never asked lead, so refused ones cannot crowd them out.
func (l *ledger) queue(now time.Time) []turn {
	var turns []turn
	heldBack, scouted := l.heldBack(now), map[string]bool{}
	for _, a := range l.awaited(now) {
		if a.accepted || !l.affects(a.pod) || l.leftToRollout(a) || heldBack(a) {
			continue
		}
		at := a.answeredAt.Add(a.pause)
		// One pod tries the budget for all that it holds. They would only contend for the same update of it.
		if a.budget != "" && !scouted[a.budget] {
			scouted[a.budget], at = true, l.scoutAt(a)
		}
		if !a.asking && (l.failure == nil || a.refusal == nil) {
			turns = append(turns, turn{a, at})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return a.at.Compare(b.at) })
	return turns
}

// scoutAt is at once if there is news of the budget. Otherwise it stands in for a watch, which may be forbidden.
func (l *ledger) scoutAt(a *account) time.Time {
	news := slices.MaxFunc([]time.Time{l.stirred[a.pod.Namespace], l.stirred[a.budget]}, time.Time.Compare)
	if news.After(a.askedAt) {
		return a.answeredAt
	}
	return a.answeredAt.Add(pace(a.answeredAt.Sub(news), l.longestPause()))
}

func (l *ledger) inFlight() int {
	return len(pick.Where(l.accounts, func(a *account) bool { return a.asking }))
}

// abandon books that the answers still in flight will not be read.
func (l *ledger) abandon() {
	for _, a := range l.accounts {
		a.asking, a.unclear = false, a.unclear || a.asking
	}
}

// due returns the pods to ask for now, and the time at which a decision may change without news, if there is one.
func (l *ledger) due(now time.Time) (ask []*account, next time.Time) {
	wakeAt := func(at time.Time) {
		if at.After(now) && (next.IsZero() || at.Before(next)) {
			next = at
		}
	}
	free := kube.MaxInFlight - l.inFlight()
	for _, t := range l.queue(now) {
		if wakeAt(t.at); len(ask) < free && !t.at.After(now) {
			t.asking, t.askedAt = true, now
			ask = append(ask, t.account)
		}
	}
	for _, a := range l.accounts {
		wakeAt(a.returnBy())
		wakeAt(l.skipAt(a.pod))
	}
	return ask, next
}

// answered books the answer to a request for removal.
func (l *ledger) answered(a *account, err error, now time.Time) {
	// None of these proves that the pod is gone; only the watch does.
	if err == nil || apierrors.IsNotFound(err) || isSuccessor(err) || apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		a.request, l.stirred[a.pod.Namespace] = request{accepted: true}, now
		return
	}
	l.refused(a, err, now)
}

func (l *ledger) refused(a *account, err error, now time.Time) {
	a.asking, a.answeredAt, a.refusal, a.budget = false, now, err, budgetBehind(err, a.pod.Namespace)
	a.unclear = a.unclear || isUnclear(err)
	a.backoff = min(max(2*a.backoff, firstPause), l.longestPause())
	a.pause = a.backoff
	if a.budget == "" { // a budget's Retry-After is a constant 10 s, and its watch tells better
		a.pause = retry.Pause(a.backoff, err)
	}
	if _, known := l.stirred[a.budget]; !known {
		l.stirred[a.budget] = a.askedAt
	}
	if l.isFinal(err, now) && l.failure == nil && !a.gone() && l.affects(a.pod) {
		l.failure = a
	}
}

// budgetOpened books that a budget allows a disruption.
func (l *ledger) budgetOpened(budget string, now time.Time) { l.stirred[budget] = now }

// isSuccessor tells the failed UID precondition from a conflict over a budget's status, which has the same code.
func isSuccessor(err error) bool {
	return apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID in the precondition")
}

func isOverlap(err error) bool {
	return strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}

// isBacklog holds for the 403 of a budget whose controller has yet to confirm 2,000 evictions.
func isBacklog(err error) bool {
	return strings.Contains(err.Error(), "too many evictions not confirmed")
}

func (l *ledger) isFinal(err error, now time.Time) bool {
	status, _ := kube.StatusOf(err)
	switch status.Code {
	case http.StatusTooManyRequests:
		return !l.Wait && strings.Contains(status.Message, "disruption budget")
	case http.StatusInternalServerError:
		return isOverlap(err)
	default:
		return status.Code != http.StatusConflict && !isBacklog(err) && !l.outage.mayPass(err, now)
	}
}

// budgetBehind finds a budget's name in the one place where a refusal has it: "The disruption budget NAME needs…".
func budgetBehind(refusal error, namespace string) string {
	cause, ok := apierrors.StatusCause(refusal, policyv1.DisruptionBudgetCause)
	if !ok {
		return ""
	}
	budget, _, _ := strings.Cut(strings.TrimPrefix(cause.Message, "The disruption budget "), " ")
	return namespace + "/" + budget
}
