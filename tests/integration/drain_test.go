//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"
)

// These tests cordon nodes, so none is parallel. They select their own pods, and leave a named cluster's alone.

// nodeToDrain returns one of two nodes that take pods, and uncordons it afterwards.
func nodeToDrain(t *testing.T) string {
	t.Helper()
	nodes := strings.Fields(kubectl(t, "get", "nodes", "--output", `go-template={{range .items}}{{if not .spec.taints}}{{.metadata.name}} {{end}}{{end}}`))
	if len(nodes) < 2 {
		needsThrowaway(t)
		t.Fatalf("only %q take pods", nodes)
	}
	t.Cleanup(func() {
		kubectl(t, "uncordon", nodes[0])
		eventually(t, "the node takes pods again", func() bool { return kubectl(t, "get", "node", nodes[0], "--output", "jsonpath={.spec.taints}") == "" })
	})
	return nodes[0]
}

func cordoned(t *testing.T, node string) bool {
	t.Helper()
	return kubectl(t, "get", "node", node, "--output", "jsonpath={.spec.unschedulable}") == "true"
}

// workload starts pods that prefer node and use all of their grace period.
func (n namespace) workload(kind, name, node string, replicas, grace int) {
	n.t.Helper()
	count := fmt.Sprintf("replicas: %d,", replicas)
	if kind == "DaemonSet" {
		count = ""
	}
	n.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %[1]s, metadata: {name: %[2]s}, spec: {%[3]s selector: {matchLabels: {app: %[2]s}},
		template: {metadata: {labels: {app: %[2]s, test: %[4]s}}, spec: {terminationGracePeriodSeconds: %[5]d, containers: [%[6]s],
		affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 100,
			preference: {matchFields: [{key: metadata.name, operator: In, values: [%[7]s]}]}}]}}}}}}`,
		kind, name, count, n.name, grace, container("main", busybox, ""), node))
	n.kubectl("rollout", "status", kind+"/"+name, "--timeout", "3m")
}

func (n namespace) budget(name, app, terms string) {
	n.t.Helper()
	n.apply(fmt.Sprintf(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: %s}, spec: {selector: {matchLabels: {app: %s}}, %s}}`, name, app, terms))
	eventually(n.t, "the budget has a status", func() bool { return n.get("pdb/"+name, "{.status.observedGeneration}") != "" })
}

// podsOn names the namespace's pods on a node; one that is terminating ends in "!".
func (n namespace) podsOn(node string) string {
	n.t.Helper()
	return strings.TrimSpace(n.kubectl("get", "pods", "--field-selector", "spec.nodeName="+node, "--output",
		`go-template={{range .items}}{{or .metadata.labels.app .metadata.name}}{{if .metadata.deletionTimestamp}}!{{end}} {{end}}`))
}

func (n namespace) drain(node string, deleteOptions args, more ...args) result {
	n.t.Helper()
	return run(n.t, "k8s_drain", args{"name": node, "pod_selectors": []string{"test=" + n.name}, "delete_options": deleteOptions}, merged(more...))
}

func (r result) is(changed bool, summary string) {
	r.t.Helper()
	equal(r.t, "changed and result", fmt.Sprint(r.succeeded().Changed, " ", r.Result), fmt.Sprint(changed, " ", summary))
}

func TestCordonAndUncordon(t *testing.T) {
	node := nodeToDrain(t)
	for _, c := range []struct{ state, word string }{{"cordon", "unschedulable."}, {"uncordon", "schedulable."}} {
		options := args{"name": node, "state": c.state}
		run(t, "k8s_drain", options, checkMode).is(true, "node "+node+" marked "+c.word)
		equal(t, "cordoned after a check", cordoned(t, node), c.state != "cordon")
		run(t, "k8s_drain", options).is(true, "node "+node+" marked "+c.word)
		equal(t, "cordoned", cordoned(t, node), c.state == "cordon")
		run(t, "k8s_drain", options).is(false, "node "+node+" already marked "+c.word)
	}
	equal(t, "msg", run(t, "k8s_drain", args{"name": "no-such-node"}).failedWith().Msg, "Node no-such-node not found.")
}

