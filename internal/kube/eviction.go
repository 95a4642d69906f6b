package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Evict asks for a pod's eviction. A nil grace leaves the pod's own.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name}, DeleteOptions: removal(pod, grace)}
	request := c.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction)
	return call(ctx, request, expected{orSuccess: true}, nil)
}

// Delete removes a pod without regard for disruption budgets.
func (c *Client) Delete(ctx context.Context, pod *corev1.Pod, grace *int64) error {
	request := c.core.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).Body(removal(pod, grace))
	return call(ctx, request, expected{kind: "Pod", name: pod.Name, orSuccess: true}, nil)
}

// A StatefulSet reuses pod names, so without the UID a retry could remove the successor from another node.
func removal(pod *corev1.Pod, grace *int64) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{GracePeriodSeconds: grace, Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
}

func (c *Client) budgets(namespace string) *rest.Request {
	return inGroup(policyv1.GroupName, c.core.Get()).Namespace(namespace).Resource("poddisruptionbudgets")
}

// Budgets lists a namespace's disruption budgets.
func (c *Client) Budgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error) {
	request := func() *rest.Request { return c.budgets(namespace) }
	budgets, _, err := list[policyv1.PodDisruptionBudget](ctx, "PodDisruptionBudget", request, nil)
	return budgets, err
}

// WatchBudgets passes a namespace's budgets to handle, and then their changes, for half a minute at most.
func (c *Client) WatchBudgets(ctx context.Context, namespace string, handle func(watch.EventType, *policyv1.PodDisruptionBudget)) error {
	return follow(ctx, c.budgets(namespace), handle)
}
