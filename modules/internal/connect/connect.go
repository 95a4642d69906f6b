// Package connect ties the cluster's client and its streams to a task's log, warnings and masking.
package connect

import (
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
)

// Client returns the client for a task's connection options.
func Client(task *ansible.Task, o kube.Connection) (*kube.Client, error) {
	client, err := kube.Connect(o, kube.Reporter{Log: task.Log, Warn: task.Warn, Secrets: task.Mask, Credential: task.MaskDiagnostics})
	if err != nil {
		return nil, fmt.Errorf("Could not create API client: %w", err)
	}
	return client, nil
}

// Runner returns the runner for a container of the pod that o names.
func Runner(task *ansible.Task, client *kube.Client, o target.Ref, container target.Container) stream.Runner {
	return stream.Exec{API: client, Namespace: o.Namespace, Pod: o.Pod, Container: container.Name, Log: task.Log, Warn: task.Warn}
}
