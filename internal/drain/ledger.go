package drain

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// returnTime is how long a controller gets to put a pod back on the node, if its last one could land there.
const returnTime = 3 * time.Second

// account is where one pod stands.
type account struct {
	pod      *corev1.Pod // as last seen
	verdict  verdict
	mayLand  bool      // its successor could come to this node
	returned bool      // its successor has
	slipped  bool      // it came to the node although a cordon keeps such a pod away
	leftAt   time.Time // when it was first seen terminating or gone
	goneAt   time.Time
	logged   bool // that it is gone

	surge surge
	request
}

func (a *account) gone() bool { return !a.goneAt.IsZero() }

// isToGo holds for a pod that this task removes, or that an earlier one has.
func (a *account) isToGo() bool { return a.verdict == remove || a.verdict == evictedEarlier }

// ledger knows the node's pods by UID, and makes the loop's decisions. It does no I/O and reads no clock.
type ledger struct {
	Options
	selector labels.Selector
	ownPod   types.UID
	accounts []*account
	byUID    map[types.UID]*account

	stirred map[string]time.Time // when a namespace, or a budget by namespace/name, last had news
	outage  outage
	begun   bool     // the first list is booked, and any other pod is a newcomer
	lifted  bool     // the node was found uncordoned
	failure *account // the first whose refusal will not pass
}

func newLedger(pods []corev1.Pod, selector labels.Selector, order Order, now time.Time) *ledger {
	l := &ledger{Options: order.Options, selector: selector, ownPod: order.OwnPod, byUID: map[types.UID]*account{}, stirred: map[string]time.Time{}}
	l.listed(pods, now)
	l.begun = true
	return l
}

// listed books all the pods that are on the node.
func (l *ledger) listed(pods []corev1.Pod, now time.Time) {
	present := map[types.UID]bool{}
	// Newcomers come last, as they are judged by who has left.
	for i, pod := range pods {
		if present[pod.UID] = true; l.byUID[pod.UID] != nil {
			l.saw(&pods[i], now)
		}
	}
	for _, a := range l.accounts {
		if !present[a.pod.UID] {
			l.lost(a.pod.UID, now)
		}
	}
	for i, pod := range pods {
		if l.byUID[pod.UID] == nil {
			l.saw(&pods[i], now)
		}
	}
}

// saw books a pod that is on the node.
func (l *ledger) saw(pod *corev1.Pod, now time.Time) {
	a := l.byUID[pod.UID]
	if a == nil {
		if !l.selector.Matches(labels.Set(pod.Labels)) {
			return
		}
		a = l.open(pod)
	}
	if a.pod = pod; a.verdict.blocks() { // it may have finished
		a.verdict = classify(pod, l.Options)
	}
	if pod.DeletionTimestamp != nil && a.leftAt.IsZero() {
		a.leftAt = now
	}
}

func (l *ledger) open(pod *corev1.Pod) *account {
	a := &account{pod: pod, verdict: classify(pod, l.Options), mayLand: isReplaced(pod) && ignoresCordon(pod)}
	if pod.UID == l.ownPod && (a.verdict == remove || a.verdict.blocks()) {
		a.verdict = leaveOwn
	}
	a.slipped = l.begun && !ignoresCordon(pod)
	if l.begun && (a.verdict == remove || a.verdict.blocks()) {
		earlier := pick.Where(l.accounts, func(e *account) bool { return e.ledTo(pod) && (!a.slipped || e.slipsAgainAs(pod)) })
		if len(earlier) > 0 {
			a.verdict = leaveReturned
		}
		if i := slices.IndexFunc(earlier, func(e *account) bool { return !e.returned }); i >= 0 {
			earlier[i].returned = true
		}
	}
	l.accounts, l.byUID[pod.UID] = append(l.accounts, a), a
	return a
}

// ledTo reports whether a newcomer is here because this pod is going. News comes in order, so such a one is seen
// after this one has begun to leave, unless a restart made it.
func (a *account) ledTo(pod *corev1.Pod) bool {
	switch owner := kube.ControllerOf(a.pod).UID; {
	case a.verdict != remove:
		return false
	case pod.Annotations[replacesAnnotation] == string(a.pod.UID):
		return true
	case a.leftAt.IsZero():
		return false
	default:
		return name(pod) == name(a.pod) || (owner != "" && owner == kube.ControllerOf(pod).UID && (a.told() || a.asking))
	}
}

