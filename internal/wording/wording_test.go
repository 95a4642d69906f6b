package wording

import (
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, row := range []struct{ name, got, want string }{
		{"some, at the limit", Some(abc, 3), "a, b, c"},
		{"some, past it", Some(abc, 2), "a, b and 1 more"},
		{"capped, at the limit", Join("; ", Capped(abc, 3, "causes")...), "a; b; c"},
		{"capped, past it", Join("; ", Capped(abc, 1, "")...), "a; and 2 more"},
		{"capped, with a noun", Join("; ", Capped(abc, 1, "causes")...), "a; and 2 more causes"},
		{"the list is left as it was", strings.Join(abc, ""), "abc"},
		{"empty parts leave no separator", Join(": ", "", "a", "", "b", ""), "a: b"},
	} {
		if row.got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, row.got, row.want)
		}
	}
}
