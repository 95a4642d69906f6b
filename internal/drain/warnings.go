package drain

import (
	"fmt"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/limit"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// PodsWarning is one of the warnings of an outcome.
type PodsWarning struct {
	Node string
	state.Warning
}

func (w *PodsWarning) Error() string {
	return fmt.Sprintf("%d pods of node %s: %s", len(w.Pods), w.Node, w.Kind)
}

// NoMatchWarning means that the selector matches no pod, on nodes that a drain without it would change.
type NoMatchWarning struct {
	Nodes    []string
	Selector string
	// Pods counts the pods that a drain without the selector would remove.
	Pods int
}

func (w *NoMatchWarning) Error() string {
	return fmt.Sprintf("the selector %s matches none of the %d pods on %v", w.Selector, w.Pods, w.Nodes)
}

// PermissionWarning tells a dry run that the drain would lack RBAC permissions to write.
type PermissionWarning struct{ Missing []Requirement }

func (w *PermissionWarning) Error() string {
	return fmt.Sprintf("the drain would lack %d permissions", len(w.Missing))
}

// RecordWarning means that the node's record of what is waited for could not be written.
type RecordWarning struct {
	Node string
	Err  error
}

func (w *RecordWarning) Error() string {
	return fmt.Sprintf("the annotation %s of node %s could not be updated: %v", kube.AwaitedAnnotation, w.Node, w.Err)
}

func (w *RecordWarning) Unwrap() error { return w.Err }

// NotReadyWarning tells a dry run that it would wait for the node.
type NotReadyWarning struct {
	Node    string
	Problem error
}

func (w *NotReadyWarning) Error() string {
	return fmt.Sprintf("node %s is not Ready: %v", w.Node, w.Problem)
}

// BlockersWarning tells a dry run of the blockers that the forecast has found.
type BlockersWarning struct{ Blockers []forecast.Blocker }

func (w *BlockersWarning) Error() string {
	return fmt.Sprintf("the forecast has %d blockers", len(w.Blockers))
}

// GapWarning means that the forecast of a dry run is incomplete.
type GapWarning struct{ Gap }

func (w *GapWarning) Error() string { return "the forecast is incomplete: " + w.Err.Error() }
func (w *GapWarning) Unwrap() error { return w.Err }

// LimitWarning tells a dry run that it would wait for Options.MaxUnavailable.
type LimitWarning struct {
	Limit    limit.Limit
	Excesses []limit.Excess
}

func (w *LimitWarning) Error() string { return "too many nodes are unavailable now" }

// UnlabelledWarning means that selected nodes lack the label by which Options.MaxUnavailable groups them.
type UnlabelledWarning struct {
	Label string
	Nodes []string
}

func (w *UnlabelledWarning) Error() string {
	return fmt.Sprintf("%d nodes lack the label %s", len(w.Nodes), w.Label)
}

// OthersCordonWarning means that an uncordon has left a node out of service, as its cordon is not the owner's.
type OthersCordonWarning struct {
	Node   string
	Cordon kube.Cordon
}

func (w *OthersCordonWarning) Error() string { return "the cordon of node " + w.Node + " is another's" }
