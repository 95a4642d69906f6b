package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

// Node reads a node.
func (c *Client) Node(ctx context.Context, name string) (*corev1.Node, error) {
	node := &corev1.Node{}
	return node, call(ctx, c.core.Get().Resource("nodes").Name(name), expected{kind: "Node", name: name}, node)
}

// Nodes lists all nodes, without their images and managed fields, which are most of their size.
func (c *Client) Nodes(ctx context.Context) ([]corev1.Node, error) {
	request := func() *rest.Request { return c.core.Get().Resource("nodes") }
	nodes, _, err := listTrimmed(ctx, "Node", request, nil, func(node *corev1.Node) {
		node.ManagedFields = nil
		node.Status.Images = nil
	})
	return nodes, err
}

// NodeReadiness returns a node's Ready condition, or the zero value if it has none.
func NodeReadiness(node *corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{}
}

// IsOutdatedTaint reports whether the node controller is about to remove a taint, as the node was just uncordoned or
// has just become Ready.
func IsOutdatedTaint(node *corev1.Node, taint corev1.Taint) bool {
	switch taint.Key {
	case corev1.TaintNodeUnschedulable:
		return !node.Spec.Unschedulable
	case corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable:
		return NodeReadiness(node).Status == corev1.ConditionTrue
	default:
		return false
	}
}

// AnnotateNode writes an annotation, or with "" removes it. It fails if the node has changed since it was read.
func (c *Client) AnnotateNode(ctx context.Context, node *corev1.Node, key, value string) error {
	patch := map[string]any{"metadata": metadataPatch(node, map[string]string{key: value})}
	isPatched := func(node *corev1.Node) bool { return node.Annotations[key] == value }
	return c.patchNode(ctx, node.Name, "", patch, isPatched)
}

// metadataPatch removes the annotations whose value is "". It holds only for the node's version, if that has one.
func metadataPatch(node *corev1.Node, annotations map[string]string) map[string]any {
	values := map[string]any{}
	for key, value := range annotations {
		values[key] = value
		if value == "" {
			values[key] = nil
		}
	}
	metadata := map[string]any{"annotations": values}
	if node.ResourceVersion != "" {
		metadata["resourceVersion"] = node.ResourceVersion
	}
	return metadata
}

// patchNode sends a merge patch. Without a fieldManager, the API server names one after the user agent.
func (c *Client) patchNode(
	ctx context.Context, name, fieldManager string, patch map[string]any, isPatched func(*corev1.Node) bool,
) error {
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	request := c.core.Patch(types.MergePatchType).Resource("nodes").Name(name).Body(body)
	if fieldManager != "" {
		request.Param("fieldManager", fieldManager)
	}
	node := &corev1.Node{}
	want := expected{kind: "Node", name: name, isValid: func() bool { return isPatched(node) }}
	return call(ctx, request, want, node)
}

// Lease is a kubelet's heartbeat.
type Lease struct {
	RenewTime            time.Time
	LeaseDurationSeconds int
}

// Lease reads a node's lease.
func (c *Client) Lease(ctx context.Context, node string) (Lease, error) {
	var lease struct{ Spec Lease }
	request := inGroup("coordination.k8s.io", c.core.Get()).Namespace(corev1.NamespaceNodeLease).Resource("leases")
	err := call(ctx, request.Name(node), expected{kind: "Lease", name: node}, &lease)
	return lease.Spec, err
}

func (c *Client) podsOnRequest(node string) *rest.Request {
	onNode := fields.OneTermEqualSelector("spec.nodeName", node)
	return c.core.Get().Resource("pods").Param("fieldSelector", onNode.String())
}

// PodsOn lists a node's pods that match a label selector, which may be empty.
func (c *Client) PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error) {
	request := func() *rest.Request { return c.podsOnRequest(node).Param("labelSelector", selector) }
	return listPods(ctx, request, func(pod corev1.Pod) bool { return pod.Spec.NodeName == node })
}

// watchRequestTime is when the server is asked to end one request of a watch. A proxy that buffers, as nginx does by
// default, passes the last events on only then.
const watchRequestTime = 5 * time.Second

// WatchPodsOn passes changes to a node's pods after resourceVersion to handle, for half a minute at most.
func (c *Client) WatchPodsOn(
	ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod),
) error {
	ctx, cancel := context.WithTimeout(ctx, watchTimeout)
	defer cancel()
	for {
		began := time.Now()
		request := c.podsOnRequest(node).Param("resourceVersion", resourceVersion).
			Param("timeoutSeconds", fmt.Sprint(watchRequestTime.Seconds()))
		err := runWatch(ctx, request, func(eventType watch.EventType, pod *corev1.Pod) {
			resourceVersion = pod.ResourceVersion
			handle(eventType, pod)
		})
		if err != nil || ctx.Err() != nil || time.Since(began) < watchRequestTime {
			return err
		}
	}
}
