package drain

import (
	"fmt"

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

// NoMatchWarning means that the selector matches no pod, on a node that a drain without it would change.
type NoMatchWarning struct {
	Node, Selector string
	// Pods counts the pods that a drain without the selector would remove.
	Pods int
}

func (w *NoMatchWarning) Error() string {
	return fmt.Sprintf("the selector %s matches none of the %d pods on node %s", w.Selector, w.Pods, w.Node)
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

func (n Node) warnAboutPods(outcome state.Outcome) {
	for _, warning := range outcome.Warnings {
		n.Warn(&PodsWarning{Node: n.Name, Warning: warning})
	}
}

// BudgetReadWarning means that a dry run could not read the disruption budgets, which may block the real drain.
type BudgetReadWarning struct{ Err error }

func (w *BudgetReadWarning) Error() string {
	return "cannot read the disruption budgets: " + w.Err.Error()
}
func (w *BudgetReadWarning) Unwrap() error { return w.Err }
