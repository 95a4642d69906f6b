// Package pick makes a new slice from another, which it leaves as it is.
package pick

// Where returns the items to keep, in their order.
func Where[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Each returns one value for each item. The result is never nil, so that JSON shows an empty one as a list.
func Each[T, V any](items []T, value func(T) V) []V {
	values := make([]V, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	return values
}
