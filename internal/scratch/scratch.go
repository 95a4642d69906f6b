// Package scratch names the hidden files and directories in which a task keeps what is not yet whole. Copies
// leave them out, whichever module made them.
package scratch

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// Prefix begins every such name.
const Prefix = ".ferry-"

var element = regexp.MustCompile(`(^|/)` + regexp.QuoteMeta(Prefix) + `[A-Z2-7]{26}(/|$)`)

// Name returns a new one.
func Name() string { return Prefix + rand.Text() }

// In reports whether any element of a path is one.
func In(path string) bool { return strings.Contains(path, Prefix) && element.MatchString(path) }
