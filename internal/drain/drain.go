// Package drain cordons nodes, removes their pods and waits until those are gone. It does the I/O, and leaves the
// decisions to the packages state, limit and forecast.
package drain

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/drain/state"
)

// Options describe a drain. A plain cordon uses Owner and MaxUnavailable, and for that Timeout and MaxDelay.
type Options struct {
	state.Options
	// Selector is a label selector for the pods to remove. "" selects all.
	Selector string
	// Timeout limits the whole drain of one node. With several, or with MaxUnavailable, it limits all up to the
	// cordons, and then anew each node's drain. 0 is no limit.
	Timeout time.Duration
	// Parallel is how many nodes are emptied at a time. A value below 1 counts as 1.
	Parallel int
	// Preflight fails the drain before the first cordon, if the forecast finds a blocker or lacks an object.
	Preflight bool

	// Owner is recorded with each cordon that is set.
	Owner string
	// MaxUnavailable delays the cordons until they keep the cluster within it. nil is no limit.
	MaxUnavailable *limit.Limit
	// UncordonOnFailure undoes this drain's cordons after any failure, except on the nodes that are drained.
	UncordonOnFailure bool
}

// Drain cordons all selected nodes, so that no pod moves twice, and then removes the pods that the options select. If
// it can begin on no node, it undoes its cordons.
func (c Cluster) Drain(ctx context.Context, selection Selection, options Options) (Report, error) {
	// The reports and the uncordons come after the timeout, so they use ctx.
	timed, cancel := withTimeout(ctx, options.Timeout, ErrTimeout)
	defer cancel()

	c.OnProgress(Progress{Phase: Selecting})
	nodes, err := c.selectToCordon(timed, selection)
	if err != nil {
		return Report{Nodes: nodes}, err
	}

	// One node is checked after its cordon, which saves a list and misses no pod.
	checked := newPreview()
	check := func() (err error) {
		if c.DryRun || options.Preflight || len(nodes) > 1 {
			checked, err = c.check(timed, nodes, options)
		}
		return err
	}
	err = check()
	if err == nil {
		err = c.cordonAll(timed, nodes, options, check)
	}
	if err == nil && c.DryRun {
		c.predictAll(timed, nodes, checked)
	} else if err == nil {
		err = c.emptyAll(ctx, timed, nodes, options, checked)
	}
	if err != nil {
		err = c.abort(ctx, nodes, checked, options, err)
	}
	return Report{Nodes: nodes, Blockers: checked.blockers}, err
}

// abort reports the pods of the nodes that the drain has not come to, and undoes the cordons that are of no use.
func (c Cluster) abort(ctx context.Context, nodes []*NodeReport, checked preview, options Options, cause error) error {
	hasBegun := slices.ContainsFunc(nodes, (*NodeReport).HasBegun)
	for _, report := range nodes {
		if tracker := checked.trackers[report.Name]; tracker != nil && !report.hasOutcome {
			c.node(report.Name).reportAborted(report, tracker)
		}
	}
	if hasBegun && !options.UncordonOnFailure {
		return cause
	}
	if errorsOf(nodes) != nil {
		cause = ErrOtherNodeFailed
	}
	nodeErrors := c.forEach(nodes, func(n Node, report *NodeReport) error {
		// A node whose patch got no response would most likely give none to the next.
		isUnsure := errors.Is(report.Err, errUnanswered) && !options.UncordonOnFailure
		if report.Drained || isUnsure {
			return nil
		}
		if err := n.undoCordon(ctx, report, options.Owner); err != nil {
			return &UncordonError{DrainErr: cmp.Or(report.Err, cause), UncordonErr: err}
		}
		return nil
	})
	return cmp.Or(nodeErrors, cause)
}
