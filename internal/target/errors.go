package target

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// UnusableError says why a pod has no container to work with. Its texts are those of kubernetes.core.
type UnusableError string

func (e UnusableError) Error() string { return string(e) }

// ErrAmbiguousContainer means that a copy names no container, and the pod has several and no default.
const ErrAmbiguousContainer UnusableError = "Pod contains more than 1 container"

// UnreadableError is the API server's refusal to show a pod.
type UnreadableError struct {
	Status         int
	namespace, pod string
	body           []byte
}

func newUnreadableError(namespace, pod string, status metav1.Status) *UnreadableError {
	status.Kind = "Status"
	status.APIVersion = "v1"
	body, _ := json.Marshal(status) // it came from JSON
	return &UnreadableError{Status: int(status.Code), namespace: namespace, pod: pod, body: body}
}

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("Namespace=%s Kind=Pod Name=%s: Failed requested object: %s", e.namespace, e.pod, e.body)
}

// Forbidden reports whether the pod may exist all the same.
func (e *UnreadableError) Forbidden() bool { return e.Status == http.StatusForbidden }

// NoMatchError means that a label selector matches no pod that can be used.
type NoMatchError struct {
	Namespace, Selector string
	// MatchesUnusable is set if it does match pods that have finished or are terminating.
	MatchesUnusable bool
}

func (e *NoMatchError) Error() string {
	return fmt.Sprintf("%s in namespace %s matches %s", noPod(e.MatchesUnusable), e.Namespace, e.Selector)
}

func noPod(hasUnusable bool) string {
	if hasUnusable {
		return "no usable pod"
	}
	return "no pod"
}

// TooFewPodsError means that a workload has fewer pods than it should. It is a warning, unless a wait for the others
// has timed out.
type TooFewPodsError struct{ Desired, Found int }

func (e *TooFewPodsError) Error() string {
	return fmt.Sprintf("only %d of %d pods were found", e.Found, e.Desired)
}

// WaitTimeoutError means that the pods were not usable within Query.WaitTimeout.
type WaitTimeoutError struct{ Timeout time.Duration }

func (e *WaitTimeoutError) Error() string {
	return fmt.Sprintf("timed out waiting after %d s", e.Timeout/time.Second)
}

// ErrWaitExpired is the cause of an API call that was cut off by Query.WaitTimeout. It shows only in the log.
var ErrWaitExpired = errors.New("the wait has expired")

// errGaveUp ends a wait for pods that will never be usable.
var errGaveUp = errors.New("gave up waiting")

// noSelectorError is about a workload or Service that has no pods by its nature.
type noSelectorError struct{ Reference }

func (e noSelectorError) Error() string {
	return fmt.Sprintf("%s %s has no selector, and so no pods", e.Kind, e.Name)
}

// ErrNoHelper means that no helper runs, and none was to be added.
var ErrNoHelper = errors.New("no helper container is running")

// ErrHelperNeedsPod means that no helper can be found or added, because the pod could not be read.
var ErrHelperNeedsPod = errors.New("a helper container needs the permission to get the pod")

// AddHelperError means that the API server has not added the helper to the pod.
type AddHelperError struct{ Err error }

func (e *AddHelperError) Error() string { return "cannot add an ephemeral container: " + e.Err.Error() }
func (e *AddHelperError) Unwrap() error { return e.Err }

// HelperStartError means that a helper was added, and does not run.
type HelperStartError struct {
	Name, Image string
	// Reason has the helper as its subject, as in "cannot start".
	Reason string
}

func (e *HelperStartError) Error() string {
	return fmt.Sprintf("the ephemeral container %s, from the image %s, %s", e.Name, e.Image, e.Reason)
}
