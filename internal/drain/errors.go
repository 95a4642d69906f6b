package drain

import (
	"errors"
	"fmt"

	"ferry.kube/internal/drain/state"
)

// ErrTimeout means that Options.Timeout has passed. Its text is kubernetes.core's, and its users match it whatever
// was still waited for.
var ErrTimeout = errors.New("timeout reached while pods were still running")

// NodeNotFoundError has kubernetes.core's text.
type NodeNotFoundError struct{ Node string }

func (e *NodeNotFoundError) Error() string { return "Node " + e.Node + " not found." }

// BlockedError means that the drain did not begin, because pods that have to leave may not be removed.
type BlockedError struct {
	// Pods each have a state.Action for their Reason.
	Pods []state.Entry
}

func (e *BlockedError) Error() string { return fmt.Sprintf("%d pods may not be removed", len(e.Pods)) }

// PermissionError means that the drain did not begin, because the user lacks RBAC permissions.
type PermissionError struct{ Missing []Requirement }

func (e *PermissionError) Error() string {
	return fmt.Sprintf("the user lacks %d permissions", len(e.Missing))
}

// PrepareError means that the drain did not begin, because something that it needs could not be read.
type PrepareError struct {
	Node string
	Err  error
}

func (e *PrepareError) Error() string {
	return fmt.Sprintf("the drain of node %s could not begin: %v", e.Node, e.Err)
}

func (e *PrepareError) Unwrap() error { return e.Err }

// Feature is an optional part of a drain that makes requests of its own.
type Feature int

// The features are named after the fields of state.Options that turn them on.
const (
	FeatureDisableEviction Feature = iota
	FeatureSurge
	FeatureWaitForReplacements
	FeatureWaitForVolumeDetach
)

// FeatureError is the failure of a read that only one feature makes.
type FeatureError struct {
	Feature Feature
	// Err says what could not be done, as in "could not read claim ns/data: ...".
	Err error
}

func (e *FeatureError) Error() string { return e.Err.Error() }
func (e *FeatureError) Unwrap() error { return e.Err }

func featureErrorf(feature Feature, format string, args ...any) error {
	return &FeatureError{Feature: feature, Err: fmt.Errorf(format, args...)}
}

// IncompleteError means that the drain began, and did not succeed.
type IncompleteError struct {
	Node string
	state.Unfinished
	// Interruption is what ended the wait early, if anything: ErrTimeout, the cause of the caller's context, or a
	// read that was not worth a retry.
	Interruption error
}

func (e *IncompleteError) Error() string {
	if cause := e.Unwrap(); cause != nil {
		return fmt.Sprintf("node %s is not drained: %v", e.Node, cause)
	}
	return fmt.Sprintf("node %s is not drained: pods that may not be removed came after the cordon", e.Node)
}

// Unwrap returns the main cause, or nil if pods block the drain and nothing else went wrong.
func (e *IncompleteError) Unwrap() error {
	switch {
	case e.CordonLifted:
		return state.ErrCordonLifted
	case e.Refusal != nil:
		return e.Refusal
	default:
		return e.Interruption
	}
}

// UncordonError means that a drain has failed, and that its cordon could not be undone.
type UncordonError struct {
	DrainErr    error
	UncordonErr error
}

func (e *UncordonError) Error() string {
	return fmt.Sprintf("%v; the cordon could not be undone: %v", e.DrainErr, e.UncordonErr)
}

func (e *UncordonError) Unwrap() error { return e.DrainErr }

// NotReadyError means that the wait for a node to be Ready has ended without that.
type NotReadyError struct {
	Node string
	// Interruption is the timeout, or the cause of the caller's context.
	Interruption error
	// Problem says why the node was not Ready when it was last read.
	Problem error
}

func (e *NotReadyError) Error() string {
	return fmt.Sprintf("node %s did not become Ready: %v: %v", e.Node, e.Interruption, e.Problem)
}

func (e *NotReadyError) Unwrap() error { return e.Interruption }
