package drain

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/kube"
)

const (
	firstPause = 100 * time.Millisecond
	// patience is how long a single call is repeated. It outlasts a restart of the API server, and keeps a
	// broken one from using up a long deadline before any pod was touched.
	patience = 30 * time.Second
)

// seconds stops at a century, short of where a Duration would overflow and lie in the past.
func seconds(n int) time.Duration { return time.Duration(min(n, 3e9)) * time.Second }

// within ends a context with cause after limit seconds. 0 is no limit.
func within(ctx context.Context, limit int, cause error) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, seconds(limit), cause)
}

// pace returns the pause between looks at something that has not changed for quiet. The wait then lasts about an
// eighth longer than it must, where doubling pauses could double it.
func pace(quiet, longest time.Duration) time.Duration {
	return min(max(quiet/8, 2*firstPause), longest)
}

// sleep returns false if ctx has ended.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// mayPass tells an error that is worth another try from a verdict.
func mayPass(err error) bool {
	status, answered := kube.StatusOf(err)
	return !answered || status.Code == http.StatusTooManyRequests || (status.Code >= http.StatusInternalServerError && status.Code != http.StatusNotImplemented)
}

// insist repeats a call while its error may pass.
func insist(ctx context.Context, call func() error) error {
	for began := time.Now(); ; {
		err := call()
		if err == nil || !mayPass(err) || time.Since(began) >= patience || !sleep(ctx, pace(time.Since(began), patience)) {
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
	for began := time.Now(); ; {
		if done, err := look(); (err == nil && done) || (err != nil && !mayPass(err)) {
			return err
		}
		if !sleep(ctx, pace(time.Since(began), longest)) {
			return context.Cause(ctx)
		}
	}
}

// each makes a call for each item, side by side, and returns the answers in their order. All calls are made,
// whatever becomes of the others.
func each[I, A any](items []I, call func(I) (A, error)) ([]A, error) {
	answers := make([]A, len(items))
	var group errgroup.Group
	group.SetLimit(kube.MaxInFlight)
	for i, item := range items {
		group.Go(func() (err error) {
			defer utilruntime.HandleCrash()
			answers[i], err = call(item)
			return err
		})
	}
	return answers, group.Wait()
}

// byKey is each for items that may repeat.
func byKey[K comparable, A any](keys []K, call func(K) (A, error)) (map[K]A, error) {
	answers := map[K]A{}
	var distinct []K
	for _, key := range keys {
		if none, seen := answers[key]; !seen {
			answers[key], distinct = none, append(distinct, key)
		}
	}
	list, err := each(distinct, call)
	for i, key := range distinct {
		answers[key] = list[i]
	}
	return answers, err
}

var errDeadline = errors.New("timeout reached while pods were still running")
