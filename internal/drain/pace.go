package drain

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

const (
	firstPause = 100 * time.Millisecond
	// pausePerPod slows a poll down that has to ask about many pods.
	pausePerPod = 50 * time.Millisecond
)

// pace returns the pause between looks at something that has not changed for quiet. The wait then lasts about an
// eighth longer than it must, where doubling pauses could double it.
func pace(quiet, longest time.Duration) time.Duration {
	return min(max(quiet/8, 2*firstPause), longest)
}

// outage remembers when the API server was last out of reach.
type outage struct{ last time.Time }

// mayPass also holds for a 403 just after an outage: a server that starts answers before it has loaded the roles.
func (o *outage) mayPass(err error, now time.Time) bool {
	if isUnreached(err) {
		o.last = now
	}
	return kube.MayPass(err) || (apierrors.IsForbidden(err) && now.Sub(o.last) < retry.Limit)
}

func isUnreached(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// isUnclear reports whether a write that failed may have been carried out.
func isUnclear(err error) bool {
	status, answered := kube.StatusOf(err)
	if answered { // by a gateway that has given up on the API server's answer
		return status.Code == http.StatusBadGateway || status.Code == http.StatusGatewayTimeout
	}
	return err != nil && !isUnreached(err)
}

// fetch repeats a call while its error may pass. The limit on that keeps a broken API server from using up a long
// deadline before any pod was touched.
func fetch[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var o outage
	return retry.Get(ctx, func(err error) bool { return o.mayPass(err, time.Now()) }, call)
}

// insist is fetch for a call that returns nothing.
func insist(ctx context.Context, call func() error) error {
	_, err := fetch(ctx, func() (any, error) { return nil, call() })
	return err
}

// poll looks until what it awaits is done, a look meets a verdict, or ctx ends.
func (r *run) poll(ctx context.Context, look func() (done bool, err error)) error {
	var o outage
	for began := time.Now(); ; {
		done, err := look()
		if (err == nil && done) || (err != nil && !o.mayPass(err, time.Now())) {
			return err
		}
		pause := max(pace(time.Since(began), r.longestPause()), min(time.Duration(len(r.pending))*pausePerPod, r.longestPause()))
		if !clock.Sleep(ctx, retry.Pause(pause, err)) {
			return context.Cause(ctx)
		}
	}
}
