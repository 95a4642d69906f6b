package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

// AwaitedAnnotation is where a drain records on a node what it still awaits. It holds for one cordon.
const AwaitedAnnotation = "ferry.kube/awaited"

// SetUnschedulable cordons or uncordons a node, and removes the record of an earlier cordon.
func (c *Client) SetUnschedulable(ctx context.Context, name string, unschedulable bool) error {
	const format = `{"metadata":{"annotations":{%q:null}},"spec":{"unschedulable":%t}}`
	patch := fmt.Appendf(nil, format, AwaitedAnnotation, unschedulable)
	isPatched := func(node *corev1.Node) bool { return node.Spec.Unschedulable == unschedulable }
	return c.patchNode(ctx, name, patch, isPatched)
}

// SetAwaited writes AwaitedAnnotation, or with "" removes it. It fails if the node has changed since it was read.
func (c *Client) SetAwaited(ctx context.Context, node *corev1.Node, record string) error {
	annotations := map[string]any{AwaitedAnnotation: record}
	if record == "" {
		annotations[AwaitedAnnotation] = nil
	}
	patch, err := json.Marshal(map[string]any{
		"metadata": map[string]any{"resourceVersion": node.ResourceVersion, "annotations": annotations},
	})
	if err != nil {
		return err
	}
	isPatched := func(node *corev1.Node) bool { return node.Annotations[AwaitedAnnotation] == record }
	return c.patchNode(ctx, node.Name, patch, isPatched)
}

func (c *Client) patchNode(ctx context.Context, name string, patch []byte, isPatched func(*corev1.Node) bool) error {
	node := &corev1.Node{}
	want := expected{kind: "Node", name: name, isValid: func() bool { return isPatched(node) }}
	return call(ctx, c.core.Patch(types.MergePatchType).Resource("nodes").Name(name).Body(patch), want, node)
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

// WatchPodsOn passes changes to a node's pods after resourceVersion to handle, for half a minute at most.
func (c *Client) WatchPodsOn(
	ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod),
) error {
	return runWatch(ctx, c.podsOnRequest(node).Param("resourceVersion", resourceVersion), handle)
}

// Claim reads a PersistentVolumeClaim.
func (c *Client) Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	request := c.core.Get().Namespace(namespace).Resource("persistentvolumeclaims").Name(name)
	return claim, call(ctx, request, expected{kind: "PersistentVolumeClaim", name: name}, claim)
}

// Attachment is a VolumeAttachment, which exists until its volume has left the node.
type Attachment struct {
	Metadata struct{ Name string }
	Spec     struct {
		NodeName string
		Source   struct{ PersistentVolumeName string }
	}
	Status struct{ DetachError struct{ Message string } }
}

// AttachmentsOn lists a node's VolumeAttachments, or with a name only that one. The API server can select them by name,
// but not by node, so without a name it sends those of the whole cluster.
func (c *Client) AttachmentsOn(ctx context.Context, node, name string) ([]Attachment, error) {
	all, _, err := list[Attachment](ctx, "VolumeAttachment", func() *rest.Request {
		request := inGroup("storage.k8s.io", c.core.Get()).Resource("volumeattachments")
		if name != "" {
			request.Param("fieldSelector", fields.OneTermEqualSelector("metadata.name", name).String())
		}
		return request
	}, nil)
	return slices.DeleteFunc(all, func(a Attachment) bool { return a.Spec.NodeName != node }), err
}
