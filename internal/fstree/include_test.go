package fstree

import (
	"fmt"
	"path"
	"strings"
	"testing"
)

func TestInWhichDirectoriesAPatternMayMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, dir string
		want         bool
	}{
		{"*.log", "a/b", true},
		{"logs/", "a/b", true},
		{"/*.log", "a", false},
		{"/*.log", "a.log/b", true},
		{"var/*/*.log", "var", true},
		{"var/*/*.log", "var/app", true},
		{"var/*/*.log", "var/app/old", false},
		{"var/*/*.log", "etc", false},
		{"/var/**/*.log", "var/a/b/c", true},
		{"/var/**/*.log", "etc", false},
		{"[!x]/a", "b", true},
		{"\uFEFF# a comment\r\n\r\n!b\r\n/a/b/ \r\n", "a", true},
		{"\uFEFF# a comment\r\n\r\n!b\r\n/a/b/ \r\n", "b", false},
	} {
		include, err := NewInclude([]string{c.pattern})
		if err != nil || include.MayHaveIn(c.dir) != c.want {
			t.Errorf("%q in %s: want %v; the error is %v", c.pattern, c.dir, c.want, err)
		}
	}
}

func TestANegatedPatternHoldsAtAnyDepth(t *testing.T) {
	include, err := NewInclude([]string{"*", "!*.db", "main.db", "!/cache/", "!#x"})
	for name, want := range map[string]bool{
		"a": true, "sub/a": true, "a.db": false, "sub/a.db": false, "sub/main.db": true,
		"cache/a": false, "sub/#x": false,
	} {
		if err != nil || include.Has(name, File) != want {
			t.Errorf("%s: want %v; the error is %v", name, want, err)
		}
	}
}

func TestPatternsThatIncludeNothingAreRefused(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "no pattern includes", "# a comment": "no pattern includes", "!*.tmp": "no pattern includes",
		"./a.log": `write "/a.log"`,
	} {
		if _, err := NewInclude([]string{pattern}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q: got %v", pattern, err)
		}
	}
}

func FuzzPatterns(f *testing.F) {
	f.Add("var/*/*.log\n!old/", "var/app/a.log")
	f.Add("\uFEFF# a comment\r\n/a/**/?/ \r\n!#x", "a/b/c/#x")
	f.Add("/[a-c]/\\*\n/é?/b\n!!x", "éa/b/!x")
	f.Fuzz(func(t *testing.T, text, name string) {
		include, err := NewInclude([]string{text})
		if err != nil || name == "" || path.Join("/root", name) != "/root/"+name {
			return
		}
		for _, dir := range WithParents(name)[1:] {
			if dir != "." && include.Has(name, File) && !include.MayHaveIn(dir) {
				t.Errorf("%q includes %q, but %q would not be read", text, name, dir)
			}
		}
		// No earlier pattern undoes a last one with "!".
		lines := patternLines([]string{text})
		last, isNegated := strings.CutPrefix(lines[len(lines)-1], "!")
		alone, err := NewFilter([]string{"!nothing\n" + last}) // A first line would lose its byte order mark.
		if err == nil && alone.Matches(name, File) && include.Has(name, File) && isNegated {
			t.Errorf("%q includes %q", text, name)
		}
		exclude, _ := NewFilter([]string{text})
		if !strings.Contains(text, "!") && include.Has(name, File) != exclude.Matches(name, File) {
			t.Errorf("include and exclude read %q differently for %q", text, name)
		}
	})
}
