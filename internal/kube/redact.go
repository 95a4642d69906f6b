package kube

import "regexp"

var urlQuery = regexp.MustCompile(`\?[\w.-]+=[^\s"]*`)

// WithoutQueries removes the query from each URL in a text. The query of an exec request holds the command, which may
// hold a secret.
func WithoutQueries(text string) string { return urlQuery.ReplaceAllString(text, "") }
