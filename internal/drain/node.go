package drain

import (
	"fmt"

	"github.com/hashicorp/go-hclog"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Node is one node to work on. It holds no state of its own.
type Node struct {
	API  API
	Name string
	// DryRun only reads. No write is sent, not even as a server-side dry run.
	DryRun bool

	Log hclog.Logger
	// Warn takes what does not fail the work: one of the types in warnings.go, or a plain error.
	Warn func(error)
	// OnProgress is called by Drain and AwaitReady, up to several times a second. It may keep the value, and read it
	// on another goroutine.
	OnProgress func(Progress)
}

// The texts of readError and listError are kubernetes.core's, and its users match them.

func (n Node) readError(err error) error {
	if apierrors.IsNotFound(err) {
		return &NodeNotFoundError{Node: n.Name}
	}
	return fmt.Errorf("Failed to retrieve node '%s' due to: %w", n.Name, err)
}

func (n Node) listError(err error) error {
	return fmt.Errorf("Failed to list pod from node %s due to: %w", n.Name, err)
}
