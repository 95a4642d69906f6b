package kube

import (
	"context"
	"encoding/json"
)

// Permission is the RBAC permission for one kind of call. Without a namespace or a name, it is for all of them.
type Permission struct {
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// IsAllowed asks whether the user has a permission. Any user may ask, and nothing is stored.
func (c *Client) IsAllowed(ctx context.Context, permission Permission) (bool, error) {
	const group = "authorization.k8s.io"
	review, err := json.Marshal(map[string]any{
		"apiVersion": group + "/v1",
		"kind":       "SelfSubjectAccessReview",
		"spec":       map[string]any{"resourceAttributes": permission},
	})
	if err != nil {
		return false, err
	}
	var response struct{ Status struct{ Allowed bool } }
	request := inGroup(group, c.core.Post()).Resource("selfsubjectaccessreviews")
	request = request.SetHeader("Content-Type", "application/json").Body(review)
	err = call(ctx, request, expected{kind: "SelfSubjectAccessReview"}, &response)
	return response.Status.Allowed, err
}
