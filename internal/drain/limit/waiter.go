package limit

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

// ReservationTimeout is the age at which a reservation is taken for that of a task that was killed.
const ReservationTimeout = 15 * time.Second

// Action is what a task does next.
type Action int

const (
	// Done means that all selected nodes are cordoned.
	Done Action = iota
	// Reserve writes the task's reservation on the step's nodes.
	Reserve
	// Cordon cordons the step's nodes, which also removes their reservations.
	Cordon
	// Expire removes the reservations that other tasks have left on the step's nodes.
	Expire
	// Hold keeps the task's reservations, until the tasks that it races with have removed theirs.
	Hold
	// Yield removes the task's reservations from the step's nodes, undoes its cordons, and waits.
	Yield
)

// Step is the decision for one list of the nodes. Each write must fail if its node has changed since that list.
type Step struct {
	Action Action
	Nodes  []*corev1.Node
	// Excesses say why the task holds or yields. They may be empty if another task has reserved one of its nodes.
	Excesses []Excess
}

// Waits reports whether the list has shown no room for the task's cordons.
func (s Step) Waits() bool { return s.Action == Yield || s.Action == Hold || s.Action == Expire }

// Waiter decides for one task that waits to cordon its nodes.
//
// No write spans several nodes, so two tasks could both see room for one. Therefore a task first reserves its nodes
// with an annotation. It cordons them only if a later list shows those reservations, and room with all others counted.
// Of two tasks, the one that lists last sees the other's reservation or cordon.
//
// Removing a reservation is always safe, as it changes the node and so fails the cordon of the task that made it. The
// clocks therefore only decide how long a killed task holds others up.
type Waiter struct {
	limit    Limit
	selected []string
	id       string
	// reservedAt has the earliest time at which each reservation is known to have existed.
	reservedAt map[string]time.Time
}

// NewWaiter takes an id that no other task has. Of the tasks that race, the one with the lowest goes first.
func NewWaiter(limit Limit, selected []string, id string) *Waiter {
	return &Waiter{limit: limit, selected: selected, id: id, reservedAt: map[string]time.Time{}}
}

// Reservation returns the value for kube.ReservationAnnotation: the task's id and the time. It is a stored format.
func (w *Waiter) Reservation(now time.Time) string {
	return w.id + " " + now.UTC().Format(time.RFC3339)
}

// Reserved lists the nodes that have this task's reservation.
func (w *Waiter) Reserved(nodes []corev1.Node) []*corev1.Node {
	return nodesWhere(nodes, w.hasReserved)
}

// Next decides from a list of all nodes.
func (w *Waiter) Next(nodes []corev1.Node, now time.Time) Step {
	toCordon := nodesWhere(nodes, func(node *corev1.Node) bool {
		return slices.Contains(w.selected, node.Name) && !node.Spec.Unschedulable
	})
	if len(toCordon) == 0 {
		return Step{Action: Done}
	}
	if excesses := w.limit.Check(nodes, w.selected); len(excesses) > 0 {
		return Step{Yield, w.Reserved(nodes), excesses}
	}

	excesses := w.limit.check(nodes, w.selected, func(node *corev1.Node) bool {
		return IsUnavailable(node) || w.isReservedByOther(node)
	})
	rivals := w.rivalNodes(toCordon, excesses)
	if len(rivals) == 0 {
		unreserved := slices.DeleteFunc(slices.Clone(toCordon), w.hasReserved)
		if len(unreserved) > 0 {
			return Step{Action: Reserve, Nodes: unreserved}
		}
		return Step{Action: Cordon, Nodes: toCordon}
	}

	if expired := w.expired(rivals, now); len(expired) > 0 {
		return Step{Expire, expired, excesses}
	}
	own := w.Reserved(nodes)
	goesFirst := !slices.ContainsFunc(rivals, func(node *corev1.Node) bool { return holderOf(node) < w.id })
	if len(own) > 0 && goesFirst {
		return Step{Action: Hold, Excesses: excesses}
	}
	return Step{Yield, own, excesses}
}

// rivalNodes lists the nodes whose reservations keep this task from its cordons.
func (w *Waiter) rivalNodes(toCordon []*corev1.Node, excesses []Excess) []*corev1.Node {
	candidates := slices.Clone(toCordon)
	for _, excess := range excesses {
		candidates = append(candidates, excess.Unavailable...)
	}
	return slices.DeleteFunc(candidates, func(node *corev1.Node) bool { return !w.isReservedByOther(node) })
}

func (w *Waiter) hasReserved(node *corev1.Node) bool { return holderOf(node) == w.id }

func (w *Waiter) isReservedByOther(node *corev1.Node) bool {
	return node.Annotations[kube.ReservationAnnotation] != "" && !w.hasReserved(node)
}

// expired goes by a reservation's own time, or by when it was first seen if that is earlier. So a reservation expires
// even if its time lies in the future, or cannot be read.
func (w *Waiter) expired(reserved []*corev1.Node, now time.Time) []*corev1.Node {
	var expired []*corev1.Node
	for _, node := range reserved {
		reservation := node.Annotations[kube.ReservationAnnotation]
		if _, known := w.reservedAt[reservation]; !known {
			w.reservedAt[reservation] = now
			_, timestamp, _ := strings.Cut(reservation, " ")
			if writtenAt, err := time.Parse(time.RFC3339, timestamp); err == nil && writtenAt.Before(now) {
				w.reservedAt[reservation] = writtenAt
			}
		}
		if now.Sub(w.reservedAt[reservation]) >= ReservationTimeout {
			expired = append(expired, node)
		}
	}
	return expired
}

// holderOf returns the id of the task that has reserved a node, or "".
func holderOf(node *corev1.Node) string {
	id, _, _ := strings.Cut(node.Annotations[kube.ReservationAnnotation], " ")
	return id
}

func nodesWhere(nodes []corev1.Node, matches func(*corev1.Node) bool) []*corev1.Node {
	var found []*corev1.Node
	for i := range nodes {
		if matches(&nodes[i]) {
			found = append(found, &nodes[i])
		}
	}
	return found
}
