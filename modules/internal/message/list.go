package message

import (
	"fmt"
	"strings"
)

// Some names the first few: "a, b and 3 more". A message must stay short however long a list in it is.
func Some(names []string, limit int) string {
	if more := len(names) - limit; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Capped replaces the items past limit with one that counts them: "and 3 more", followed by noun if there is one.
func Capped(items []string, limit int, noun string) []string {
	if more := len(items) - limit; more > 0 {
		return append(items[:limit:limit], strings.TrimSpace(fmt.Sprintf("and %d more %s", more, noun)))
	}
	return items
}

// Group is the items, such as pods, that have one cause.
type Group[C comparable, T any] struct {
	Cause C
	Items []T
}

// GroupByCause keeps the order of the items, and returns the groups in the order of their first items.
func GroupByCause[C comparable, T any](items []T, causeOf func(T) C) []Group[C, T] {
	var groups []Group[C, T]
	indexes := map[C]int{}
	for _, item := range items {
		cause := causeOf(item)
		if _, known := indexes[cause]; !known {
			indexes[cause] = len(groups)
			groups = append(groups, Group[C, T]{Cause: cause})
		}
		group := &groups[indexes[cause]]
		group.Items = append(group.Items, item)
	}
	return groups
}
