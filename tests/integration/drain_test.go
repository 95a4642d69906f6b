//go:build integration

package integration

import (
	"fmt"
	"strings"
	"testing"

	"ferry.kube/tests/relay"
)

// Each of the drain's tests reserves a node. They select their own pods, and so leave those of a user's cluster alone.

func TestCordonAndUncordon(t *testing.T) {
	node := reserveNode(t)
	for _, c := range []struct{ state, word string }{{"cordon", "unschedulable."}, {"uncordon", "schedulable."}} {
		options := args{"name": node, "state": c.state}
		run(t, "k8s_drain", options, checkMode).hasSummary(true, "node "+node+" marked "+c.word)
		equal(t, "cordoned after a check", cordoned(t, node), c.state != "cordon")
		run(t, "k8s_drain", options).hasSummary(true, "node "+node+" marked "+c.word)
		equal(t, "cordoned", cordoned(t, node), c.state == "cordon")
		run(t, "k8s_drain", options).hasSummary(false, "node "+node+" already marked "+c.word)
	}
	equal(t, "msg", run(t, "k8s_drain", args{"name": "no-such-node"}).failedWith().Msg, "Node no-such-node not found.")
}

func TestDrainFilters(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{kind: "DaemonSet", name: "agent"}, app{name: "web", grace: 6})
	n.startPod("bare", "main", "nodeName: "+node+", "+idleContainer(""))
	n.startPod("cache", "main", "nodeName: "+node+", volumes: [{name: shared, emptyDir: {}}], "+idleContainer(""))

	for _, mode := range []args{checkMode, nil} {
		r := n.drain(node, nil, mode).failedWith(fmt.Sprintf(
			"Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, "+
				"Job, DaemonSet or StatefulSet (use option force set to yes): %[1]s/bare. "+
				"cannot delete Pods with local storage: %[1]s/cache. "+
				"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): %[1]s/agent-", n.name))
		equal(t, "changed or cordoned", r.Changed || cordoned(t, node), false)
		equal(t, "the lists", r.podLists(), "remaining: agent bare cache web")
		equal(t, "why bare remains", r.Remaining.reason("bare"), "no controller would recreate it")
	}
	r := n.drain(node, nil, args{"pod_selectors": "a b"}).
		failedWith("Failed to list pod from node " + node + " due to: ")
	equal(t, "status, changed and cordoned", fmt.Sprint(r.Status, r.Changed, cordoned(t, node)), "400 false false")

	all := args{"force": "yes", "ignore_daemonsets": true, "delete_emptydir_data": 1, "wait_timeout": "100"}
	checked := n.drain(node, all, checkMode)
	checked.hasSummary(true,
		"node "+node+" marked unschedulable. Would have deleted 3 Pod(s) from node if not in check mode.")
	equal(t, "the pods so far", n.podsOn(node), "agent bare cache web")
	r = n.drain(node, all)
	r.hasSummary(true, "node "+node+" marked unschedulable. 3 Pod(s) deleted from node.")
	equal(t, "the pods", n.podsOn(node), "agent")
	equal(t, "the lists", r.podLists(), "evicted: bare cache web; ignored: agent")
	equal(t, "the prediction", checked.podLists(), r.podLists())
	contains(t, "the result", r.raw, `"remaining":[]`, `{"name":"bare","namespace":"`+n.name+`"}`)
	n.drain(node, all).hasSummary(false, "node "+node+" already marked unschedulable.")

	n.drain(node, nil, args{"uncordon_on_failure": true}).failedWith("DaemonSet")
	equal(t, "whether an earlier cordon stays", cordoned(t, node), true)
}

func TestDrainOfAWholeNodeWithUpstreamPermissions(t *testing.T) {
	needsThrowaway(t)
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", replicas: 3})
	n.createBudget("web", "web", "maxUnavailable: 2")
	options := args{
		"name": node,
		"delete_options": args{
			"force":                 true,
			"delete_emptydir_data":  true,
			"wait_timeout":          100,
			"wait_for_replacements": true,
			"critical_last":         true,
		},
	}

	reader := n.createAccount("reader", rule("nodes", "get, patch")+rule("pods", "get, list"))
	r := run(t, "k8s_drain", options, withToken(reader)).failedWith("Failed to delete pod ", "pods/eviction")
	equal(t, "changed and cordoned", r.Changed && cordoned(t, node), true)
	run(t, "k8s_drain", options, withToken(n.createAccount("drainer", upstreamRules))).succeeded()
	equal(t, "the ready pods", n.readyPods("web"), 3)
	left := kubectl(t, "get", "pods", "--all-namespaces", "--field-selector", "spec.nodeName="+node, "--output", "name")
	equal(t, "the node's pods", left, "")
}

func TestDrainWaitsForABudget(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node,
		app{name: "web", replicas: 3, container: slowStart},
		app{kind: "StatefulSet", name: "db", replicas: 2})
	n.createBudget("web", "web", "maxUnavailable: 1")
	n.createBudget("db", "db", "maxUnavailable: 1")
	fewest := n.watchFewestReady("web")
	r := n.drain(node, args{"wait_timeout": 100, "wait_for_replacements": true}).succeeded()
	equal(t, "the ready pods on return", fmt.Sprint(n.readyPods("web"), n.readyPods("db")), "3 2")
	equal(t, "the fewest ready pods", fewest(), 2)
	equal(t, "the pods", n.podsOn(node), "")
	equal(t, "the lists", r.podLists(), "evicted: db db web web web")
}

