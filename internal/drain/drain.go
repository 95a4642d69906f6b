// Package drain cordons a node, removes its pods and waits until they are gone. It does the I/O, and leaves the
// decisions to package state.
package drain

import (
	"context"
	"time"

	"ferry.kube/internal/drain/state"
)

// Options describe one drain.
type Options struct {
	state.Options
	// Selector is a label selector for the pods to remove. "" selects all.
	Selector string
	// Timeout limits the whole drain. 0 is no limit.
	Timeout time.Duration
	// UncordonOnFailure undoes this drain's cordon after any failure.
	UncordonOnFailure bool
}

// Report says what a drain did, or in a dry run would do. It is valid after an error too.
type Report struct {
	state.Outcome
	// Cordoned means that this drain has cordoned the node, and that the node is still cordoned.
	Cordoned bool
	// CordonUndone means that this drain has cordoned the node, and has uncordoned it after a failure.
	CordonUndone bool
	// TouchedPods means that a pod was removed, or that its removal may have begun.
	TouchedPods bool
}

// Drain cordons the node and removes the pods that the options select. If it cannot begin, it undoes its cordon.
//
// Once it has begun, its error is an *IncompleteError. If the cordon cannot be undone, the error is wrapped in an
// *UncordonError.
func (n Node) Drain(ctx context.Context, options Options) (Report, error) {
	// The report and the uncordon come after the timeout, so they use ctx.
	timed, cancel := withTimeout(ctx, options.Timeout, ErrTimeout)
	defer cancel()

	cordoned, err := n.cordon(timed)
	if err != nil && options.UncordonOnFailure {
		return n.undoCordon(ctx, Report{Cordoned: cordoned}, err)
	}
	if err != nil {
		return Report{Cordoned: cordoned}, err
	}

	tracker, resourceVersion, err := n.list(timed, options)
	if err != nil {
		return n.undoCordon(ctx, Report{Cordoned: cordoned}, err)
	}

	followUps, err := n.prepare(timed, tracker)
	if err != nil {
		return n.undoCordon(ctx, n.reportAborted(tracker, cordoned), err)
	}
	if n.DryRun {
		return n.predict(timed, tracker, cordoned), nil
	}

	err = n.evict(timed, tracker, resourceVersion)
	if err == nil {
		err = n.wait(timed, tracker, followUps)
	}

	report, err := n.conclude(ctx, tracker, followUps, cordoned, err)
	if err != nil && options.UncordonOnFailure {
		return n.undoCordon(ctx, report, err)
	}
	return report, err
}

// withTimeout ends a context with cause after timeout. 0 is no limit.
func withTimeout(ctx context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	if timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, timeout, cause)
}
