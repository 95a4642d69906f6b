package kube

import (
	"context"
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// These annotations of a node are stored formats. Each is removed when the node is cordoned or uncordoned.
const (
	// AwaitedAnnotation is where a drain records what it still awaits.
	AwaitedAnnotation = "ferry.kube/awaited"
	// ReservationAnnotation tells other tasks that one is about to cordon the node.
	ReservationAnnotation = "ferry.kube/reservation"
	// OwnerAnnotation names the owner of the cordon. See CordonOf for when it counts.
	OwnerAnnotation = "ferry.kube/cordon-owner"
)

// ownedCordonManager is the field manager of a cordon that has an owner. It is a stored format too.
const ownedCordonManager = "ferry.kube/cordon-owner"

// SetUnschedulable cordons or uncordons a node, and records the owner, if there is one. It fails if the node has
// changed since it was read. A node without a resource version is patched in any case.
func (c *Client) SetUnschedulable(ctx context.Context, node *corev1.Node, unschedulable bool, owner string) error {
	annotations := map[string]string{AwaitedAnnotation: "", ReservationAnnotation: "", OwnerAnnotation: owner}
	patch := map[string]any{
		"metadata": metadataPatch(node, annotations),
		"spec":     map[string]any{"unschedulable": unschedulable},
	}
	fieldManager := ""
	if owner != "" {
		fieldManager = ownedCordonManager
	}
	isPatched := func(node *corev1.Node) bool { return node.Spec.Unschedulable == unschedulable }
	return c.patchNode(ctx, node.Name, fieldManager, patch, isPatched)
}

// Cordon says who has cordoned a node.
type Cordon struct {
	// Owner is "" if the cordon has none.
	Owner string
	// Managers are the other field managers of spec.unschedulable, such as kubectl.
	Managers []string
}

// CordonOf needs a node with its managed fields. kubectl leaves the annotations when it lifts a cordon and sets it
// again, but it becomes the field's manager. So the recorded owner counts only while no other manager has the field.
func CordonOf(node *corev1.Node) Cordon {
	var managers []string
	for _, entry := range node.ManagedFields {
		if managesUnschedulable(entry) {
			managers = append(managers, entry.Manager)
		}
	}
	if slices.Equal(managers, []string{ownedCordonManager}) {
		return Cordon{Owner: node.Annotations[OwnerAnnotation]}
	}
	return Cordon{Managers: slices.DeleteFunc(managers, func(name string) bool { return name == ownedCordonManager })}
}

func managesUnschedulable(entry metav1.ManagedFieldsEntry) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	var fields struct {
		Spec struct {
			Unschedulable *struct{} `json:"f:unschedulable"`
		} `json:"f:spec"`
	}
	err := json.Unmarshal(entry.FieldsV1.GetRawBytes(), &fields)
	return err == nil && fields.Spec.Unschedulable != nil
}
