package drain

import (
	"context"
	"errors"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/clock"
	"ferry.kube/internal/kube"
)

const (
	firstPause = 100 * time.Millisecond
	// patience is how long a single call is repeated. It outlasts a restart of the API server, and keeps a
	// broken one from using up a long deadline before any pod was touched.
	patience = 30 * time.Second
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
	return kube.MayPass(err) || (apierrors.IsForbidden(err) && now.Sub(o.last) < patience)
}

func isUnreached(err error) bool {
	failure, ok := errors.AsType[*net.OpError](err)
	return ok && failure.Op == "dial"
}

// isUnclear reports whether a write that failed may have been carried out.
func isUnclear(err error) bool {
	_, answered := kube.StatusOf(err)
	return err != nil && !answered && !isUnreached(err)
}

// insist repeats a call while its error may pass.
func insist(ctx context.Context, call func() error) error {
	var o outage
	for began := time.Now(); ; {
		err := call()
		if err == nil || !o.mayPass(err, time.Now()) || time.Since(began) >= patience || !clock.Sleep(ctx, pace(time.Since(began), patience)) {
			return err
		}
	}
}

// fetch is insist for a call that returns something.
func fetch[T any](ctx context.Context, call func() (T, error)) (value T, err error) {
	err = insist(ctx, func() (err error) {
		value, err = call()
		return err
	})
	return value, err
}

// poll looks until what it awaits is done, a look meets a verdict, or ctx ends.
func poll(ctx context.Context, longest time.Duration, look func() (done bool, err error)) error {
	var o outage
	for began := time.Now(); ; {
		if done, err := look(); (err == nil && done) || (err != nil && !o.mayPass(err, time.Now())) {
			return err
		}
		if !clock.Sleep(ctx, pace(time.Since(began), longest)) {
			return context.Cause(ctx)
		}
	}
}
