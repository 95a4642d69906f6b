package kube

import (
	"context"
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
	return node, call(ctx, c.core.Get().Resource("nodes").Name(name), node)
}

// SetUnschedulable cordons or uncordons a node.
func (c *Client) SetUnschedulable(ctx context.Context, node string, unschedulable bool) error {
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, unschedulable)
	return call(ctx, c.core.Patch(types.MergePatchType).Resource("nodes").Name(node).Body(patch), nil)
}

// Lease is a kubelet's sign of life.
type Lease struct {
	RenewTime            time.Time
	LeaseDurationSeconds int
}

// Lease reads a node's.
func (c *Client) Lease(ctx context.Context, node string) (Lease, error) {
	var lease struct{ Spec Lease }
	request := inGroup("coordination.k8s.io", c.core.Get()).Namespace(corev1.NamespaceNodeLease).Resource("leases").Name(node)
	err := callJSON(ctx, request, &lease)
	return lease.Spec, err
}

func (c *Client) podsOn(node string) *rest.Request {
	return c.core.Get().Resource("pods").Param("fieldSelector", fields.OneTermEqualSelector("spec.nodeName", node).String())
}

// PodsOn lists a node's pods that match a label selector, which may be empty.
func (c *Client) PodsOn(ctx context.Context, node, selector string) (*corev1.PodList, error) {
	list := &corev1.PodList{}
	return list, call(ctx, c.podsOn(node).Param("labelSelector", selector), list)
}

// WatchPodsOn passes changes to a node's pods after resourceVersion to handle, for half a minute at most.
func (c *Client) WatchPodsOn(ctx context.Context, node, resourceVersion string, handle func(watch.EventType, *corev1.Pod)) error {
	return follow(ctx, c.podsOn(node).Param("resourceVersion", resourceVersion), handle)
}

// Claim reads a PersistentVolumeClaim.
func (c *Client) Claim(ctx context.Context, namespace, name string) (*corev1.PersistentVolumeClaim, error) {
	claim := &corev1.PersistentVolumeClaim{}
	return claim, call(ctx, c.core.Get().Namespace(namespace).Resource("persistentvolumeclaims").Name(name), claim)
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

// AttachmentsOn lists a node's. The API server cannot select them by node.
func (c *Client) AttachmentsOn(ctx context.Context, node string) ([]Attachment, error) {
	var list struct{ Items []Attachment }
	err := callJSON(ctx, inGroup("storage.k8s.io", c.core.Get()).Resource("volumeattachments"), &list)
	return slices.DeleteFunc(list.Items, func(a Attachment) bool { return a.Spec.NodeName != node }), err
}