func TestDrainOverALinkThatIsCut(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", replicas: 3})
	n.createBudget("web", "web", "maxUnavailable: 1")
	// Past what the cordon takes, and far short of what the pods' watch carries.
	connection, link := viaRelay(t, relay.Link{Cut: relay.RST, CutAfter: 20_000, Cuts: 6})
	path := t.TempDir() + "/log"
	r := n.drain(node, args{"wait_timeout": 100, "wait_sleep": 1}, connection,
		args{"log_file": path, "log_level": "debug"}).changed(true)
	equal(t, "whether the link was cut", link.Cuts() > 0, true)
	_, log := readLog(t, path)
	equal(t, "whether more than one list and watch were needed", strings.Count(log, `/api/v1/pods"`) > 2, true)
	equal(t, "the lists and the pods", r.podLists()+";"+n.podsOn(node), "evicted: web web web;")
}

func TestDrainDoesNotWaitForASuccessor(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{kind: "StatefulSet", name: "db", grace: 3})
	old := n.get("pod/db-0", "{.metadata.uid}")
	// A drain that waited for the name would run into wait_timeout, and so fail.
	n.drain(node, args{"wait_timeout": 100}).
		hasSummary(true, "node "+node+" marked unschedulable. 1 Pod(s) deleted from node.")
	if n.get("pod/db-0", "{.metadata.uid}") == old {
		t.Error("the old pod is still there")
	}
	eventually(t, "the successor runs", func() bool { return n.get("pod/db-0", "{.status.phase}") == "Running" })
	now := n.get("pod/db-0", "{.spec.nodeName} {.metadata.deletionTimestamp}")
	if now == node+" " || !strings.HasSuffix(now, " ") {
		t.Errorf("the successor is on the drained node, or was evicted: %q", now)
	}
}

func TestPodsThatComeBack(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	pin := "nodeName: " + node + ","
	n.deployOn(node,
		app{kind: "StatefulSet", name: "db", spec: pin},
		app{name: "web", spec: pin},
		app{kind: "StatefulSet", name: "free"})
	const want = "evicted: db free web; returned: db web"
	checked := n.drain(node, nil, checkMode).succeeded()
	equal(t, "the prediction", checked.podLists(), want)
	equal(t, "the forecast", checked.causes(n, node), "db:no_node web:no_node")

	for _, user := range []args{nil, withToken(n.createAccount("drainer", upstreamRules))} {
		old := n.get("pod/db-0", "{.metadata.uid}")
		r := n.drain(node, args{"wait_timeout": 100}, user).succeeded()
		equal(t, "the lists", strings.Replace(r.podLists(), "free ", "", 1), strings.Replace(want, "free ", "", 1))
		contains(t, "the warnings", r.warnings(), "came back to node "+node, n.name+"/db-0")
		equal(t, "the pods", n.podsOn(node), "db web")
		equal(t, "whether db-0 is a new pod", n.get("pod/db-0", "{.metadata.uid}") != old, true)
	}
}

func TestAPodThatLandsAfterTheCordonIsEvicted(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", grace: 600})
	task := n.startDrain(node, args{"force": true, "wait_timeout": 100})
	eventually(t, "the drain has begun", func() bool { return n.podsOn(node) == "web!" })
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: late, labels: {test: %s}},
		spec: {nodeName: %s, terminationGracePeriodSeconds: 1, containers: [%s]}}`,
		n.name, node, container("main", busybox, "")))
	eventually(t, "the newcomer is gone", func() bool { return n.podsOn(node) == "web!" })
	n.kubectl("delete", "pods", "--field-selector", "spec.nodeName="+node, "--force", "--grace-period=0")
	equal(t, "the lists", task.wait().succeeded().podLists(), "evicted: late web")
}

func TestDrainThatCannotFinish(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node,
		app{kind: "StatefulSet", name: "held", grace: 600},
		app{kind: "StatefulSet", name: "slow", grace: 600})
	n.createBudget("never", "held", "minAvailable: 1")
	only := func(app string) args { return args{"label_selectors": []string{"test=" + n.name, "app=" + app}} }
	drain := func(deleteOptions, selectors args) result {
		return run(t, "k8s_drain", args{"name": node, "delete_options": deleteOptions}, selectors)
	}

	r := n.drain(node, args{"wait_timeout": shortTimeout}).failedWith("timeout reached while pods were still running.",
		"Failed to delete pod "+n.name+"/held-0 due to: ", "disruption budget",
		n.name+"/slow-0 is still terminating: its grace period of 600 s", "wait_timeout")
	equal(t, "changed, cordoned and the pods",
		fmt.Sprint(r.Changed, cordoned(t, node), " ", n.podsOn(node)), "true true held slow!")

	r = drain(args{"wait": false}, only("held")).failedWith()
	equal(t, "msg and changed", fmt.Sprint(r.Msg, " ", r.Changed),
		"Failed to delete pod "+n.name+"/held-0 due to: "+
			"Cannot evict pod as it would violate the pod's disruption budget. false")
	n.createBudget("second", "held", "minAvailable: 0")
	drain(args{"wait_timeout": 0}, only("held")).
		failedWith("more than one PodDisruptionBudget", n.name+"/never, "+n.name+"/second overlap")

	drain(args{"wait": false, "disable_eviction": true}, only("held")).succeeded()
	drain(args{"terminate_grace_period": 0, "wait_timeout": 100}, only("slow")).succeeded()
	equal(t, "the pods", n.podsOn(node), "held!")
}
