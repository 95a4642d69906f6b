// Package connect ties the cluster's client to a task's log, warnings and masking.
package connect

import (
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
)

// Client returns the client for a task's connection options.
func Client(task *ansible.Task, o kube.Connection) (*kube.Client, error) {
	client, err := kube.Connect(o, kube.Reporter{Log: task.Log, Warn: task.Warn, Secrets: task.Mask, Credential: task.MaskDiagnostics})
	if err != nil {
		return nil, fmt.Errorf("Could not create API client: %w", err)
	}
	return client, nil
}
