package host

import (
	"context"
	"fmt"
	"sync"

	"ferry.kube/internal/target"
)

// PodChangedWarning means that a host's workload has lost the chosen pod, and that the host is now another one.
type PodChangedWarning struct{ Old, New string }

func (w *PodChangedWarning) Error() string {
	return fmt.Sprintf("pod %s is terminating or gone, so the connection goes on in pod %s. "+
		"What earlier tasks did in the old pod is not in the new one", w.Old, w.New)
}

// choice holds a host to one pod for as long as that exists. Otherwise two commands of a task could reach two replicas.
type choice struct {
	finder target.Finder

	mu     sync.Mutex
	chosen *target.Container
}

// current reads the chosen pod again, and chooses anew if that is going away.
func (c *choice) current(ctx context.Context) (target.Container, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.chosen != nil && !c.chosen.IsSuperseded(ctx) {
		return *c.chosen, nil
	}
	found, err := c.finder.Find(ctx)
	if err != nil {
		return target.Container{}, err
	}
	container := found[0]
	if container.Problem != nil {
		return target.Container{}, container.Problem
	}
	if c.chosen != nil && c.chosen.Pod != container.Pod {
		c.finder.Warn(&PodChangedWarning{Old: c.chosen.Pod, New: container.Pod})
	}
	if container.UID() != "" { // A pod that could not be read may be readable next time.
		c.chosen = &container
	}
	return container, nil
}
