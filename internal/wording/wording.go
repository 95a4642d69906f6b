// Package wording has the phrases that the engines share. A message must stay short however long a list in it is.
package wording

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Some names the first few: "a, b and 3 more".
func Some(names []string, limit int) string {
	if more := len(names) - limit; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:limit], ", "), more)
	}
	return strings.Join(names, ", ")
}

// Capped replaces the items past limit with one that counts them: "and 3 more", followed by noun if there is one.
func Capped(items []string, limit int, noun string) []string {
	if more := len(items) - limit; more > 0 {
		return append(items[:limit:limit], Join(" ", fmt.Sprintf("and %d more", more), noun))
	}
	return items
}

// LeftBehind warns of what a task could not remove from a container.
func LeftBehind(what string, cause error) string {
	return fmt.Sprintf("%s may be left in the container, which could not be cleaned up: %v", what, cause)
}

// Join leaves out the parts that are empty.
func Join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

var urlQuery = regexp.MustCompile(`\?[\w.-]+=[^\s"]*`)

// WithoutQueries shortens the URLs in a text. The query of an exec request holds the command, which may hold a secret.
func WithoutQueries(text string) string { return urlQuery.ReplaceAllString(text, "") }

// Excerpt quotes the beginning of a proxy's page, on one line. It ends before any query, which a page may show decoded.
func Excerpt(page string) string {
	if at := urlQuery.FindStringIndex(page); at != nil {
		page = page[:at[0]]
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(page), " "))
}
