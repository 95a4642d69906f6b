package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/wording"
)

// podsNamed is how many pods a message describes.
const podsNamed = 3

// outlook says what waiting can bring.
type outlook int

const (
	pending  outlook = iota // a better choice
	settled                 // nothing: all is usable
	hopeless                // nothing: what is not usable never will be
)

// choice is what a task would act on, going by one sighting.
type choice struct {
	candidates []candidate
	absence    error // why there are none
	wanted     int   // how many there should be, if that is more
	outlook    outlook
}

// choose does no I/O.
func (f Finder) choose(s sighting) choice {
	var c choice
	for i := range s.pods {
		if pod := &s.pods[i]; pod.DeletionTimestamp == nil && !kube.Finished(pod) {
			c.candidates = append(c.candidates, f.Use.assess(pod, f.Container))
		}
	}
	if len(c.candidates) == 0 {
		if c.absence = s.absence(f.Namespace); s.isOver() {
			c.outlook = hopeless
		}
		return c
	}
	slices.SortFunc(c.candidates, func(a, b candidate) int { return cmp.Compare(a.pod.Name, b.pod.Name) })
	if !f.AllPods { // of equals, the first stays
		c.candidates = []candidate{slices.MinFunc(c.candidates, func(a, b candidate) int { return a.rank() - b.rank() })}
	} else if len(c.candidates) < s.wanted() {
		c.wanted = s.wanted()
	}
	switch {
	case slices.ContainsFunc(c.candidates, func(c candidate) bool { return c.problem != nil && !c.hopeless }):
	case slices.ContainsFunc(c.candidates, func(c candidate) bool { return c.hopeless }):
		c.outlook = hopeless
	// A StatefulSet makes its next pod only after the last one's init containers, which may be waiting for the task.
	case c.wanted == 0 || (s.kind == statefulSet && slices.ContainsFunc(c.candidates, candidate.isInit)):
		c.outlook = settled
	}
	return c
}

// awaited says what a wait is still for.
func (c choice) awaited(subject string) string {
	var reasons []string
	for _, candidate := range c.candidates {
		if candidate.problem != nil {
			reasons = append(reasons, fmt.Sprintf("pod %s, container %s: %s", candidate.pod.Name, candidate.container, cmp.Or(candidate.obstacle, candidate.problem.Error())))
		}
	}
	reasons = wording.Capped(reasons, podsNamed, "")
	if c.wanted > 0 {
		reasons = append(reasons, fmt.Sprintf("%d of its %d pods exist", len(c.candidates), c.wanted))
	}
	if c.absence != nil {
		reasons = append(reasons, c.absence.Error())
	}
	return wording.Join(": ", "waiting for pod "+subject, strings.Join(reasons, "; "))
}

func (c candidate) isInit() bool {
	return slices.ContainsFunc(c.pod.Spec.InitContainers, func(i corev1.Container) bool { return i.Name == c.container && i.RestartPolicy == nil })
}

func (c candidate) rank() int {
	switch {
	case c.problem == nil && kube.Ready(c.pod):
		return 0
	case c.problem == nil:
		return 1
	case !c.hopeless:
		return 2
	default:
		return 3
	}
}
