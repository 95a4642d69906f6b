package kube

import (
	"context"
	"encoding/json"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Workload is as much of a controller or Service as it takes to find its pods. One shape for all kinds keeps
// their API types out of the executables.
type Workload struct {
	Metadata metav1.ObjectMeta
	Spec     struct {
		Selector json.RawMessage // a Service's is a plain map
		Replicas int
	}
	Status struct {
		DesiredNumberScheduled int
		Conditions             []metav1.Condition
	}
}

// Workload reads an object of a group's version v1. The core group is "".
func (c *Client) Workload(ctx context.Context, group, resource, namespace, name string) (*Workload, error) {
	request := c.core.Get()
	if group != "" {
		request = request.AbsPath("apis", group, "v1")
	}
	result, err := send(ctx, request.Namespace(namespace).Resource(resource).Name(name))
	if err != nil {
		return nil, err
	}
	body, _ := result.Raw() // its error is the same
	workload := &Workload{}
	if err := json.Unmarshal(body, workload); err != nil {
		return nil, fmt.Errorf("the answer for %s/%s is not that object: %w", resource, name, err)
	}
	return workload, nil
}
