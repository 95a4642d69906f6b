package drain

import (
	"sync"

	"ferry.kube/internal/drain/state"
)

// mostReady has the most ready pods that the drain of any node has found for each workload. A node that is begun while
// another's replacements are still starting finds fewer, and would otherwise be done too early.
type mostReady struct {
	mu     sync.Mutex
	counts map[state.WorkloadRef]int
}

func newMostReady() *mostReady { return &mostReady{counts: map[state.WorkloadRef]int{}} }

// raise takes a count, and returns the highest so far.
func (m *mostReady) raise(workload state.WorkloadRef, ready int) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.counts[workload] = max(m.counts[workload], ready)
	return m.counts[workload]
}
