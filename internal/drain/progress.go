package drain

import (
	"time"

	"ferry.kube/internal/drain/state"
)

// Phase is what is being done to a node.
type Phase int

const (
	// Cordoning marks the node unschedulable.
	Cordoning Phase = iota
	// Preparing lists the pods, and reads what the options need.
	Preparing
	// Draining removes the pods, and waits for them and for their follow-ups.
	Draining
	// AwaitingReady waits for the node to be Ready.
	AwaitingReady
)

// Progress says where the work on a node stands.
type Progress struct {
	Node  string
	Phase Phase
	// Status is set while Draining.
	Status state.Status
	// NodeProblem says why the node is not Ready, while AwaitingReady.
	NodeProblem error
}

func (n Node) reportStatus(tracker *state.Tracker) {
	n.OnProgress(Progress{Node: n.Name, Phase: Draining, Status: tracker.Status(time.Now())})
}
