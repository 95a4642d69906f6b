package podfs

import (
	"strings"
	"unicode/utf8"
)

// uutils' stat prints U+FFFD in the place of bytes that are not UTF-8. Two names can then look alike, and none leads to
// its file. So after the first name with that character, the script itself prints each name that is not ASCII. That
// is slower, and also right for a name that really has the character.

func mayBeChanged(name string) bool { return strings.Contains(name, "\uFFFD") }

// withExactNames calls list again if it has met the first such name, which it has then left out.
func withExactNames[T any](f *FS, list func() (T, error)) (T, error) {
	wasExact := f.namesFromShell.Load()
	result, err := list()
	if err == nil && !wasExact && f.namesFromShell.Load() {
		return list()
	}
	return result, err
}

// canFind is false once names must come from the shell, as find passes them to stat.
func (f *FS) canFind() bool { return f.session.Has("find") && !f.namesFromShell.Load() }

// catWords returns the command that prints a file. uutils' cat may drop a name that is not UTF-8, and read the requests
// from stdin instead. It gets any other name, to put that into its errors.
func catWords(operand string) []string {
	if utf8.ValidString(operand) {
		return []string{"cat", operand}
	}
	return []string{"read_file", operand}
}
