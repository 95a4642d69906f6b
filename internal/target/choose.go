package target

import (
	"cmp"
	"slices"

	"ferry.kube/internal/kube"
)

// choiceStatus says whether waiting can improve a choice.
type choiceStatus int

const (
	pending     choiceStatus = iota // it can
	usable                          // all the containers can be used
	neverUsable                     // what cannot be used now never will be
)

// choice is the containers to work in, going by one snapshot.
type choice struct {
	candidates []candidate
	noPods     error // why there are none
	desired    int   // how many there should be, if that is more
	chosenFrom int   // how many there are or should be, if only the best is a candidate
	status     choiceStatus
}

// choose does no I/O.
func (q Query) choose(s snapshot) choice {
	var candidates []candidate
	for i := range s.pods {
		if pod := &s.pods[i]; pod.DeletionTimestamp == nil && !kube.Finished(pod) {
			candidates = append(candidates, q.Use.chooseContainer(pod, q.Container))
		}
	}
	if len(candidates) == 0 {
		c := choice{noPods: s.noPodsError(), status: neverUsable}
		if s.expectsNewPod() {
			c.status = pending
		}
		return c
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.pod.Name, b.pod.Name) })
	c := choice{candidates: candidates}
	if !q.AllPods {
		// Among pods of equal rank, the first by name is chosen.
		best := slices.MinFunc(candidates, func(a, b candidate) int { return a.rank() - b.rank() })
		c.candidates = []candidate{best}
		c.chosenFrom = max(len(candidates), s.desiredPods())
	} else if len(candidates) < s.desiredPods() {
		c.desired = s.desiredPods()
	}
	c.status = c.statusFor(s.Kind)
	return c
}

func (c choice) statusFor(kind Kind) choiceStatus {
	switch {
	case slices.ContainsFunc(c.candidates, candidate.mayBecomeUsable):
		return pending
	case slices.ContainsFunc(c.candidates, candidate.hasProblem):
		return neverUsable
	case c.desired == 0:
		return usable
	case kind == KindStatefulSet && slices.ContainsFunc(c.candidates, candidate.isInitContainer):
		// A StatefulSet makes its next pod only after the last one's init containers, which may be waiting for us.
		return usable
	default:
		return pending
	}
}
