package kube

import (
	"context"
	"encoding/json"
)

// Right is the permission for one kind of call. Without a namespace or a name, it is for all of them.
type Right struct {
	Verb      string `json:"verb"`
	Group     string `json:"group"`
	Resource  string `json:"resource"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// Has asks whether the user has a right. Any user may ask, and nothing is stored.
func (c *Client) Has(ctx context.Context, right Right) (bool, error) {
	const group = "authorization.k8s.io"
	review, err := json.Marshal(map[string]any{
		"apiVersion": group + "/v1", "kind": "SelfSubjectAccessReview", "spec": map[string]any{"resourceAttributes": right},
	})
	if err != nil {
		return false, err
	}
	var answer struct{ Status struct{ Allowed bool } }
	request := inGroup(group, c.core.Post()).Resource("selfsubjectaccessreviews").SetHeader("Content-Type", "application/json")
	err = call(ctx, request.Body(review), expected{kind: "SelfSubjectAccessReview"}, &answer)
	return answer.Status.Allowed, err
}
