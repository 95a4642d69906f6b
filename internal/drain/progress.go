package drain

import (
	"time"

	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/drain/state"
)

// Phase is what is being done.
type Phase int

// These phases are about all selected nodes.
const (
	// Selecting reads the nodes.
	Selecting Phase = iota
	// Checking lists the pods of all nodes before the first cordon, and makes the forecast.
	Checking
	// Cordoning marks the nodes unschedulable.
	Cordoning
	// AwaitingLimit waits until Options.MaxUnavailable allows the cordons.
	AwaitingLimit
)

// These phases are about one node.
const (
	// Preparing lists the pods, and reads what the options need.
	Preparing Phase = iota + AwaitingLimit + 1
	// Draining removes the pods, and waits for them and for their follow-ups.
	Draining
	// AwaitingReady waits for the node to be Ready.
	AwaitingReady
	// Ended means that the work on the node has succeeded or failed.
	Ended
)

// Progress says where the work stands.
type Progress struct {
	Phase Phase
	// Node is set in the phases that are about one node.
	Node string
	// Nodes are the selected ones, while Checking and Cordoning.
	Nodes []string
	// Limit and Excesses are set while AwaitingLimit.
	Limit    limit.Limit
	Excesses []limit.Excess
	// Status is set while Draining.
	Status state.Status
	// NodeProblem says why the node is not Ready, while AwaitingReady.
	NodeProblem error
}

func (n Node) reportStatus(tracker *state.Tracker) {
	n.OnProgress(Progress{Node: n.Name, Phase: Draining, Status: tracker.Status(time.Now())})
}
