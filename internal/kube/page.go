package kube

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

var (
	htmlPage  = regexp.MustCompile(`(?i)^\s*(<\?xml[^>]*>\s*)?<(!doctype html|!--|html|head|body|title|h1|a )`)
	htmlTitle = regexp.MustCompile(`(?is)<title[^>]*>(.*?)</title>`)
	// An element or a tag may have lost its end, as a page is cut short.
	htmlMarkup = regexp.MustCompile(`(?is)<(script|style)\b.*?(</(script|style)>|$)|<!--.*?(-->|$)|<[^>]*(>|$)`)
)

// ErrHTMLPage is among the causes of a failure that came as an HTML page, which the API server never sends.
var ErrHTMLPage = errors.New("an HTML page")

// PageError returns ErrHTMLPage for a body that is one, and otherwise nil.
func PageError(body string) error {
	if isHTML(body) {
		return ErrHTMLPage
	}
	return nil
}

// Excerpt returns the beginning of a proxy's error page, on one line and without markup. It ends before the first
// query, because a page may show the query decoded, and then nothing marks where the query ends.
func Excerpt(page string) string {
	if at := urlQuery.FindStringIndex(page); at != nil {
		page = page[:at[0]]
	}
	if !isHTML(page) {
		return fmt.Sprintf("%.300s", oneLine(page))
	}
	text := oneLine(htmlMarkup.ReplaceAllString(htmlTitle.ReplaceAllString(page, " "), " "))
	if title := htmlTitle.FindStringSubmatch(page); title != nil && !strings.HasPrefix(text, oneLine(title[1])) {
		text = strings.TrimSuffix(oneLine(title[1])+": "+text, ": ")
	}
	if text == "" {
		return ErrHTMLPage.Error()
	}
	return fmt.Sprintf("an HTML page that says %.150q", text)
}

func isHTML(page string) bool { return htmlPage.MatchString(page) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
