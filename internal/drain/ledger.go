package drain

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
)

const firstPause = 100 * time.Millisecond

// account is where one pod stands.
type account struct {
	pod      *corev1.Pod
	asking   bool // a request is in flight
	accepted bool
	unclear  bool // a request got no answer, and may have been carried out
	gone     bool

	refusal error
	pause   time.Duration
	retryAt time.Time
}

// ledger makes the loop's decisions. It does no I/O and reads no clock.
type ledger struct {
	accounts []*account
	wait     bool
	maxPause time.Duration
	failure  error
}

func newLedger(pods []*corev1.Pod, o Options) *ledger {
	l := &ledger{wait: o.Wait, maxPause: max(time.Duration(o.WaitSleep)*time.Second, firstPause)}
	for _, pod := range pods {
		l.accounts = append(l.accounts, &account{pod: pod})
	}
	return l
}

func (a *account) needsAsking() bool { return !a.asking && !a.accepted && !a.gone }

func (l *ledger) inFlight() int {
	n := 0
	for _, a := range l.accounts {
		if a.asking {
			n++
		}
	}
	return n
}

// due returns the pods to ask for now, and when the next retry falls due, if one does.
func (l *ledger) due(now time.Time) (ask []*account, next time.Time) {
	if l.failure != nil {
		return nil, next
	}
	waiting := slices.DeleteFunc(slices.Clone(l.accounts), func(a *account) bool { return !a.needsAsking() })
	// Those never asked come first, so that refused pods cannot crowd them out.
	slices.SortStableFunc(waiting, func(a, b *account) int { return a.retryAt.Compare(b.retryAt) })
	for _, a := range waiting[:min(len(waiting), kube.MaxInFlight-l.inFlight())] {
		if a.retryAt.After(now) {
			return ask, a.retryAt
		}
		a.asking = true
		ask = append(ask, a)
	}
	return ask, next
}

// answered books the answer to a request for removal.
func (l *ledger) answered(a *account, err error, now time.Time) {
	a.asking, a.refusal = false, err
	status, hasStatus := kube.StatusOf(err)
	switch {
	// None of these proves that the pod is gone; only the watch does.
	case err == nil, apierrors.IsNotFound(err), isSuccessor(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		a.accepted, a.refusal = true, nil
	case !hasStatus || l.mayPass(int(status.Code), status.Message):
		a.unclear = a.unclear || !hasStatus
		a.pause = min(max(2*a.pause, firstPause), l.maxPause)
		a.retryAt = now.Add(a.pause)
	case l.failure == nil && !a.gone:
		l.failure = a.refusalError()
	}
}

// isSuccessor tells the failed UID precondition from a conflict over a budget's status, which has the same code.
func isSuccessor(err error) bool {
	return apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID in the precondition")
}

func (l *ledger) mayPass(code int, message string) bool {
	switch code {
	case http.StatusTooManyRequests:
		return l.wait || !strings.Contains(message, "disruption budget")
	case http.StatusInternalServerError:
		return !strings.Contains(message, "more than one PodDisruptionBudget")
	default:
		return code == http.StatusConflict || code > http.StatusNotImplemented
	}
}

func (a *account) refusalError() error {
	return fmt.Errorf("Failed to delete pod %s due to: %w", name(a.pod), a.refusal)
}

// observe books the pods for which isGone holds.
func (l *ledger) observe(isGone func(types.UID) bool) {
	for _, a := range l.accounts {
		a.gone = a.gone || isGone(a.pod.UID)
	}
}

func (l *ledger) remaining() []*account {
	return slices.DeleteFunc(slices.Clone(l.accounts), func(a *account) bool { return a.gone || (a.accepted && !l.wait) })
}

// settled reports whether the loop is over. A failure waits for the requests in flight, whose answers
// decide whether anything changed.
func (l *ledger) settled() bool {
	if l.failure != nil {
		return l.inFlight() == 0
	}
	return len(l.remaining()) == 0
}

// told lists the pods that were, or may have been, told to go.
func (l *ledger) told() []*corev1.Pod {
	var pods []*corev1.Pod
	for _, a := range l.accounts {
		if a.accepted || a.unclear || (a.asking && a.refusal == nil) {
			pods = append(pods, a.pod)
		}
	}
	return pods
}
