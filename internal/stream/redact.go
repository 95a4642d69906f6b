package stream

import (
	"errors"
	"regexp"
	"strings"
)

// SplitProgram cuts a command's first word after its first "=" or space. The rest may be a secret, as in
// PGPASSWORD=x or "mysql -px".
func SplitProgram(word string) (shown, hidden string) {
	end := strings.IndexAny(word, "= \t\r\n") + 1
	if end == 0 {
		return word, ""
	}
	return word[:end], word[end:]
}

var startFailureReason = regexp.MustCompile(
	`(?i)executable file not found in \$PATH|no such file or directory|permission denied|file name too long`)

// redactProgram cuts a runtime's message where it begins to quote a program with a hidden part. It may quote that
// escaped or shortened, so no search for the whole word would do.
func redactProgram(err error, program string) error {
	shown, hidden := SplitProgram(program)
	if hidden == "" || Started(err) {
		return err
	}
	before, after, found := strings.Cut(err.Error(), shown)
	if !found {
		return err
	}
	message := before + shown + "..."
	if reason := startFailureReason.FindString(after); reason != "" {
		message += ": " + reason
	}
	return &NotStartedError{errors.New(message)}
}
