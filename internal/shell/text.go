package shell

import (
	"fmt"
	"regexp"
	"strings"
)

var commentsAndIndentation = regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*`)

// Compact removes a script's indentation, empty lines and comment lines.
func Compact(script string) string { return commentsAndIndentation.ReplaceAllString(script, "") }

// Some shells use control characters as markers of their own, and lose them in read.
var needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f\\]`)

// Escape turns a word into one line, which a script restores with printf %b.
func Escape(word string) string {
	return needsEscape.ReplaceAllStringFunc(word, func(c string) string { return fmt.Sprintf(`\0%03o`, c[0]) })
}

// EscapeLines returns the words escaped, each on a line of its own.
func EscapeLines(words []string) string {
	var lines strings.Builder
	for _, word := range words {
		lines.WriteString(Escape(word))
		lines.WriteByte('\n')
	}
	return lines.String()
}
