package fstree

import (
	"fmt"
	"path"
	"slices"
	"strings"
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

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{"/a//b/./", "link/..", "./.", "//", "a./.b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if written == "" { // The modules refuse it.
			return
		}
		p := ParsePath(written).Path
		keepsItsWay := path.Clean(p) == path.Clean(written) && strings.Count(p, "..") == strings.Count(written, "..")
		if !keepsItsWay || ParsePath(p).Path != p {
			t.Errorf("%q: got %q", written, p)
		}
		if parent, name := Split(p); path.Clean(Join(parent, name)) != path.Clean(p) {
			t.Errorf("%q is split into %q and %q", p, parent, name)
		}
		if parents := WithParents(p); !slices.Contains([]string{"/", "."}, parents[len(parents)-1]) {
			t.Errorf("%q has the parents %q", p, parents)
		}
	})
}
