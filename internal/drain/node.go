package drain

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/retry"
)

// Node is one node of a cluster. Its methods are the steps that do not depend on other nodes.
type Node struct {
	Cluster
	Name string
}

// readFirst reads the node, where that may be the first request.
func (n Node) readFirst(ctx context.Context) (*corev1.Node, error) {
	node, err := retry.Get(ctx, newFirstRequestCheck(), func() (*corev1.Node, error) { return n.API.Node(ctx, n.Name) })
	if err != nil {
		return nil, n.readError(err)
	}
	return node, nil
}

// The texts of readError, listError and patchError are kubernetes.core's, and its users match them.

func (n Node) readError(err error) error {
	if apierrors.IsNotFound(err) {
		return &NodeNotFoundError{Node: n.Name}
	}
	return fmt.Errorf("Failed to retrieve node '%s' due to: %w", n.Name, err)
}

func (n Node) listError(err error) error {
	return fmt.Errorf("Failed to list pod from node %s due to: %w", n.Name, err)
}

func patchError(err error) error { return fmt.Errorf("Failed to patch node due to: %w", err) }
