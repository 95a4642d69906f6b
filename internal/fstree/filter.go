package fstree

import (
	"fmt"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// Filter selects entries by patterns. The zero value matches nothing.
type Filter struct{ matcher *gitignore.Matcher }

// NewFilter takes patterns as in .gitignore. An item may hold several lines, such as a whole file.
func NewFilter(patterns []string) (Filter, error) {
	if len(patterns) == 0 {
		return Filter{}, nil
	}
	matcher := gitignore.New("")
	for _, lines := range patterns {
		matcher.AddPatterns([]byte(strings.TrimPrefix(lines, "\uFEFF")), "")
	}
	if errs := matcher.Errors(); len(errs) > 0 {
		return Filter{}, fmt.Errorf("the pattern %q is not valid: %s", errs[0].Pattern, errs[0].Message)
	}
	return Filter{matcher}, nil
}

// IsEmpty reports whether the filter has no patterns.
func (f Filter) IsEmpty() bool { return f.matcher == nil }

// Matches takes a path relative to the copy's root. What is in a directory that matches, matches too.
func (f Filter) Matches(path string, kind Kind) bool {
	return f.matcher != nil && f.matcher.MatchPath(path, kind == Dir)
}
