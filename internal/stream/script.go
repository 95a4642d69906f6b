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

// The words of dash, of glibc and musl, and of the utilities in Rust.
var missing = regexp.MustCompile(`(?i)(no such file( or directory)?|not a directory|too many levels of symbolic links|symbolic link loop)( \(os error \d+\))?$`)

// SaysMissing reports whether a program's complaint, in the C locale, means that there is nothing at a path. Any
// other error leaves that open.
func SaysMissing(complaint string) bool { return missing.MatchString(complaint) }
