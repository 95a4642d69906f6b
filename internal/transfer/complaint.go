package transfer

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"ferry.kube/internal/pick"
	"ferry.kube/internal/stream"
)

// ContainerError is what a program in the container said when it failed.
type ContainerError struct {
	status int
	text   string
	absent bool // it complained of nothing but missing files
	unseen bool // or of nothing but those and directories that it may not search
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
)

func saysUnseen(line string) bool {
	return stream.SaysMissing(line) || strings.Contains(line, ": Permission denied")
}

// newContainerError keeps the first lines of an error text, which may have one for each of many files. Those that
// say least go last.
func newContainerError(status int, text string) *ContainerError {
	all := complaintsBut(text, func(string) bool { return false })
	present, failed := complaintsBut(text, stream.SaysMissing), complaintsBut(text, saysUnseen)
	lines := failed
	for _, more := range [][]string{present, all} {
		if len(lines) == 0 {
			lines = more
		}
	}
	text = strings.Join(pick.Each(lines[:min(len(lines), 3)], shorten), "; ")
	return &ContainerError{
		status: status, text: cmp.Or(text, fmt.Sprintf("a program in the container exited with status %d", status)),
		absent: len(all) > 0 && len(present) == 0, unseen: len(all) > 0 && len(failed) == 0,
	}
}

// complaintsBut returns the lines of an error text, less the complaints whose last line is expected.
func complaintsBut(text string, expected func(line string) bool) (lines []string) {
	opened := -1 // where among the lines the current complaint began
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		if opening.MatchString(line) {
			opened = len(lines)
		}
		if line = noise.ReplaceAllString(line, ""); line == "" {
			continue
		}
		if !expected(line) {
			lines = append(lines, line)
		} else if opened >= 0 {
			lines, opened = lines[:opened], -1
		}
	}
	return lines
}

// shorten keeps the two ends of a line with a long path, as the cause comes last.
func shorten(line string) string {
	const end = 200
	if len(line) <= 3*end {
		return line
	}
	return line[:end] + "..." + line[len(line)-end:]
}
