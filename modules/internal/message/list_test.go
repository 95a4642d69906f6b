package message

import (
	"fmt"
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for _, row := range []struct{ name, got, want string }{
		{"some, at the limit", Some(abc, 3), "a, b, c"},
		{"some, past it", Some(abc, 2), "a, b and 1 more"},
		{"capped, at the limit", strings.Join(Capped(abc, 3, "causes"), "; "), "a; b; c"},
		{"capped, past it", strings.Join(Capped(abc, 1, ""), "; "), "a; and 2 more"},
		{"capped, with a noun", strings.Join(Capped(abc, 1, "causes"), "; "), "a; and 2 more causes"},
		{"the list is left as it was", strings.Join(abc, ""), "abc"},
	} {
		if row.got != row.want {
			t.Errorf("%s: got %q, want %q", row.name, row.got, row.want)
		}
	}
}

func TestGroupByCause(t *testing.T) {
	firstLetter := func(item string) string { return item[:1] }
	for items, want := range map[string]string{
		"":               "[]",
		"a1 a1":          "[{a [a1 a1]}]",
		"b2 a1 b1 c1 a2": "[{b [b2 b1]} {a [a1 a2]} {c [c1]}]",
	} {
		if got := fmt.Sprint(GroupByCause(strings.Fields(items), firstLetter)); got != want {
			t.Errorf("%q: got %s, want %s", items, got, want)
		}
	}
}
