package stream

import (
	"fmt"
	"regexp"
)

var commentsAndIndentation = regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*`)

// Compact shortens a shell script, which travels in a URL that proxies limit to 8 KiB.
func Compact(script string) string { return commentsAndIndentation.ReplaceAllString(script, "") }

// Some shells use control characters as markers of their own, and lose them in read.
var needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f\\]`)

// Escape turns a word into one line, which a script restores with printf %b.
func Escape(word string) string {
	return needsEscape.ReplaceAllStringFunc(word, func(c string) string { return fmt.Sprintf(`\0%03o`, c[0]) })
}
