package drain

import (
	"context"
	"time"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// newTransientCheck returns the test for the errors of one retry loop. It remembers an outage that the loop has met.
func newTransientCheck() func(error) bool {
	var outage state.Outage
	return func(err error) bool { return outage.IsTransient(err, time.Now()) }
}

// newFirstRequestCheck is newTransientCheck for the first request, whose error more often means a wrong address or
// certificate than an outage. That is retried only once an error has shown that the API server is unavailable.
func newFirstRequestCheck() func(error) bool {
	isTransient := newTransientCheck()
	wasUnavailable := false
	return func(err error) bool {
		if kube.IsUnavailable(err) {
			wasUnavailable = true
		}
		return isTransient(err) && wasUnavailable
	}
}

// retryGet retries a request after transient errors, for retry.RequestTimeout. That limit keeps a broken API server
// from using up a long timeout before any pod was touched.
func retryGet[T any](ctx context.Context, request func() (T, error)) (T, error) {
	return retry.Get(ctx, newTransientCheck(), request)
}

// retryDo is retryGet for a request that returns no value.
func retryDo(ctx context.Context, request func() error) error {
	return retry.ForRequests(retry.RequestTimeout, newTransientCheck()).Do(ctx, request)
}

// repeat calls step until it is done or ctx ends. Each step says how long to wait before the next.
func repeat(ctx context.Context, step func() (delay time.Duration, done bool)) {
	var nextDelay time.Duration
	policy := retry.Policy{Backoff: func(int, time.Duration) time.Duration { return nextDelay }}
	// The only error is the end of ctx, which the caller sees for itself.
	_ = policy.Poll(ctx, func() (bool, error) {
		delay, done := step()
		nextDelay = delay
		return done, nil
	})
}
