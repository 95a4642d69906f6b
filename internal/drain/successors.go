package drain

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
)

// successors recognises a pod that has come to one selected node, because the drain of another has evicted its
// predecessor. A node's tracker cannot, as it sees only its own pods.
type successors struct {
	// existed has the pods that were on the nodes before the cordons.
	existed map[types.UID]bool

	mu sync.Mutex
	// unmatched has the pods of each workload that are being evicted, and that no successor is known of.
	unmatched map[state.WorkloadRef][]*corev1.Pod
}

func newSuccessors(beforeCordons map[string]*state.Tracker) *successors {
	s := &successors{existed: map[types.UID]bool{}, unmatched: map[state.WorkloadRef][]*corev1.Pod{}}
	for _, tracker := range beforeCordons {
		for _, pod := range tracker.ToRemove() {
			s.existed[pod.UID] = true
		}
	}
	return s
}

// expect takes the pods that are about to be evicted.
func (s *successors) expect(pods []*corev1.Pod) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, pod := range pods {
		if state.WillBeReplaced(pod) {
			workload := state.WorkloadOf(pod)
			s.unmatched[workload] = append(s.unmatched[workload], pod)
		}
	}
}

// match reports whether a pod is a successor. It is asked once about each pod, as an evicted pod has only one.
func (s *successors) match(pod *corev1.Pod) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	workload := state.WorkloadOf(pod)
	i := slices.IndexFunc(s.unmatched[workload], func(evicted *corev1.Pod) bool {
		keepsName := workload.Kind == "StatefulSet"
		return evicted.Spec.NodeName != pod.Spec.NodeName && (!keepsName || evicted.Name == pod.Name)
	})
	if i < 0 || s.existed[pod.UID] {
		return false
	}
	s.unmatched[workload] = slices.Delete(s.unmatched[workload], i, i+1)
	return true
}
