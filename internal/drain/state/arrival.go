package state

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"ferry.kube/internal/kube"
)

// successorTimeout is how long a controller gets to put a pod back on the node, if its last one could land there.
const successorTimeout = 3 * time.Second

// addArrival tracks a pod that came after the first list. It is evicted like any other, unless it has returned: it
// replaces a pod that this drain has evicted, and could land despite the cordon.
func (t *Tracker) addArrival(pod *corev1.Pod) {
	unexpected := !bypassesCordon(pod)
	predecessors := t.where(func(earlier *podState) bool {
		return earlier.isPredecessorOf(pod) && (!unexpected || earlier.showsCordonIsIgnored(pod))
	})
	p := t.add(pod)
	p.unexpected = unexpected
	if !p.action.mustLeave() || len(predecessors) == 0 {
		return
	}
	p.action = IgnoreReturned
	for _, predecessor := range predecessors {
		if !predecessor.successorLanded {
			predecessor.successorLanded = true
			return
		}
	}
}

// hasComeFromOtherNode reports whether a pod has returned to the task's nodes, if not to the one that it was on.
func (t *Tracker) hasComeFromOtherNode(pod *corev1.Pod) bool {
	replaces := t.options.ReplacesPodOfOtherNode
	return replaces != nil && bypassesCordon(pod) && replaces(pod)
}

// isPredecessorOf reports whether arrival is here because this pod is leaving.
func (p *podState) isPredecessorOf(arrival *corev1.Pod) bool {
	switch {
	case p.action != Remove:
		return false
	case arrival.Annotations[ReplacesAnnotation] == string(p.pod.UID):
		return true
	case !p.isLeaving():
		// Events come in order, so a successor is seen after this pod has begun to leave, unless a restart made it.
		return false
	case NameOf(arrival) == NameOf(p.pod):
		return true
	}
	controller := kube.ControllerOf(p.pod).UID
	sameController := controller != "" && controller == kube.ControllerOf(arrival).UID
	return sameController && (p.request.mayHaveSucceeded() || p.request.inFlight)
}

// showsCordonIsIgnored reports whether the scheduler of this pod and its successor ignores the cordon. That is so if
// this pod was unexpected too, and the successor was created after its eviction, and so under the cordon. A successor
// that was created earlier may have been scheduled before the cordon, and bound late.
func (p *podState) showsCordonIsIgnored(successor *corev1.Pod) bool {
	if !p.unexpected || p.successorLanded || p.pod.DeletionTimestamp == nil {
		return false
	}
	gracePeriod := time.Duration(ptr.Deref(p.pod.DeletionGracePeriodSeconds, 0)) * time.Second
	evictedAt := p.pod.DeletionTimestamp.Add(-gracePeriod)
	return !successor.CreationTimestamp.Time.Before(evictedAt)
}

// successorDeadline returns until when a pod's successor is expected on this node, or the zero time if none is.
func (p *podState) successorDeadline() time.Time {
	switch {
	case !p.successorMayLand || p.successorLanded || p.action != Remove || !p.isGone() || p.surge.IsRollingOut():
		return time.Time{}
	case kube.ControllerOf(p.pod).Kind == "ReplicaSet":
		// A ReplicaSet does not wait for the old pod to go.
		return p.terminatingAt.Add(successorTimeout)
	default:
		return p.goneAt.Add(successorTimeout)
	}
}

func (t *Tracker) expectsSuccessor(now time.Time) bool {
	return slices.ContainsFunc(t.pods, func(p *podState) bool { return p.successorDeadline().After(now) })
}
