package target

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/wording"
)

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Use says whose rules apply. kubernetes.core's two modules differ.
type Use int

// Without a name or an annotation, a command takes the first container, and a copy the only one.
const (
	ForExec Use = iota
	ForCopy
)

// UnusableError says why a pod has no container to work with. Playbooks compare its text.
type UnusableError string

func (e UnusableError) Error() string { return string(e) }

// candidate is a pod, with the container that the task means in it.
type candidate struct {
	pod       *corev1.Pod
	container string
	problem   error  // nil if the container can be used now
	obstacle  string // what keeps it from running, if it exists
	hopeless  bool
}

func (u Use) assess(pod *corev1.Pod, named string) candidate {
	c := candidate{pod: pod, container: cmp.Or(named, annotated(pod))}
	if regular := pod.Spec.Containers; c.container == "" && (len(regular) == 1 || (len(regular) > 1 && u == ForExec)) {
		c.container = regular[0].Name
	}
	// A startup probe keeps "started" false for a running container. Like kubernetes.core, heed that only
	// when a copy names it. Ephemeral containers have no such field.
	status := statusOf(pod, c.container)
	unstarted := u == ForCopy && named != "" && status.Started != nil && !*status.Started
	switch {
	case c.container == "":
		c.problem, c.hopeless = UnusableError("Pod contains more than 1 container, option 'container' should be set"), true
	case !declares(pod, c.container):
		c.problem, c.hopeless = UnusableError("Pod has no container "+c.container), true
	case status.State.Running == nil || unstarted:
		c.obstacle, c.hopeless = obstacleTo(pod, c.container)
		c.problem = UnusableError("Pod container " + c.container + " is not started")
		if u == ForExec {
			c.problem = fmt.Errorf("container %s is not running: %s", c.container, c.obstacle)
		}
	}
	return c
}

var (
	pullErrors = []string{"ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"}
	// The kubelet's next try gets past these, which come when many pods start at once.
	rateLimit = regexp.MustCompile(`(?i)pull QPS exceeded|too ?many ?requests`)
)

// WhyNotReady describes a pod that is not ready.
func WhyNotReady(pod *corev1.Pod) string {
	if pod.DeletionTimestamp != nil {
		return "it is terminating"
	}
	for _, container := range pod.Spec.Containers {
		switch status := statusOf(pod, container.Name); {
		case status.Ready:
		case status.State.Running != nil:
			return "container " + container.Name + " has not passed its probes"
		default:
			why, _ := obstacleTo(pod, container.Name)
			if state, own := strings.CutPrefix(why, "it "); own {
				return "container " + container.Name + " " + state
			}
			return why
		}
	}
	return cmp.Or(kube.Condition(pod, corev1.PodReady).Message, "its node or a readiness gate does not vouch for it")
}

// obstacleTo says why a container does not run, and whether it never will.
func obstacleTo(pod *corev1.Pod, name string) (why string, hopeless bool) {
	if pod.Spec.NodeName == "" {
		return wording.Join(": ", "the pod is not scheduled", kube.Condition(pod, corev1.PodScheduled).Message), false
	}
	for _, init := range pod.Spec.InitContainers {
		if init.Name == name {
			break
		}
		status := statusOf(pod, init.Name)
		completed := status.State.Terminated != nil && status.State.Terminated.ExitCode == 0
		runsAlongside := init.RestartPolicy != nil && (status.RestartCount > 0 || (status.Started != nil && *status.Started))
		if !completed && !runsAlongside {
			why, hopeless = stateOf(status)
			return "init container " + init.Name + " " + why, hopeless
		}
	}
	status := statusOf(pod, name)
	why, hopeless = stateOf(status)
	if exit := status.State.Terminated; exit != nil {
		hopeless = !restarts(pod, name, exit.ExitCode)
	}
	return "it " + why, hopeless
}

func stateOf(status corev1.ContainerStatus) (why string, hopeless bool) {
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
		return wording.Join(": ", "cannot pull its image "+status.Image, state.Waiting.Reason, state.Waiting.Message), !rateLimit.MatchString(state.Waiting.Message)
	default:
		return wording.Join(": ", "is waiting", state.Waiting.Reason, state.Waiting.Message), false
	}
}

// restarts tells whether a container that has exited may run again.
func restarts(pod *corev1.Pod, name string, exitCode int32) bool {
	containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	if i < 0 { // an ephemeral one
		return false
	}
	policy, own := pod.Spec.RestartPolicy, containers[i].RestartPolicy
	if own != nil {
		policy = corev1.RestartPolicy(*own)
	}
	switch {
	case own != nil && (policy == corev1.RestartPolicyAlways || len(containers[i].RestartPolicyRules) > 0): // a sidecar, or one with rules
		return true
	case exitCode == 0:
		isInit := i < len(pod.Spec.InitContainers)
		return !isInit && policy == corev1.RestartPolicyAlways
	default:
		return policy != corev1.RestartPolicyNever
	}
}

func annotated(pod *corev1.Pod) string {
	if name := pod.Annotations[defaultContainerAnnotation]; declares(pod, name) {
		return name
	}
	return ""
}

func declares(pod *corev1.Pod, name string) bool {
	return slices.ContainsFunc(slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers), func(c corev1.Container) bool { return c.Name == name }) ||
		slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == name })
}

func statusOf(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses, pod.Status.EphemeralContainerStatuses) {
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
