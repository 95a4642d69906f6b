package kube

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"
)

// Volumes lists all PersistentVolumes, without their managed fields.
func (c *Client) Volumes(ctx context.Context) ([]corev1.PersistentVolume, error) {
	request := func() *rest.Request { return c.core.Get().Resource("persistentvolumes") }
	trim := func(volume *corev1.PersistentVolume) { volume.ManagedFields = nil }
	volumes, _, err := listTrimmed(ctx, "PersistentVolume", request, nil, trim)
	return volumes, err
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
