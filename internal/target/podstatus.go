package target

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

var (
	pullErrors = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
	// The kubelet's next try gets past these, which come when many pods start at once.
	pullRateLimit = regexp.MustCompile(`(?i)pull QPS exceeded|too ?many ?requests`)
)

// WhyNotReady describes a pod that is not ready.
func WhyNotReady(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "it is terminating"
	}
	for _, container := range pod.Spec.Containers {
		status := statusOf(pod, container.Name)
		if status.Ready {
			continue
		}
		if status.State.Running != nil {
			return "container " + container.Name + " has not passed its probes"
		}
		why, _ := whyNotRunning(pod, container.Name)
		if state, isAboutContainer := strings.CutPrefix(why, "it "); isAboutContainer {
			return "container " + container.Name + " " + state
		}
		return why
	}
	return cmp.Or(kube.Condition(pod, corev1.PodReady).Message, "its node or a readiness gate does not vouch for it")
}

// whyNotRunning says why a container does not run, and whether it never will.
func whyNotRunning(pod *corev1.Pod, name string) (why string, isPermanent bool) {
	if pod.Spec.NodeName == "" {
		return withDetails("the pod is not scheduled", kube.Condition(pod, corev1.PodScheduled).Message), false
	}
	for _, init := range pod.Spec.InitContainers {
		if init.Name == name {
			break
		}
		status := statusOf(pod, init.Name)
		completed := status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
		hasStarted := status.RestartCount > 0 || (status.Started != nil && *status.Started)
		isStartedSidecar := init.RestartPolicy != nil && hasStarted
		if !completed && !isStartedSidecar {
			why, isPermanent = describeState(status)
			return "init container " + init.Name + " " + why, isPermanent
		}
	}
	status := statusOf(pod, name)
	why, isPermanent = describeState(status)
	if exit := status.State.Terminated; exit != nil {
		isPermanent = !willRestart(pod, name, exit.ExitCode)
	}
	return "it " + why, isPermanent
}

func describeState(status corev1.ContainerStatus) (why string, isPermanent bool) {
	switch state := status.State; {
	case state.Terminated != nil:
		return fmt.Sprintf("has finished, with status %d", state.Terminated.ExitCode), false
	case state.Running != nil && status.Started != nil && !*status.Started:
		return "has not passed its startup probe", false
	case state.Running != nil:
		return "is still running", false
	case state.Waiting == nil:
		return "has not been created yet", false
	case slices.Contains(pullErrors, state.Waiting.Reason):
		why := withDetails("cannot pull its image "+status.Image, state.Waiting.Reason, state.Waiting.Message)
		return why, !pullRateLimit.MatchString(state.Waiting.Message)
	default:
		return withDetails("is waiting", state.Waiting.Reason, state.Waiting.Message), false
	}
}

// withDetails appends each detail that is not empty, after a colon.
func withDetails(text string, details ...string) string {
	for _, detail := range details {
		if detail != "" {
			text += ": " + detail
		}
	}
	return text
}

// willRestart reports whether a container that has exited may run again.
func willRestart(pod *corev1.Pod, name string, exitCode int32) bool {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 { // an ephemeral one
		return false
	}
	container := containers[i]
	policy := pod.Spec.RestartPolicy
	if container.RestartPolicy != nil {
		policy = corev1.RestartPolicy(*container.RestartPolicy)
	}
	switch {
	case container.RestartPolicy != nil && policy == corev1.RestartPolicyAlways: // a sidecar
		return true
	case container.RestartPolicy != nil && len(container.RestartPolicyRules) > 0:
		return true
	case exitCode == 0:
		isInit := i < len(pod.Spec.InitContainers)
		return !isInit && policy == corev1.RestartPolicyAlways
	default:
		return policy != corev1.RestartPolicyNever
	}
}

func hasContainer(pod *corev1.Pod, name string) bool {
	isNamed := func(c corev1.Container) bool { return c.Name == name }
	return slices.ContainsFunc(pod.Spec.InitContainers, isNamed) ||
		slices.ContainsFunc(pod.Spec.Containers, isNamed) ||
		slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool {
			return c.Name == name
		})
}

func statusOf(pod *corev1.Pod, name string) corev1.ContainerStatus {
	statuses := slices.Concat(
		pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses)
	for _, status := range statuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

// specOf returns the zero value for an ephemeral container.
func specOf(pod *corev1.Pod, name string) corev1.Container {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if c.Name == name {
			return c
		}
	}
	return corev1.Container{}
}
