package stream

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"

	"ferry.kube/internal/kube"
)

// The status has no code for these cases, so the runtimes' messages must do. A failure that they do not
// match counts as one after the start, which is the safe side.
var (
	startFailed = regexp.MustCompile(`failed to (start|create) exec|OCI runtime exec failed|` +
		`unable to start container process|container is in \w+ state|container is not created or running|` +
		`unable to upgrade connection: container not found`)
	// On WebSocket v5, the API server reports a failure of its own handshake with the node in the status.
	nodeHandshakeFailed = regexp.MustCompile(`unable to upgrade connection|error sending request|error dialing backend`)
)

// exitCode interprets the status with which the runtime ends a stream.
func exitCode(status metav1.Status) (int, error) {
	if status.Status == metav1.StatusSuccess {
		return 0, nil
	}
	if status.Reason == remotecommand.NonZeroExitCodeReason && status.Details != nil {
		for _, cause := range status.Details.Causes {
			rc, err := strconv.Atoi(cause.Message)
			if cause.Type == remotecommand.ExitCodeCauseType && err == nil && rc != 0 {
				return rc, nil
			}
		}
	}
	message := kube.WithoutQueries(status.Message)
	neverReachedNode := nodeHandshakeFailed.MatchString(message) && nodeRestarting.MatchString(message)
	if neverReachedNode || startFailed.MatchString(message) {
		return 0, &NotStartedError{errors.New(message)}
	}
	return 0, &noExitCodeError{message}
}

// noExitCodeError is a failure in a stream's status that says neither that nor how the command has ended.
type noExitCodeError struct{ message string }

func (e *noExitCodeError) Error() string { return "the runtime gave no exit code: " + e.message }

// isFromRuntime goes by the words that Kubernetes' streaming server puts before each of a runtime's errors.
func (e *noExitCodeError) isFromRuntime() bool {
	return strings.Contains(e.message, "error executing command in container")
}
