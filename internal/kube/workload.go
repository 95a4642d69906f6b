package kube

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Workload is as much of a controller or Service as it takes to find its pods, and to judge a Deployment's rollout.
type Workload struct {
	Kind     string
	Metadata metav1.ObjectMeta
	Spec     struct {
		Selector json.RawMessage // a Service's is a plain map
		Replicas int
		Paused   bool
		Strategy struct {
			Type          string
			RollingUpdate struct{ MaxSurge, MaxUnavailable intstr.IntOrString }
		}
		Template corev1.PodTemplateSpec
	}
	Status struct {
		ObservedGeneration                           int64
		Replicas, UpdatedReplicas, AvailableReplicas int
		DesiredNumberScheduled                       int
		Conditions                                   []metav1.Condition
	}
}

// PodSelector returns the label selector of the pods, or "" if it is missing or cannot be read.
func (w *Workload) PodSelector() string {
	var selector metav1.LabelSelector
	var into any = &selector
	if w.Kind == "Service" {
		into = &selector.MatchLabels
	}
	if err := json.Unmarshal(w.Spec.Selector, into); err != nil {
		return ""
	}
	parsed, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		return ""
	}
	return parsed.String()
}

// Workload reads an object of a group's version v1. The core group is "".
func (c *Client) Workload(ctx context.Context, group, resource, namespace, name string) (*Workload, error) {
	workload := &Workload{}
	request := inGroup(group, c.core.Get()).Namespace(namespace).Resource(resource).Name(name)
	want := expected{kind: strings.TrimSuffix(resource, "s"), name: name}
	if err := call(ctx, request, want, workload); err != nil {
		return nil, err
	}
	return workload, nil
}

// Restart starts a rollout as kubectl does, and puts one more annotation on the new pods. It fails if the
// Deployment has changed since it was read.
func (c *Client) Restart(ctx context.Context, deployment *Workload, key, value string) error {
	annotations := map[string]string{
		"kubectl.kubernetes.io/restartedAt": time.Now().UTC().Format(time.RFC3339),
		key:                                 value,
	}
	template := map[string]any{"metadata": map[string]any{"annotations": annotations}}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": deployment.Metadata.ResourceVersion},
		"spec":     map[string]any{"template": template},
	})
	if err != nil {
		return err
	}
	request := inGroup("apps", c.core.Patch(types.MergePatchType)).Namespace(deployment.Metadata.Namespace)
	var patched Workload
	want := expected{kind: "Deployment", name: deployment.Metadata.Name, isValid: func() bool {
		return patched.Spec.Template.Annotations[key] == value
	}}
	return call(ctx, request.Resource("deployments").Name(deployment.Metadata.Name).Body(patch), want, &patched)
}