// slipsAgainAs reports whether a pod was made in place of this one, which slipped in too and was evicted only
// while the node was cordoned. Then their scheduler ignores the cordon. One that was made earlier may have been
// scheduled before the cordon, and bound late.
func (a *account) slipsAgainAs(pod *corev1.Pod) bool {
	if !a.slipped || a.returned || a.pod.DeletionTimestamp == nil {
		return false
	}
	grace := time.Duration(ptr.Deref(a.pod.DeletionGracePeriodSeconds, 0)) * time.Second
	return !pod.CreationTimestamp.Time.Before(a.pod.DeletionTimestamp.Add(-grace))
}

// lost books that a pod no longer exists. Nothing else is proof of that: a proxy, too, can answer 404.
func (l *ledger) lost(uid types.UID, now time.Time) {
	a := l.byUID[uid]
	if a == nil || a.gone() {
		return
	}
	a.goneAt, l.stirred[a.pod.Namespace] = now, now
	if a.leftAt.IsZero() {
		a.leftAt = now
	}
}

// skipped reports whether skip_wait_for_delete_timeout has given up on a pod.
func (l *ledger) skipped(a *account, now time.Time) bool {
	at := l.skipAt(a.pod)
	return !at.IsZero() && !at.After(now)
}

// removed reports whether a pod has gone as far as the task is to see it go.
func (l *ledger) removed(a *account) bool {
	return a.verdict == remove && (a.gone() || (!l.Wait && (a.accepted || !l.affects(a.pod))))
}

// passed lists the pods that the loop is done with.
func (l *ledger) passed(now time.Time) []*account {
	return pick.Where(l.accounts, func(a *account) bool {
		return l.removed(a) || (a.verdict == remove && l.skipped(a, now)) || a.verdict == evictedEarlier
	})
}

// awaited lists the pods that are yet to be removed.
func (l *ledger) awaited(now time.Time) []*account {
	return pick.Where(l.accounts, func(a *account) bool { return a.verdict == remove && !l.removed(a) && !l.skipped(a, now) })
}

// blocking lists the pods that have to go, and may not.
func (l *ledger) blocking(now time.Time) []*account {
	return pick.Where(l.accounts, func(a *account) bool { return a.verdict.blocks() && !a.gone() && !l.skipped(a, now) })
}

// staying lists the pods with a verdict that are on the node.
func (l *ledger) staying(verdicts ...verdict) []*account {
	return pick.Where(l.accounts, func(a *account) bool { return !a.gone() && slices.Contains(verdicts, a.verdict) })
}

// returnBy gives the time until which a pod's successor is expected here, or the zero time.
func (a *account) returnBy() time.Time {
	switch {
	case !a.mayLand || a.returned || a.verdict != remove || !a.gone() || a.surge.awaited():
		return time.Time{}
	case kube.ControllerOf(a.pod).Kind == "ReplicaSet": // it does not wait for the old pod to go
		return a.leftAt.Add(returnTime)
	default:
		return a.goneAt.Add(returnTime)
	}
}

// settled reports whether the loop is over. After a failure, each pod is still asked once and the answer
// awaited, so that one refusal does not spare the others by chance.
func (l *ledger) settled(now time.Time) bool {
	if l.lifted {
		return true
	}
	if l.failure != nil {
		return l.inFlight() == 0 && len(l.queue(now)) == 0
	}
	return len(l.awaited(now)) == 0 && !l.expectsReturn(now)
}

func (l *ledger) expectsReturn(now time.Time) bool {
	return slices.ContainsFunc(l.accounts, func(a *account) bool { return a.returnBy().After(now) })
}

// touched reports whether this run has, or may have, set a pod on its way.
func (l *ledger) touched() bool {
	return slices.ContainsFunc(l.accounts, func(a *account) bool {
		return a.told() || a.surge.restarted || (a.asking && (a.refusal == nil || !a.leftAt.IsZero()))
	})
}
