//go:build integration

package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualsDrains(t *testing.T) {
	needsThrowaway(t) // the tasks drain a whole node
	n, node := newNamespaceAndNode(t)
	awaitEmpty(t, node)
	n.deployOn(node, app{name: "web", replicas: 2}, app{name: "api"},
		app{kind: "DaemonSet", name: "agent", spec: onlyOn(t, node)})
	n.createBudget("api", "api", "minAvailable: 1")
	for _, r := range recipesOf(t, "draining.md") {
		if r.options["state"] != "uncordon" { // a reader pastes each task by itself
			uncordon(t, node)
		}
		r.run(t, t.TempDir(), n.name, "shop", node, "worker-1")
	}
	equal(t, "cordoned, and the pods", fmt.Sprint(cordoned(t, node), " ", n.podsOn(node)), "false agent")
}

func TestTheManualsMaintenance(t *testing.T) {
	nodes := reserveSpareNodes(t, 2)
	n := newNamespace(t)
	for i, name := range []string{"web", "api"} {
		awaitEmpty(t, nodes[i])
		n.deployOn(nodes[i], app{name: name, container: exitsOnTerm})
	}
	kubectl(t, "label", "nodes", nodes[0], nodes[1], "pool=old", "topology.kubernetes.io/zone=a")
	t.Cleanup(func() { kubectl(t, "label", "nodes", nodes[0], nodes[1], "pool-", "topology.kubernetes.io/zone-") })
	for _, r := range recipesOf(t, "maintenance.md") {
		if r.options["state"] == "uncordon" {
			kubectl(t, "cordon", nodes[1])
		} else {
			kubectl(t, "uncordon", nodes[0], nodes[1])
		}
		r.run(t, t.TempDir(), n.name, "shop", nodes[0], "worker-1", nodes[1], "worker-2")
	}
	equal(t, "cordoned", fmt.Sprint(cordoned(t, nodes[0]), cordoned(t, nodes[1])), "false true")
}

// awaitEmpty is for a task that drains a whole node, and would meet the pods of an earlier test.
func awaitEmpty(t *testing.T, node string) {
	t.Helper()
	eventually(t, "the pods of earlier tests are gone", func() bool {
		return kubectl(t, "get", "pods", "--all-namespaces", "--field-selector", "spec.nodeName="+node) == ""
	})
}

func TestTheExampleUpgradesZoneByZone(t *testing.T) {
	nodes := reserveSpareNodes(t, 3)
	n := newNamespace(t)
	for i, zone := range []string{"y", "x", "y"} {
		awaitEmpty(t, nodes[i])
		kubectl(t, "label", "node", nodes[i], "pool="+n.name, "topology.kubernetes.io/zone="+zone)
		t.Cleanup(func() { kubectl(t, "label", "node", nodes[i], "pool-", "topology.kubernetes.io/zone-") })
	}
	n.deployOn(nodes[1], app{name: "web", container: exitsOnTerm})
	example := string(must(os.ReadFile(installed("examples/files/workers.kube.yml"))))
	// The drains must take their cluster from the inventory too.
	example += "kubeconfig: " + kubeconfig
	inventory := writeFile(t, "a.kube.yml", strings.Replace(example, "pool=workers", "pool="+n.name, 1))
	// In place of an upgrade, each node notes the cordons and its own pods.
	c := newController(t, "KUBECONFIG="+os.DevNull)
	upgrade := writeFile(t, "upgrade", fmt.Sprintf(`#!/bin/sh
		export KUBECONFIG=%s
		echo $(kubectl get nodes -l pool=%s -o 'jsonpath={range .items[*]}{.spec.unschedulable},{end}') \
			$(kubectl get pods -A --field-selector spec.nodeName=$1 -o name) >%s/$1`, kubeconfig, n.name, c.dir))
	c.startPlaybook(installed("examples/upgrade_zones.yml"), "--inventory", inventory, "--extra-vars", fmt.Sprintf(
		`{upgrade_command: "%s {{ inventory_hostname }}", ansible_connection: local, ansible_become: false,
		ansible_python_interpreter: "{{ ansible_playbook_python }}"}`, upgrade)).wait()

	for i, want := range []string{"true,,true,\n", ",true,,\n", "true,,true,\n"} {
		equal(t, "what "+nodes[i]+" has seen", string(must(os.ReadFile(c.dir+"/"+nodes[i]))), want)
		equal(t, "cordoned", cordoned(t, nodes[i]), false)
	}
	equal(t, "the ready pods", n.readyPods("web"), 1)
}
