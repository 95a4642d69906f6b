package drain

import (
	"errors"
	"fmt"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/drain/state"
)

// ErrTimeout means that Options.Timeout has passed. Its text is kubernetes.core's, and its users match it whatever
// was still waited for.
var ErrTimeout = errors.New("timeout reached while pods were still running")

// ErrForecastTimeout means that the forecast of a dry run has used up its half of Options.Timeout.
var ErrForecastTimeout = errors.New("the forecast has used up half of the timeout")

// ErrOtherNodeFailed is why the drain of a node was not begun.
var ErrOtherNodeFailed = errors.New("another node has failed")

// NoNodeMatchesError means that the labels of a Selection match no node.
type NoNodeMatchesError struct {
	Selector string
	// Nodes counts those of the cluster.
	Nodes int
}

func (e *NoNodeMatchesError) Error() string { return "no node matches " + e.Selector }

// NoNodeLeftError means that the cordons would leave no schedulable node.
type NoNodeLeftError struct {
	Selected []string
	// Others counts the nodes that are not selected. Each is cordoned, not Ready or tainted.
	Others int
}

func (e *NoNodeLeftError) Error() string {
	return fmt.Sprintf("the cordons of %d nodes would leave no schedulable node", len(e.Selected))
}

// LimitError means that the nodes were not cordoned, as that would exceed Options.MaxUnavailable.
type LimitError struct {
	Limit    limit.Limit
	Excesses []limit.Excess
	// Interruption has ended the wait. It is nil for an excess that is permanent, which is not waited for.
	Interruption error
}

func (e *LimitError) Error() string { return "too many nodes would be unavailable" }
func (e *LimitError) Unwrap() error { return e.Interruption }

// PreflightError means that nothing was changed, as the forecast has found blockers or is incomplete.
type PreflightError struct {
	Blockers []forecast.Blocker
	Gaps     []Gap
}

func (e *PreflightError) Error() string {
	return fmt.Sprintf("the forecast has %d blockers and %d gaps", len(e.Blockers), len(e.Gaps))
}

// Unwrap returns the error of the first gap.
func (e *PreflightError) Unwrap() error {
	if len(e.Gaps) == 0 {
		return nil
	}
	return e.Gaps[0].Err
}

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

// The features are named after the fields of Options and Selection that turn them on.
const (
	FeatureDisableEviction Feature = iota
	FeatureSurge
	FeatureWaitForReplacements
	FeatureWaitForVolumeDetach
	FeatureDeleteAfter
	FeatureMaxUnavailable
	FeatureNodeLabels
	FeatureSeveralNames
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
