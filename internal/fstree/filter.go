package fstree

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// Filter selects entries by patterns. The zero value matches nothing.
type Filter struct {
	matcher *gitignore.Matcher
	lines   []string
}

// NewFilter takes patterns as in .gitignore. An item may hold several lines, such as a whole file.
func NewFilter(patterns []string) (Filter, error) {
	if len(patterns) == 0 {
		return Filter{}, nil
	}
	matcher := gitignore.New("")
	var lines []string
	for _, item := range patterns {
		item = strings.TrimPrefix(item, "\uFEFF")
		matcher.AddPatterns([]byte(item), "")
		lines = append(lines, strings.Split(item, "\n")...)
	}
	if errs := matcher.Errors(); len(errs) > 0 {
		return Filter{}, fmt.Errorf("the pattern %q is not valid: %s", errs[0].Pattern, errs[0].Message)
	}
	return Filter{matcher, lines}, nil
}

// IsEmpty reports whether the filter has no patterns.
func (f Filter) IsEmpty() bool { return f.matcher == nil }

// Matches takes a path relative to the copy's root. What is in a directory that matches, matches too.
func (f Filter) Matches(name string, kind Kind) bool {
	return f.matcher != nil && f.matcher.MatchPath(name, kind == Dir)
}

// MayMatchIn is false for a directory in which nothing can match, so that it need not be read.
func (f Filter) MayMatchIn(dir string) bool {
	leadsThroughDir := func(line string) bool { return mayLeadThrough(line, strings.Split(dir, "/")) }
	return f.Matches(dir, Dir) || slices.ContainsFunc(f.lines, leadsThroughDir)
}

// mayLeadThrough compares the names on a directory's path with the first names of a pattern. In doubt, it is true.
func mayLeadThrough(line string, dirNames []string) bool {
	pattern := strings.TrimRight(line, "/ \r")
	if pattern == "" || pattern[0] == '#' || pattern[0] == '!' {
		return false
	}
	// Without a slash, a pattern matches at any depth. path.Match reads brackets and escapes in another way than git.
	if !strings.Contains(pattern, "/") || strings.ContainsAny(pattern, `[\`) {
		return true
	}
	for i, name := range strings.Split(strings.TrimPrefix(pattern, "/"), "/") {
		if i == len(dirNames) || strings.Contains(name, "**") {
			return true
		}
		// To git a ? is one byte, and to path.Match one character.
		if matches, _ := path.Match(strings.ReplaceAll(name, "?", "*"), dirNames[i]); !matches {
			return false
		}
	}
	return false
}
