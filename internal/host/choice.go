package host

import (
	"context"
	"fmt"
	"sync"

	"ferry.kube/internal/target"
)

// PodChangedWarning means that a host has lost the chosen pod, and is now another one. That may have the same name.
type PodChangedWarning struct{ Old, New string }

func (w *PodChangedWarning) Error() string {
	next := "pod " + w.New
	if w.New == w.Old {
		next = "a new pod of that name"
	}
	return fmt.Sprintf("pod %s is terminating or gone, so the connection goes on in %s. "+
		"What earlier tasks did in the old pod is only in the volumes that both have", w.Old, next)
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
	if container.UID() == "" { // The pod could not be read, and may be readable next time.
		return container, nil
	}
	if c.chosen != nil && c.chosen.UID() != container.UID() {
		c.finder.Warn(&PodChangedWarning{Old: c.chosen.Pod, New: container.Pod})
	}
	c.chosen = &container
	return container, nil
}
