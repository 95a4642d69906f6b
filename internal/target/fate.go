package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
)

// Fate is what has become of a container since it was chosen.
type Fate int

// The kubelet takes a moment to report an exit.
const (
	MayRun    Fate = iota // it runs, will be restarted, or nothing is known
	Completed             // the very container has exited by itself, with status 0, and is not restarted
	Gone                  // it has ended for good, or its pod was deleted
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
	completes := !mayHaveBeenStopped(name, was, now) && !restarts(now, name, 0)
	for _, exit := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if completes && exit != nil && exit.ContainerID == statusOf(was, name).ContainerID && exit.ExitCode == 0 {
			return Completed
		}
	}
	exit := status.State.Terminated
	if exit == nil {
		return MayRun
	}
	// Under any other policy, a container that the kubelet has stopped comes back whatever its exit code.
	lastRun := now.Spec.RestartPolicy == corev1.RestartPolicyNever && !restarts(now, name, exit.ExitCode)
	if lastRun || now.DeletionTimestamp != nil || kube.Finished(now) {
		return Gone
	}
	return MayRun
}

// mayHaveBeenStopped reports whether the kubelet had a reason to. A container that is told to stop may well exit
// with 0, and that says nothing of what it was waiting for.
func mayHaveBeenStopped(name string, was, now *corev1.Pod) bool {
	c, before := specOf(now, name), specOf(was, name)
	sidecar := c.RestartPolicy != nil && *c.RestartPolicy == corev1.ContainerRestartPolicyAlways // it is stopped when the pod's work is done
	// Only the kubelet's own verdicts, such as Evicted and DeadlineExceeded, give a pod a reason.
	return now.DeletionTimestamp != nil || now.Status.Reason != "" || kube.Condition(now, corev1.DisruptionTarget).Status == corev1.ConditionTrue ||
		c.LivenessProbe != nil || c.StartupProbe != nil || sidecar || c.Image != before.Image || !equality.Semantic.DeepEqual(c.Resources, before.Resources)
}
