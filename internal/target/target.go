// Package target decides which containers a task means, whether they can be used, and waits until they can.
package target

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/hashicorp/go-hclog"
	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// Pods reads pods. *kube.Client is one.
type Pods interface {
	Pod(ctx context.Context, namespace, name string) (*corev1.Pod, error)
}

// API also finds them. *kube.Client is one.
type API interface {
	Pods
	PodsMatching(ctx context.Context, namespace, selector string) (*corev1.PodList, error)
	Workload(ctx context.Context, group, resource, namespace, name string) (*kube.Workload, error)
}

// Container is a container that a task works in.
type Container struct {
	Namespace, Pod string
	// Name is empty if the pod could not be read and the API server is left to choose.
	Name string
	// Problem says why it cannot be used. It is this pod's failure alone.
	Problem error

	pods Pods
	pod  *corev1.Pod // as it was when the container was chosen
}

// Finder finds a task's containers.
type Finder struct {
	Selection
	API  API
	Use  Use
	Log  hclog.Logger
	Warn func(string)
}

// Find returns one container, or with AllPods one for each pod, sorted by the pods' names.
func (f Finder) Find(ctx context.Context) ([]Container, error) {
	ref, err := f.reference()
	if err != nil {
		return nil, err
	}
	f.Namespace, f.Container = tidy(f.Namespace), tidy(f.Container)
	if ref.kind == podKind && !f.Wait && !f.AllPods {
		return []Container{f.named(ctx, ref.name)}, nil
	}
	return f.search(ctx, ref)
}

// named makes one call at most, and a command in a named container needs none.
func (f Finder) named(ctx context.Context, name string) Container {
	c := Container{Namespace: f.Namespace, Pod: name, Name: f.Container, pods: f.API}
	if f.Use == ForExec && c.Name != "" {
		return c
	}
	pod, err := retry.Get(ctx, kube.IsUnavailable, func() (*corev1.Pod, error) { return f.API.Pod(ctx, c.Namespace, name) })
	status, refused := kube.StatusOf(err)
	switch {
	case refused && f.Use == ForExec && !kube.IsUnavailable(err): // the stream's own answer will tell whether that matters
	case refused && f.Use == ForCopy:
		status.Kind, status.APIVersion = "Status", "v1"
		body, _ := json.Marshal(status) // it came from JSON
		c.Problem = &UnreadableError{Status: int(status.Code), namespace: c.Namespace, pod: name, body: body}
	case err != nil:
		c.Problem = err
	default:
		chosen := f.Use.assess(pod, f.Container)
		c.Name, c.pod = chosen.container, pod
		if f.Use == ForCopy { // a command is tried all the same, as the status may lag
			c.Problem = chosen.problem
		}
	}
	return c
}

// UnreadableError is the API server's refusal to show a pod.
type UnreadableError struct {
	Status         int
	namespace, pod string
	body           []byte
}

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("Namespace=%s Kind=Pod Name=%s: Failed requested object: %s", e.namespace, e.pod, e.body)
}

// Forbidden reports whether the pod may exist all the same.
func (e *UnreadableError) Forbidden() bool { return e.Status == http.StatusForbidden }
