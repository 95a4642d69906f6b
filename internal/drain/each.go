package drain

import (
	"golang.org/x/sync/errgroup"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/kube"
)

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
