package shell

import (
	"fmt"
	"regexp"
	"strings"
)

var commentsAndIndentation = regexp.MustCompile(`(?m)^\s*(#.*\n\s*)*`)

// Compact removes a script's indentation, empty lines and comment lines.
func Compact(script string) string { return commentsAndIndentation.ReplaceAllString(script, "") }

// Some shells use control characters as markers of their own, and lose them in read. U+FFFD stands for any byte that is
// not UTF-8, after which bash can take the end of the line for a part of the character.
var needsEscape = regexp.MustCompile(`[\x00-\x1f\x7f\\\x{FFFD}]`)

// Escape turns a word into one line, which a script restores with printf %b.
func Escape(word string) string {
	return needsEscape.ReplaceAllStringFunc(word, func(character string) string {
		var escaped strings.Builder
		for _, b := range []byte(character) {
			fmt.Fprintf(&escaped, `\0%03o`, b)
		}
		return escaped.String()
	})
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
