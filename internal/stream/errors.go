package stream

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// ErrBroken means that the stream ended without an exit status.
var ErrBroken = errors.New("the stream broke before the exit status arrived")

func brokenError(cause error) error {
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%w: the link was closed, or the node's kubelet or runtime stopped", ErrBroken)
	}
	return fmt.Errorf("%w: %w", ErrBroken, cause)
}

// NotStartedError means that the command is known not to have run.
type NotStartedError struct{ Err error }

func (e *NotStartedError) Error() string { return e.Err.Error() }
func (e *NotStartedError) Unwrap() error { return e.Err }

// Started reports whether the command may have run, given Run's error.
func Started(err error) bool {
	_, notStarted := errors.AsType[*NotStartedError](err)
	return !notStarted
}

// TooLargeError means that a command does not fit into an exec request.
type TooLargeError struct {
	// Size counts the bytes of the command as it is encoded in the URL.
	Size int
	// RefusedWith is the server's status code, or 0 if the request was not sent.
	RefusedWith int
}

func (e *TooLargeError) Error() string {
	text := fmt.Sprintf("the command did not run, because its request of %d bytes is too large", e.Size)
	if e.RefusedWith != 0 {
		text += fmt.Sprintf(" (%d %s)", e.RefusedWith, http.StatusText(e.RefusedWith))
	}
	return fmt.Sprintf("%s. The API server accepts %d MiB, and a proxy in front of it often only 8 KiB",
		text, MaxRequestSize>>20)
}

// transientError marks a failure that has started nothing, and that is retried.
type transientError struct{ error }

func (e transientError) Unwrap() error { return e.error }

func isTransient(err error) bool { return errors.As(err, new(transientError)) }

// ErrNoShell means that the container's sh is missing, or runs no script.
var ErrNoShell = errors.New("the container has no sh")

// NoShellError is the error for a script that has exited before its first line of output. CRI-O reports a program
// that cannot start as a plain exit code, so only that line proves that there is a shell.
func NoShellError(rc int, stderr string) error {
	detail := fmt.Sprint("it exited with ", rc)
	if words := strings.Fields(stderr); len(words) > 0 {
		detail += ": " + strings.Join(words, " ")
	}
	return &NotStartedError{fmt.Errorf("%w that works (%s)", ErrNoShell, detail)}
}

var programNotFound = regexp.MustCompile(`executable file .*not found|(?i:no such file or directory)`)

// Lacks reports whether Run failed because the container has no such program.
func Lacks(err error, program string) bool {
	if errors.Is(err, ErrNoShell) {
		return program == "sh"
	}
	return failedToStart(err, program) && programNotFound.MatchString(err.Error())
}

// MayNotRun reports whether Run failed because the container's user has no permission to run the program.
func MayNotRun(err error, program string) bool {
	return failedToStart(err, program) && strings.Contains(strings.ToLower(err.Error()), "permission denied")
}

// failedToStart reports whether nothing has started, and the runtime names the program. runc quotes the name, crun
// puts it in backticks, and redactProgram may have shortened it.
func failedToStart(err error, program string) bool {
	if Started(err) {
		return false
	}
	if shown, hidden := SplitProgram(program); hidden != "" {
		return strings.Contains(err.Error(), shown+"...")
	}
	return strings.Contains(err.Error(), strconv.Quote(program)) || strings.Contains(err.Error(), "`"+program+"`")
}
