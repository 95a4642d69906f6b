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
	// evictedFrom has the nodes whose drains have begun to evict pods of each workload.
	evictedFrom map[state.WorkloadRef][]string
}

func newSuccessors(beforeCordons map[string]*state.Tracker) *successors {
	s := &successors{existed: map[types.UID]bool{}, evictedFrom: map[state.WorkloadRef][]string{}}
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
			s.evictedFrom[workload] = append(s.evictedFrom[workload], pod.Spec.NodeName)
		}
	}
}

func (s *successors) has(pod *corev1.Pod) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	isOtherNode := func(node string) bool { return node != pod.Spec.NodeName }
	return !s.existed[pod.UID] && slices.ContainsFunc(s.evictedFrom[state.WorkloadOf(pod)], isOtherNode)
}
