package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Fate is what has become of a container since it was chosen.
type Fate int

// The kubelet takes a moment to report an exit.
const (
	MayRun    Fate = iota // it runs, will be restarted, or nothing is known
	Completed             // the very container has exited by itself, with status 0
	Gone                  // it has failed for good, or its pod was deleted
)

// Fate reads the pod once.
func (c Container) Fate(ctx context.Context) Fate {
	if c.pod == nil {
		return MayRun
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	now, err := c.pods.Pod(ctx, c.pod.Namespace, c.pod.Name)
	switch {
	case apierrors.IsNotFound(err):
		return Gone
	case err != nil:
		return MayRun
	default:
		return fateOf(c.Name, c.pod, now)
	}
}

func fateOf(name string, was, now *corev1.Pod) Fate {
	if now.UID != was.UID {
		return Gone
	}
	status := statusOf(now, name)
	// A container that is told to stop may well exit with 0, and that says nothing of what it was waiting for.
	byItself := now.DeletionTimestamp == nil
	for _, exit := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if byItself && exit != nil && exit.ContainerID == statusOf(was, name).ContainerID && exit.ExitCode == 0 {
			return Completed
		}
	}
	forGood := now.Spec.RestartPolicy == corev1.RestartPolicyNever || now.DeletionTimestamp != nil || now.Status.Phase == corev1.PodFailed
	if status.State.Terminated != nil && forGood {
		return Gone
	}
	return MayRun
}
