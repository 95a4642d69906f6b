package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// podState is what the tracker knows of one pod.
type podState struct {
	pod     *corev1.Pod // as last seen
	action  Action
	request requestState
	surge   Surge

	protection Protection // what it had when its last request was sent
	deletedFor error      // the refusal because of which DeleteAfter deletes it

	terminatingAt time.Time // when it was first seen terminating or gone
	goneAt        time.Time
	goneReported  bool // TakeGone has returned it

	successorMayLand bool // its successor could land on this node despite the cordon
	successorLanded  bool
	unexpected       bool // it came to the node although a cordon keeps such a pod away
}

// requestState is how far the request to remove a pod has come.
type requestState struct {
	inFlight  bool
	accepted  bool
	ambiguous bool // a request got no response, and may have been carried out

	sentAt      time.Time
	respondedAt time.Time

	refusal    error  // the last one
	refusals   int    // how many there were
	budget     string // the namespace/name of the budget behind the last refusal
	retryDelay time.Duration

	lastEvictionAt time.Time // when DeleteAfter stops asking for an eviction
}

func (r requestState) mayHaveSucceeded() bool { return r.accepted || r.ambiguous }

func (p *podState) isGone() bool { return !p.goneAt.IsZero() }

// isLeaving reports whether the pod was seen terminating or gone.
func (p *podState) isLeaving() bool { return !p.terminatingAt.IsZero() }

// wasDisrupted reports whether this drain has sent a request for the pod, and that may have stopped it.
func (p *podState) wasDisrupted() bool {
	// The watch may show the pod's end before the response comes.
	succeededInFlight := p.request.inFlight && p.isLeaving()
	return p.request.mayHaveSucceeded() || succeededInFlight || p.surge.Restarted
}

// isTarget reports whether this drain removes the pod, or an earlier one has.
func (p *podState) isTarget() bool { return p.action == Remove || p.action == FollowUpOnly }

func podsOf(states []*podState) []*corev1.Pod {
	pods := make([]*corev1.Pod, len(states))
	for i, p := range states {
		pods[i] = p.pod
	}
	return pods
}
