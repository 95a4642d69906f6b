package fstree

import (
	"crypto/rand"
	"regexp"
	"strings"
)

// TempPrefix begins the names of the hidden files and directories that hold what is not yet complete. Copies leave
// them out, whichever module made them. The form of the names is a stored format.
const TempPrefix = ".ferry-"

var tempElement = regexp.MustCompile(`(^|/)` + regexp.QuoteMeta(TempPrefix) + `[A-Z2-7]{26}(/|$)`)

// TempName returns a new temporary name.
func TempName() string { return TempPrefix + rand.Text() }

// IsTemp reports whether any element of a path is a temporary name.
func IsTemp(path string) bool {
	return strings.Contains(path, TempPrefix) && tempElement.MatchString(path)
}
