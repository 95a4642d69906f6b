package shell

import (
	"fmt"
	"regexp"
	"strings"
)

// Exit statuses as a shell reports them.
const (
	statusNotFound   = 127
	statusKilled     = 128 + 9
	statusTerminated = 128 + 15
)

// isStopStatus reports whether a process was ended by one of the signals that stop a container.
func isStopStatus(status int) bool { return status == statusKilled || status == statusTerminated }

// linesShown is how many lines of stderr an ExitError shows. There may be one for each of many files.
const linesShown = 3

// ExitError is the failure of a request's command.
type ExitError struct {
	Status int
	Stderr string // as it was printed
}

// Error returns the first lines of stderr. Those about missing or forbidden files say least, and are shown only if
// there are no others.
func (e *ExitError) Error() string {
	lines := linesExcept(e.Stderr, saysMissingOrDenied)
	if len(lines) == 0 {
		lines = linesExcept(e.Stderr, SaysMissing)
	}
	if len(lines) == 0 {
		lines = allLines(e.Stderr)
	}
	if len(lines) == 0 {
		return fmt.Sprintf("a program in the container exited with status %d", e.Status)
	}
	lines = lines[:min(len(lines), linesShown)]
	for i, line := range lines {
		lines[i] = Shorten(line)
	}
	return strings.Join(lines, "; ")
}

// OnlyMissing reports whether the command reported missing files, and nothing else.
func (e *ExitError) OnlyMissing() bool { return e.reportsOnly(SaysMissing) }

// OnlyMissingOrDenied is OnlyMissing, but also allows for "Permission denied".
func (e *ExitError) OnlyMissingOrDenied() bool { return e.reportsOnly(saysMissingOrDenied) }

// ProgramNotFound reports whether the container lacks a program that the request needs.
func (e *ExitError) ProgramNotFound() bool { return e.Status == statusNotFound }

func (e *ExitError) reportsOnly(matches func(line string) bool) bool {
	return len(linesExcept(e.Stderr, matches)) == 0 && len(allLines(e.Stderr)) > 0
}

// shellPrefix is what a shell puts before its own errors: $0, which is the nonce, and a line number. In a function,
// bash has a word of its own for $0.
const shellPrefix = `([A-Z2-7]{26}|environment): (line )?\d+: `

var (
	// noise matches that prefix, and dd's statistics.
	noise = regexp.MustCompile(`^((\d+\+\d+ records (in|out)|\d+ bytes.* copied.*)$|` + shellPrefix + `)`)
	// messageStart matches the first line of a message from the programs that may miss a file. Busybox and the shells
	// print a name's line breaks as they are, so a message can have several lines.
	messageStart = regexp.MustCompile(`^((\S*/)?(find|stat|cat): |` + shellPrefix + `)`)
	// missingFile has the words of dash, and of glibc and musl. uutils may add the error's number.
	missingFile = regexp.MustCompile(`(?i)(no such file( or directory)?|not a directory|` +
		`too many levels of symbolic links|symbolic link loop)( \(os error \d+\))?$`)
	deniedFile = regexp.MustCompile(`: Permission denied( \(os error \d+\))?$`)
)

// SaysMissing reports whether a program's error message, in the C locale, means that there is nothing at a path. Any
// other error leaves that open.
func SaysMissing(stderr string) bool { return missingFile.MatchString(stderr) }

// SaysDenied reports whether a program's error message means that the user may not reach a path.
func SaysDenied(stderr string) bool { return deniedFile.MatchString(stderr) }

func saysMissingOrDenied(line string) bool { return SaysMissing(line) || SaysDenied(line) }

func allLines(stderr string) []string {
	return linesExcept(stderr, func(string) bool { return false })
}

// linesExcept returns the lines of stderr, without noise and without the messages whose last line is excluded.
func linesExcept(stderr string, isExcluded func(line string) bool) []string {
	var lines []string
	start := -1 // the index in lines at which the current message began
	for line := range strings.SplitSeq(strings.TrimSpace(stderr), "\n") {
		if messageStart.MatchString(line) {
			start = len(lines)
		}
		line = noise.ReplaceAllString(line, "")
		if line == "" {
			continue
		}
		if !isExcluded(line) {
			lines = append(lines, line)
		} else if start >= 0 {
			lines = lines[:start]
			start = -1
		}
	}
	return lines
}

// Shorten keeps the two ends of a line with a long path, as the cause comes last.
func Shorten(line string) string {
	const end = 200
	if len(line) <= 3*end {
		return line
	}
	return line[:end] + "..." + line[len(line)-end:]
}
