// Package target finds the containers to work in, tells whether they can be used, and waits until they can.
package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

// API reads pods, and what leads to them. *kube.Client is one.
type API interface {
	Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
	PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error)
	Workload(ctx context.Context, group, resource, namespace, name string) (*kube.Workload, error)
	Namespace(ctx context.Context, name string) (*corev1.Namespace, error)
	// Cluster names the context or the server, for messages.
	Cluster() string
}

// Container is a container that was chosen to work in.
type Container struct {
	Namespace, Pod string
	// Name is empty if the pod could not be read and the API server is left to choose.
	Name string
	// Problem says why it cannot be used. It is this pod's failure alone.
	Problem error
	// ChosenFrom is how many pods the reference has or should have, if this one alone was chosen. Otherwise it is 0.
	ChosenFrom int

	api API
	pod *corev1.Pod // as it was when the container was chosen
}
