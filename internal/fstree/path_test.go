package fstree

import (
	"fmt"
	"testing"
)

func TestParsePath(t *testing.T) {
	for written, want := range map[string]string{
		"/":        "{/ true} [/]",
		"//.":      "{/ true} [/]",
		".":        "{. true} [.]",
		"./":       "{. true} [.]",
		"a/..":     "{a/.. true} [a/.. a .]",
		"/a//b/./": "{/a/b true} [/a/b /a /]",
		"./-a":     "{./-a false} [./-a .]",
		"a.":       "{a. false} [a. .]",
	} {
		parsed := ParsePath(written)
		if got := fmt.Sprint(parsed, WithParents(parsed.Path)); got != want {
			t.Errorf("%q: got %s", written, got)
		}
	}
}
