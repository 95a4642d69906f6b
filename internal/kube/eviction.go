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
	return call(ctx, c.evictionRequest(pod, deleteOptions(pod, gracePeriod)), expected{orSuccess: true}, nil)
}

// DryRunEviction returns the error that Evict would. It changes nothing.
func (c *Client) DryRunEviction(ctx context.Context, pod *corev1.Pod) error {
	// Webhooks learn of a dry run from the query. The body says it too, in case a proxy drops the query.
	options := deleteOptions(pod, nil)
	options.DryRun = []string{metav1.DryRunAll}
	request := c.evictionRequest(pod, options).Param("dryRun", metav1.DryRunAll)
	return call(ctx, request, expected{orSuccess: true}, nil)
}

func (c *Client) evictionRequest(pod *corev1.Pod, options *metav1.DeleteOptions) *rest.Request {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: options,
	}
	return c.core.Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").Body(eviction)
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
	request := inGroup(policyv1.GroupName, c.core.Get())
	return request.NamespaceIfScoped(namespace, namespace != "").Resource("poddisruptionbudgets")
}

// Budgets lists a namespace's disruption budgets, or with "" those of all namespaces.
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
