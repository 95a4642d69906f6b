package drain

import (
	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/kube"
)

// inParallel makes all the calls, whatever becomes of the others, and returns the first error.
func inParallel(calls ...func() error) error {
	var group errgroup.Group
	group.SetLimit(kube.MaxInFlight)
	for _, call := range calls {
		group.Go(func() error {
			defer utilruntime.HandleCrash()
			return call()
		})
	}
	return group.Wait()
}

// doAll is inParallel for the same call on each item.
func doAll[T any](items []T, do func(T) error) error {
	var calls []func() error
	for _, item := range items {
		calls = append(calls, func() error { return do(item) })
	}
	return inParallel(calls...)
}

// getAll calls get once for each distinct key, in parallel. After an error it still returns every call's value.
func getAll[K comparable, V any](keys []K, get func(K) (V, error)) (map[K]V, error) {
	results := map[K]*V{}
	var calls []func() error
	for _, key := range keys {
		if results[key] != nil {
			continue
		}
		result := new(V)
		results[key] = result
		calls = append(calls, func() (err error) {
			*result, err = get(key)
			return err
		})
	}
	err := inParallel(calls...)
	values := make(map[K]V, len(results))
	for key, result := range results {
		values[key] = *result
	}
	return values, err
}
