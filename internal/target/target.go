// Package target finds the containers to work in, tells whether they can be used, and waits until they can. It also
// makes the helpers: an ephemeral container beside another, and a pod that mounts a claim.
package target

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/kube"
)

// API reads pods, and what leads to them. *kube.Client is one.
type API interface {
	Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
	PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error)
	Workload(ctx context.Context, group, resource, namespace, name string) (*kube.Workload, error)
	Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error)
	Namespace(ctx context.Context, name string) (*corev1.Namespace, error)
	// Cluster names the context or the server, for messages.
	Cluster() string
}

// Container is a container that was chosen to work in.
type Container struct {
	// Pod is "pvc/NAME" for a claim, which is how a later task can name it.
	Namespace, Pod string
	// Claim is set if the container is that of a HelperPod, which is still to be made.
	Claim *Claim
	// Name is empty if the pod could not be read and the API server is left to choose.
	Name string
	// Problem says why it cannot be used. It is this pod's failure alone.
	Problem error
	// ChosenFrom is how many pods the reference has or should have, if this one alone was chosen. Otherwise it is 0.
	ChosenFrom int

	api API
	pod *corev1.Pod // as it was when the container was chosen
}

// Object returns the pod as it was when the container was chosen, or nil if it was not read.
func (c Container) Object() *corev1.Pod { return c.pod }

// UID returns that of the pod or the claim, or "" if that could not be read.
func (c Container) UID() types.UID {
	switch {
	case c.Claim != nil:
		return c.Claim.object.UID
	case c.pod != nil:
		return c.pod.UID
	default:
		return ""
	}
}
