package fstree

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
)

// Include selects the entries that a copy is about. The zero value includes everything.
type Include struct {
	matching Filter
	// negated has the same patterns with each "!" turned around. To git, a "!" means nothing beneath a directory that
	// matches, and a copy would then delete what the user has asked it to leave alone.
	negated  Filter
	patterns []string // those without a "!"
}

// NewInclude takes patterns as NewFilter does. It refuses those that can only be a mistake.
func NewInclude(patterns []string) (Include, error) {
	if len(patterns) == 0 {
		return Include{}, nil
	}
	var include Include
	var turned []string
	for _, line := range patternLines(patterns) {
		pattern, isNegated := strings.CutPrefix(line, "!")
		switch {
		case strings.HasPrefix(pattern, "./"):
			return Include{}, fmt.Errorf("the pattern %q matches nothing; write %q", pattern, pattern[1:])
		case !isNegated:
			include.patterns = append(include.patterns, pattern)
			turned = append(turned, "!"+pattern)
		case strings.HasPrefix(pattern, "#") || strings.HasPrefix(pattern, "!"):
			turned = append(turned, `\`+pattern)
		default:
			turned = append(turned, pattern)
		}
	}
	if len(include.patterns) == 0 {
		return Include{}, errors.New(`no pattern includes anything; add one such as "*", or give an empty list`)
	}
	var err error
	include.matching, err = NewFilter(patterns)
	if err != nil {
		return Include{}, err
	}
	include.negated, err = NewFilter(turned)
	return include, err
}

// IsEverything reports whether there are no patterns.
func (in Include) IsEverything() bool { return in.matching.IsEmpty() }

// Has takes a path relative to the copy's root.
func (in Include) Has(name string, kind Kind) bool {
	return in.IsEverything() || (in.matching.Matches(name, kind) && !in.negated.Matches(name, kind))
}

// MayHaveIn is false for a directory in which nothing is included, so that it need not be read.
func (in Include) MayHaveIn(dir string) bool {
	leadsThroughDir := func(pattern string) bool { return mayLeadThrough(pattern, strings.Split(dir, "/")) }
	return in.Has(dir, Dir) || slices.ContainsFunc(in.patterns, leadsThroughDir)
}

// mayLeadThrough compares the names on a directory's path with the first names of a pattern. In doubt, it is true.
func mayLeadThrough(pattern string, dirNames []string) bool {
	pattern = strings.TrimRight(pattern, "/ ")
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
