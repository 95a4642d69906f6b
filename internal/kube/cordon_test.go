package kube

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// The texts are stored formats, so later releases must go on reading them.
func TestWhoseACordonIs(t *testing.T) {
	const (
		cordon  = `fieldsV1: {"f:spec": {"f:unschedulable": {}}}}`
		owned   = `{manager: ferry.kube/cordon-owner, ` + cordon
		kubectl = `{manager: kubectl, ` + cordon
		// This is what is left of our entry once kubectl has lifted the cordon.
		lifted = `{manager: ferry.kube/cordon-owner, fieldsV1: {"f:metadata": {"f:annotations": {}}}}`
	)
	for managedFields, want := range map[string]string{
		owned:                          `"upgrade" []`,
		owned + `, {manager: kubelet}`: `"upgrade" []`,
		lifted + ", " + kubectl:        `"" [kubectl]`,
		owned + ", " + kubectl:         `"" [kubectl]`,
		lifted + `, {manager: ferry.kube, ` + cordon: `"" [ferry.kube]`,
		"": `"" []`,
	} {
		var node corev1.Node
		text := `metadata: {annotations: {ferry.kube/cordon-owner: upgrade}, managedFields: [` + managedFields + `]}`
		if err := yaml.Unmarshal([]byte(text), &node); err != nil {
			t.Fatal(err)
		}
		cordon := CordonOf(&node)
		if got := fmt.Sprintf("%q %v", cordon.Owner, cordon.Managers); got != want {
			t.Errorf("%s: got %s, want %s", managedFields, got, want)
		}
	}
}