func TestDrainFilters(t *testing.T) {
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.workload("DaemonSet", "agent", node, 0, 1)
	n.workload("Deployment", "web", node, 1, 3)
	n.podOf("bare", "main", fmt.Sprintf("nodeName: %s, containers: [%s]", node, container("main", busybox, "")))
	n.podOf("cache", "main", fmt.Sprintf("nodeName: %s, volumes: [{name: shared, emptyDir: {}}], containers: [%s]", node, container("main", busybox, "")))

	for _, mode := range []args{checkMode, nil} {
		r := n.drain(node, nil, mode).failedWith(fmt.Sprintf("Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, "+
			"Job, DaemonSet or StatefulSet (use option force set to yes): %[1]s/bare. cannot delete Pods with local storage: %[1]s/cache. "+
			"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): %[1]s/agent-", n.name))
		equal(t, "changed or cordoned", r.Changed || cordoned(t, node), false)
	}
	r := n.drain(node, nil, args{"pod_selectors": "a b"}).failedWith("Failed to list pod from node " + node + " due to: ")
	equal(t, "status, changed and cordoned", fmt.Sprint(r.Status, r.Changed, cordoned(t, node)), "400 false false")

	all := args{"force": "yes", "ignore_daemonsets": true, "delete_emptydir_data": 1, "wait_timeout": "100"}
	n.drain(node, all, checkMode).is(true, "node "+node+" marked unschedulable. Would have deleted 3 Pod(s) from node if not in check mode.")
	equal(t, "the pods so far", n.podsOn(node), "agent bare cache web")
	n.drain(node, all).is(true, "node "+node+" marked unschedulable. 3 Pod(s) deleted from node.")
	equal(t, "the pods", n.podsOn(node), "agent")
	n.drain(node, all).is(false, "node "+node+" already marked unschedulable.")

	n.drain(node, nil).failedWith("DaemonSet")
	equal(t, "whether an earlier cordon stays", cordoned(t, node), true)
}

func TestDrainOfAWholeNodeWithUpstreamsRights(t *testing.T) {
	needsThrowaway(t)
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.workload("Deployment", "web", node, 3, 2)
	rights := rule("nodes", "get, patch") + rule("pods", "get, list")
	options := args{"name": node, "delete_options": args{"force": true, "delete_emptydir_data": true, "wait_timeout": 100, "wait_sleep": 1}}

	r := run(t, "k8s_drain", options, withToken(n.account("reader", rights))).failedWith("Failed to delete pod ", "pods/eviction")
	equal(t, "changed and cordoned", r.Changed && cordoned(t, node), true)
	run(t, "k8s_drain", options, withToken(n.account("drainer", rights+rule("pods/eviction", "create")))).succeeded()
	equal(t, "the node's pods", kubectl(t, "get", "pods", "--all-namespaces", "--field-selector", "spec.nodeName="+node, "--output", "name"), "")
}

func TestDrainWaitsForABudget(t *testing.T) {
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.workload("StatefulSet", "db", node, 3, 1)
	n.budget("one-at-a-time", "db", "maxUnavailable: 1")
	if strings.Count(n.podsOn(node), "db") < 2 {
		t.Fatalf("the budget would not come into play: the node has %q", n.podsOn(node))
	}
	n.drain(node, args{"wait_timeout": 100, "wait_sleep": 1}).succeeded()
	equal(t, "the pods", n.podsOn(node), "")
}

func TestDrainThatCannotFinish(t *testing.T) {
	n := newNamespace(t)
	node := nodeToDrain(t)
	n.workload("StatefulSet", "held", node, 1, 600)
	n.workload("StatefulSet", "slow", node, 1, 600)
	n.budget("never", "held", "minAvailable: 1")
	only := func(app string) args { return args{"label_selectors": []string{"test=" + n.name, "app=" + app}} }
	drain := func(deleteOptions, selectors args) result {
		return run(t, "k8s_drain", args{"name": node, "delete_options": deleteOptions}, selectors)
	}

	r := n.drain(node, args{"wait_timeout": 3}).failedWith("timeout reached while pods were still running.",
		"Failed to delete pod "+n.name+"/held-0 due to: ", "disruption budget", n.name+"/slow-0 is still terminating", "wait_timeout")
	equal(t, "changed, cordoned and the pods", fmt.Sprint(r.Changed, cordoned(t, node), " ", n.podsOn(node)), "true true held slow!")

	r = drain(args{"wait": false}, only("held")).failedWith()
	equal(t, "msg and changed", fmt.Sprint(r.Msg, " ", r.Changed),
		"Failed to delete pod "+n.name+"/held-0 due to: Cannot evict pod as it would violate the pod's disruption budget. false")
	n.budget("second", "held", "minAvailable: 0")
	drain(args{"wait_timeout": 0}, only("held")).failedWith("more than one PodDisruptionBudget")

	drain(args{"wait": false, "disable_eviction": true}, only("held")).succeeded()
	drain(args{"terminate_grace_period": 0, "wait_timeout": 100}, only("slow")).succeeded()
	equal(t, "the pods", n.podsOn(node), "held!")
}
