package target

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Use says what the container is for. The rules differ, as they do in kubernetes.core.
type Use int

// Without a name or an annotation, a command takes the first container, and a copy the only one.
const (
	ForExec Use = iota
	ForCopy
	// ForHelper is for a command in a helper, which can only be added to a container that is known to run.
	ForHelper
	// ForHost is for many commands. The pod is always read, so that one which replaces it can be told from it.
	ForHost
)

// candidate is a pod, with the container that is meant in it.
type candidate struct {
	pod         *corev1.Pod
	container   string
	problem     error // nil if the container can be used now
	isPermanent bool  // the problem will never go away
}

// chooseContainer finds the container in a pod, and checks whether it can be used. requested may be empty.
func (u Use) chooseContainer(pod *corev1.Pod, requested string) candidate {
	name := requested
	if name == "" {
		name = u.defaultContainer(pod)
	}
	if name == "" {
		return candidate{pod: pod, problem: &NoContainerError{Containers: containerNames(pod)}, isPermanent: true}
	}
	c := candidate{pod: pod, container: name}
	if !hasContainer(pod, name) {
		c.problem = &NoContainerError{Name: name, Containers: containerNames(pod)}
		c.isPermanent = true
		return c
	}
	// A startup probe keeps "started" false for a running container. Like kubernetes.core, heed that only
	// when a copy names it. Ephemeral containers have no such field.
	status := statusOf(pod, name)
	awaitsProbe := u == ForCopy && requested != "" && status.Started != nil && !*status.Started
	if status.State.Running != nil && !awaitsProbe {
		return c
	}
	notRunning := newNotRunningError(pod, name)
	c.problem = notRunning
	c.isPermanent = notRunning.IsPermanent
	return c
}

// defaultContainer returns "" if the pod has no default.
func (u Use) defaultContainer(pod *corev1.Pod) string {
	if name := pod.Annotations[defaultContainerAnnotation]; hasContainer(pod, name) {
		return name
	}
	containers := pod.Spec.Containers
	if len(containers) == 1 || (len(containers) > 1 && u != ForCopy) {
		return containers[0].Name
	}
	return ""
}

func (c candidate) hasProblem() bool      { return c.problem != nil }
func (c candidate) mayBecomeUsable() bool { return c.problem != nil && !c.isPermanent }

// whyNotRunning returns "" unless the problem is that the container does not run.
func (c candidate) whyNotRunning() string {
	if notRunning, ok := errors.AsType[*NotRunningError](c.problem); ok {
		return notRunning.Why
	}
	return ""
}

// isInitContainer does not hold for a sidecar.
func (c candidate) isInitContainer() bool {
	return slices.ContainsFunc(c.pod.Spec.InitContainers, func(init corev1.Container) bool {
		return init.Name == c.container && init.RestartPolicy == nil
	})
}

// rank is lower for a better candidate.
func (c candidate) rank() int {
	switch {
	case c.problem == nil && kube.Ready(c.pod):
		return 0
	case c.problem == nil:
		return 1
	case !c.isPermanent:
		return 2
	default:
		return 3
	}
}
