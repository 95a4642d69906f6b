package stream

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"

	"ferry.kube/internal/wording"
)

// ErrBroken means that the stream ended without an exit status.
var ErrBroken = errors.New("the stream broke before the exit status arrived")

// NotStartedError means that the command is known not to have run.
type NotStartedError struct{ Err error }

func (e *NotStartedError) Error() string { return e.Err.Error() }
func (e *NotStartedError) Unwrap() error { return e.Err }

// The status has no code for these cases, so the runtimes' words must do. A failure that they do not
// match counts as one after the start, which is the safe side.
var (
	startFailure = regexp.MustCompile(`failed to (start|create) exec|OCI runtime exec failed|unable to start container process|container is in \w+ state|` +
		`unable to upgrade connection: container not found`)
	// On WebSocket v5 the API server reports so of its own handshake with the node.
	toTheNode = regexp.MustCompile(`unable to upgrade connection|error sending request|error dialing backend`)
	notFound  = regexp.MustCompile(`executable file .*not found|(?i:no such file or directory)`)
)

// Started reports whether the command may have run, given Run's error.
func Started(err error) bool {
	_, known := errors.AsType[*NotStartedError](err)
	return !known
}

// NotFound reports whether Run failed because the runtime did not find a program.
func NotFound(err error) bool { return !Started(err) && notFound.MatchString(err.Error()) }

// Lacks reports whether Run failed because the container has no such program. runc quotes its name, and crun puts
// it in backticks.
func Lacks(err error, program string) bool {
	if errors.Is(err, ErrNoShell) {
		return program == "sh"
	}
	if !NotFound(err) {
		return false
	}
	return strings.Contains(err.Error(), strconv.Quote(program)) || strings.Contains(err.Error(), "`"+program+"`")
}

func exitCode(status metav1.Status) (int, error) {
	if status.Status == metav1.StatusSuccess {
		return 0, nil
	}
	if status.Reason == remotecommand.NonZeroExitCodeReason && status.Details != nil {
		for _, cause := range status.Details.Causes {
			if rc, err := strconv.Atoi(cause.Message); err == nil && rc != 0 && cause.Type == remotecommand.ExitCodeCauseType {
				return rc, nil
			}
		}
	}
	status.Message = wording.WithoutQueries(status.Message)
	neverReached := toTheNode.MatchString(status.Message) && restarting.MatchString(status.Message)
	if neverReached || startFailure.MatchString(status.Message) {
		return 0, &NotStartedError{errors.New(status.Message)}
	}
	return 0, fmt.Errorf("the runtime gave no exit code: %s", status.Message)
}
