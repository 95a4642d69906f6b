//go:build integration

package integration

import (
	"fmt"
	"testing"
)

func TestTheManualsDrains(t *testing.T) {
	needsThrowaway(t) // the tasks drain a whole node
	n, node := newNamespaceAndNode(t)
	eventually(t, "the pods of earlier tests are gone", func() bool {
		return kubectl(t, "get", "pods", "--all-namespaces", "--field-selector", "spec.nodeName="+node) == ""
	})
	n.deployOn(node, app{name: "web", replicas: 2}, app{name: "api"},
		app{kind: "DaemonSet", name: "agent", spec: onlyOn(t, node)})
	for _, r := range recipesOf(t, "draining.md") {
		if r.options["state"] != "uncordon" { // a reader pastes each task by itself
			uncordon(t, node)
		}
		r.run(t, t.TempDir(), n.name, "shop", node, "worker-1")
	}
	equal(t, "cordoned, and the pods", fmt.Sprint(cordoned(t, node), " ", n.podsOn(node)), "false agent")
}
