package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
)

// ContainerError is what a program in the container said when it failed.
type ContainerError struct {
	status int
	text   string
	absent bool // it complained of nothing but missing files
}

func (e *ContainerError) Error() string { return e.text }

func ignore(*ContainerError) error { return nil }

func ignoreAbsent(e *ContainerError) error {
	if e.absent {
		return nil
	}
	return e
}

// shellPrefix is what a shell puts before its own errors: $0, which is the nonce, and a line number. In a function,
// bash has a word of its own for $0.
const shellPrefix = `([A-Z2-7]{26}|environment): (line )?\d+: `

var (
	// noise is that, and dd's statistics.
	noise = regexp.MustCompile(`^((\d+\+\d+ records (in|out)|\d+ bytes.* copied.*)$|` + shellPrefix + `)`)
	// opening begins a complaint of the programs that may miss a file. Busybox and the shells print a name's line
	// breaks as they are, so a complaint can have several lines.
	opening = regexp.MustCompile(`^((\S*/)?(find|stat|cat): |` + shellPrefix + `)`)
	// absence is how the utilities, and dash for a redirection, say that a file is missing.
	absence = regexp.MustCompile(`(?i)no such file( or directory)?$`)
)

// newContainerError keeps the first lines of an error text, which may have one for each of many files.
func newContainerError(status int, text string) *ContainerError {
	var lines, others []string
	opened := -1 // where among the others the current complaint began
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if opening.MatchString(line) {
			opened = len(others)
		}
		if line = noise.ReplaceAllString(line, ""); line == "" {
			continue
		}
		lines = append(lines, line)
		if !absence.MatchString(line) {
			others = append(others, line)
		} else if opened >= 0 {
			others, opened = others[:opened], -1
		}
	}
	absent := len(lines) > 0 && len(others) == 0
	if !absent {
		lines = others
	}
	text = cmp.Or(strings.Join(lines[:min(len(lines), 3)], "; "), fmt.Sprintf("a program in the container exited with status %d", status))
	return &ContainerError{status: status, text: text, absent: absent}
}
