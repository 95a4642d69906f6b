package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Evict asks for a pod's eviction. With a nil gracePeriod, the pod's own applies.
func (c *Client) Evict(ctx context.Context, pod *corev1.Pod, gracePeriod *int64) error {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: deleteOptions(pod, gracePeriod),
	}
	request := c.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction")
	return call(ctx, request.Body(eviction), expected{orSuccess: true}, nil)
}

// Delete removes a pod without regard for disruption budgets.
func (c *Client) Delete(ctx context.Context, pod *corev1.Pod, gracePeriod *int64) error {
	request := c.core.Delete().Namespace(pod.Namespace).Resource("pods").Name(pod.Name)
	want := expected{kind: "Pod", name: pod.Name, orSuccess: true}
	return call(ctx, request.Body(deleteOptions(pod, gracePeriod)), want, nil)
}

// A StatefulSet reuses pod names, so without the UID a retry could remove the successor from another node.
func deleteOptions(pod *corev1.Pod, gracePeriod *int64) *metav1.DeleteOptions {
	return &metav1.DeleteOptions{
		GracePeriodSeconds: gracePeriod,
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	}
}

func (c *Client) budgetsRequest(namespace string) *rest.Request {
	return inGroup(policyv1.GroupName, c.core.Get()).Namespace(namespace).Resource("poddisruptionbudgets")
}

// Budgets lists a namespace's disruption budgets.
func (c *Client) Budgets(ctx context.Context, namespace string) ([]policyv1.PodDisruptionBudget, error) {
	request := func() *rest.Request { return c.budgetsRequest(namespace) }
	budgets, _, err := list[policyv1.PodDisruptionBudget](ctx, "PodDisruptionBudget", request, nil)
	return budgets, err
}

// WatchBudgets passes a namespace's budgets to handle, and then their changes, for half a minute at most.
func (c *Client) WatchBudgets(
	ctx context.Context, namespace string, handle func(watch.EventType, *policyv1.PodDisruptionBudget),
) error {
	return runWatch(ctx, c.budgetsRequest(namespace), handle)
}
