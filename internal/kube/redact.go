package kube

import (
	"fmt"
	"regexp"
	"strings"
)

var urlQuery = regexp.MustCompile(`\?[\w.-]+=[^\s"]*`)

// WithoutQueries removes the query from each URL in a text. The query of an exec request holds the command, which may
// hold a secret.
func WithoutQueries(text string) string { return urlQuery.ReplaceAllString(text, "") }

// Excerpt returns the beginning of a proxy's error page, on one line. It ends before the first query, because a page
// may show the query decoded, and then nothing marks where the query ends.
func Excerpt(page string) string {
	if at := urlQuery.FindStringIndex(page); at != nil {
		page = page[:at[0]]
	}
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(page), " "))
}
