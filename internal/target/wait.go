package target

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// replacementGrace is the time that a controller has to add a pod beside those that will never be usable.
const replacementGrace = 3 * time.Second

// A wait polls, because that needs no permission to watch, and sees a workload and its pods alike.
var pollBackoff = retry.Exponential(100*time.Millisecond, 1.5, time.Second)

var errNoAnswerYet = errors.New("the API server has not answered")

func (f Finder) findWithWait(ctx context.Context) ([]Container, error) {
	timed := ctx
	if f.WaitTimeout != 0 {
		var cancel context.CancelFunc
		timed, cancel = context.WithTimeoutCause(ctx, f.WaitTimeout, ErrWaitExpired)
		defer cancel()
	}
	latest, err := f.poll(timed)
	switch {
	case errors.Is(err, ErrWaitExpired):
		return f.containersOf(ctx, latest, &WaitTimeoutError{Timeout: f.WaitTimeout})
	case err != nil:
		return nil, err
	default:
		return f.containersOf(ctx, latest, ErrGaveUp)
	}
}

// poll chooses anew until waiting can bring nothing better. It returns the latest choice, also with an error.
func (f Finder) poll(ctx context.Context) (choice, error) {
	latest := choice{noPods: errNoAnswerYet}
	f.OnProgress(latest.progress())

	server := serverHistory{firstCallAt: time.Now()}
	lastPendingAt := time.Now()
	policy := retry.Policy{Backoff: pollBackoff, IsTransient: server.isWorthWaiting}
	err := policy.Poll(ctx, func() (bool, error) {
		current, err := f.readSnapshot(ctx)
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		server.record(err)
		switch {
		case err == nil:
			latest = f.choose(current)
		case !server.isWorthWaiting(err):
			return false, err
		case apierrors.IsNotFound(err) || latest.candidates == nil:
			// After any other error, the pods that were seen last say more than the error does.
			latest = choice{noPods: err}
		}
		if latest.status == pending {
			lastPendingAt = time.Now()
		} else if latest.status == usable || !f.mayGetReplacement(lastPendingAt) {
			return true, nil
		}
		f.OnProgress(latest.progress())
		return false, err
	})
	return latest, err
}

// mayGetReplacement reports whether a controller still has time to add a better pod. A named pod gets none.
func (q Query) mayGetReplacement(lastPendingAt time.Time) bool {
	return q.Reference.Kind != KindPod && time.Since(lastPendingAt) < replacementGrace
}

// serverHistory tells an API server that restarts, which is worth waiting for, from a wrong address or certificate.
type serverHistory struct {
	firstCallAt time.Time
	hasAnswered bool
}

func (h *serverHistory) record(err error) {
	if _, hasStatus := kube.StatusOf(err); hasStatus || err == nil {
		h.hasAnswered = true
	}
}

func (h *serverHistory) isWorthWaiting(err error) bool {
	if apierrors.IsNotFound(err) {
		return true // the object may yet be created
	}
	if isPermanent(err) {
		return false
	}
	mayBeRestarting := kube.IsUnavailable(err) && time.Since(h.firstCallAt) < retry.RequestTimeout
	return h.hasAnswered || mayBeRestarting
}

// isPermanent reports whether another read would fail too. Unlike a drain, a wait for pods retries after a 501.
func isPermanent(err error) bool {
	if errors.As(err, new(noSelectorError)) {
		return true
	}
	status, _ := kube.StatusOf(err)
	return !kube.IsTransient(err) && status.Code != http.StatusNotImplemented
}
