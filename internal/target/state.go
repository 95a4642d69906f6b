package target

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
)

// State is what has become of a container since it was chosen.
type State int

// The kubelet takes a moment to report an exit.
const (
	MayRun     State = iota // it runs, or nothing is known
	Restarting              // it has exited, and may run again
	Completed               // the very container has exited by itself, with status 0, and is not restarted
	Gone                    // it has ended for good, or its pod was deleted
)

// CurrentState reads the pod once.
func (c Container) CurrentState(ctx context.Context) State {
	if c.pod == nil {
		return MayRun
	}
	now, err := c.rereadPod(ctx)
	switch {
	case apierrors.IsNotFound(err):
		return Gone
	case err != nil:
		return MayRun
	default:
		return stateSince(c.Name, c.pod, now)
	}
}

// IsSuperseded reads the pod once, and reports whether it would no longer be chosen: it is terminating, has finished or
// is gone. It is false if that cannot be told.
func (c Container) IsSuperseded(ctx context.Context) bool {
	if c.pod == nil {
		return false
	}
	now, err := c.rereadPod(ctx)
	if err != nil {
		return apierrors.IsNotFound(err)
	}
	return now.UID != c.pod.UID || now.DeletionTimestamp != nil || kube.Finished(now)
}

func (c Container) rereadPod(ctx context.Context) (*corev1.Pod, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	return c.api.Pod(ctx, c.pod.Namespace, c.pod.Name)
}

// stateSince compares a pod with how it was when the container was chosen.
func stateSince(name string, before, now *corev1.Pod) State {
	if now.UID != before.UID {
		return Gone
	}
	status := statusOf(now, name)
	if !mayHaveBeenStopped(name, before, now) && !willRestart(now, name, 0) {
		id := statusOf(before, name).ContainerID
		if isCleanExit(status.State.Terminated, id) || isCleanExit(status.LastTerminationState.Terminated, id) {
			return Completed
		}
	}
	exit := status.State.Terminated
	if status.State.Waiting != nil && status.LastTerminationState.Terminated != nil {
		return Restarting
	}
	if exit == nil {
		return MayRun
	}
	// Under any other policy, a container that the kubelet has stopped comes back whatever its exit code.
	isLastRun := now.Spec.RestartPolicy == corev1.RestartPolicyNever && !willRestart(now, name, exit.ExitCode)
	if isLastRun || now.DeletionTimestamp != nil || kube.Finished(now) {
		return Gone
	}
	return Restarting
}

func isCleanExit(exit *corev1.ContainerStateTerminated, containerID string) bool {
	return exit != nil && exit.ContainerID == containerID && exit.ExitCode == 0
}

// mayHaveBeenStopped reports whether the kubelet had a reason to stop the container. One that is told to stop may well
// exit with 0, and that says nothing of what it was waiting for.
func mayHaveBeenStopped(name string, before, now *corev1.Pod) bool {
	// Only the kubelet's own decisions, such as Evicted and DeadlineExceeded, give a pod a reason.
	isPodEnding := now.DeletionTimestamp != nil ||
		now.Status.Reason != "" ||
		kube.Condition(now, corev1.DisruptionTarget).Status == corev1.ConditionTrue

	spec := specOf(now, name)
	oldSpec := specOf(before, name)
	hasProbe := spec.LivenessProbe != nil || spec.StartupProbe != nil
	// A sidecar is stopped when the pod's work is done.
	isSidecar := spec.RestartPolicy != nil && *spec.RestartPolicy == corev1.ContainerRestartPolicyAlways
	hasChanged := spec.Image != oldSpec.Image || !equality.Semantic.DeepEqual(spec.Resources, oldSpec.Resources)
	return isPodEnding || hasProbe || isSidecar || hasChanged
}
