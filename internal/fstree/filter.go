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
	matcher.AddPatterns([]byte(strings.Join(patternLines(patterns), "\n")), "")
	if errs := matcher.Errors(); len(errs) > 0 {
		return Filter{}, fmt.Errorf("the pattern %q is not valid: %s", errs[0].Pattern, errs[0].Message)
	}
	return Filter{matcher}, nil
}

// patternLines leaves out blank lines and comments.
func patternLines(patterns []string) (lines []string) {
	for _, item := range patterns {
		for line := range strings.Lines(strings.TrimPrefix(item, "\uFEFF")) {
			line = strings.TrimRight(line, "\r\n")
			if strings.Trim(line, " ") != "" && line[0] != '#' {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// IsEmpty reports whether the filter has no patterns.
func (f Filter) IsEmpty() bool { return f.matcher == nil }

// Matches takes a path relative to the copy's root. What is in a directory that matches, matches too.
func (f Filter) Matches(name string, kind Kind) bool {
	return f.matcher != nil && f.matcher.MatchPath(name, kind == Dir)
}
