package fstree

import "testing"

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
		filter, err := NewFilter([]string{c.pattern})
		if err != nil || filter.MayMatchIn(c.dir) != c.want {
			t.Errorf("%q in %s: want %v; the error is %v", c.pattern, c.dir, c.want, err)
		}
	}
}
