// Package target decides which container a task means, and whether it can be used.
package target

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

const defaultContainerAnnotation = "kubectl.kubernetes.io/default-container"

// Ref holds the options that name a container.
type Ref struct {
	Namespace string `option:"namespace,required"`
	Pod       string `option:"pod,required"`
	Container string `option:"container"`
}

// Pods reads pods. *kube.Client is one.
type Pods interface {
	Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
}

// Container is the container that a task works in.
type Container struct {
	// Name is empty if the pod could not be read and the API server is left to choose.
	Name string

	pods Pods
	pod  *corev1.Pod // as it was when the container was chosen
}

// ForExec picks the named container without reading the pod, else the default one, else the first.
func ForExec(ctx context.Context, pods Pods, o Ref) (Container, error) {
	if o.Container != "" {
		return Container{Name: o.Container}, nil
	}
	pod, err := pods.Pod(ctx, o.Namespace, o.Pod)
	if _, refused := kube.StatusOf(err); refused {
		return Container{}, nil // the stream's own answer will tell whether that matters
	}
	if err != nil {
		return Container{}, err
	}
	name := annotated(pod)
	if name == "" && len(pod.Spec.Containers) > 0 {
		name = pod.Spec.Containers[0].Name
	}
	return Container{Name: name, pods: pods, pod: pod}, nil
}

// UnreadableError is the API server's refusal to show a pod.
type UnreadableError struct {
	Ref
	Status int
	body   []byte
}

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("Namespace=%s Kind=Pod Name=%s: Failed requested object: %s", e.Namespace, e.Pod, e.body)
}

// Forbidden reports whether the pod may exist all the same.
func (e *UnreadableError) Forbidden() bool { return e.Status == http.StatusForbidden }

// UnusableError says why a pod has no container to copy with. Playbooks compare its text.
type UnusableError string

func (e UnusableError) Error() string { return string(e) }

// ForCopy picks the named container, else the default one, else the only one, and checks that it runs.
func ForCopy(ctx context.Context, pods Pods, o Ref) (Container, error) {
	pod, err := pods.Pod(ctx, o.Namespace, o.Pod)
	if status, refused := kube.StatusOf(err); refused {
		status.Kind, status.APIVersion = "Status", "v1"
		body, _ := json.Marshal(status) // it came from JSON
		return Container{Name: o.Container}, &UnreadableError{Ref: o, Status: int(status.Code), body: body}
	}
	if err != nil {
		return Container{}, err
	}
	name, err := chooseForCopy(pod, o.Container)
	return Container{Name: name, pods: pods, pod: pod}, err
}

func chooseForCopy(pod *corev1.Pod, named string) (string, error) {
	name := cmp.Or(named, annotated(pod))
	if name == "" {
		if len(pod.Spec.Containers) != 1 {
			return "", UnusableError("Pod contains more than 1 container, option 'container' should be set")
		}
		name = pod.Spec.Containers[0].Name
	}
	if !declares(pod, name) {
		return "", UnusableError("Pod has no container " + name)
	}
	// A startup probe keeps "started" false for a running container. Like kubernetes.core, heed that only
	// when the task names it. Ephemeral containers have no such field.
	status := statusOf(pod, name)
	if status.State.Running == nil || (named != "" && status.Started != nil && !*status.Started) {
		return "", UnusableError("Pod container " + name + " is not started")
	}
	return name, nil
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
