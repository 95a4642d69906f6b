package drain

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// Report says what was done to the selected nodes, or in a dry run would be. It is valid after an error too.
//
// If a node has failed, the error that comes with the report joins those of the nodes. Any other error is about the
// work as a whole.
type Report struct {
	Nodes []*NodeReport
	// Blockers is the forecast of a drain with DryRun or Preflight.
	Blockers []forecast.Blocker
}

// NodeReport is the part of a Report that is about one node.
type NodeReport struct {
	Name string
	// Found is the node as it was before any change, or nil if it could not be read.
	Found *corev1.Node
	// Changed means that the node was, or may have been, cordoned or uncordoned, and that this still holds.
	Changed bool
	// CordonUndone means that the node was cordoned, and uncordoned again after a failure.
	CordonUndone bool
	// OthersCordon is set if an uncordon has left the node as it is, because the cordon is not the owner's.
	OthersCordon *kube.Cordon

	// Outcome has the pods of a drain.
	state.Outcome
	hasOutcome bool
	// tracker and followUps are set once the drain has begun, so that it can be continued.
	tracker   *state.Tracker
	followUps []followUp
	// TouchedPods means that a pod was removed, or that its removal may have begun.
	TouchedPods bool
	// Drained means that the node's drain has succeeded.
	Drained bool

	// Err is nil for a node that has succeeded, or that the work has not come to. Once a node's drain has begun, it is
	// an *IncompleteError. If the cordon cannot be undone, it is wrapped in an *UncordonError.
	Err error
}

// HasBegun reports whether the node's drain has come as far as its evictions.
func (r *NodeReport) HasBegun() bool { return r.Drained || errors.As(r.Err, new(*IncompleteError)) }

func newReports(names []string) []*NodeReport {
	var reports []*NodeReport
	for _, name := range names {
		reports = append(reports, &NodeReport{Name: name})
	}
	return reports
}

func namesOf(reports []*NodeReport) []string {
	var names []string
	for _, report := range reports {
		names = append(names, report.Name)
	}
	return names
}

func errorsOf(reports []*NodeReport) error {
	var errs []error
	for _, report := range reports {
		errs = append(errs, report.Err)
	}
	return errors.Join(errs...)
}
