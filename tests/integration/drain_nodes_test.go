//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestAPoolMovesEachPodOnceWithinItsBudget(t *testing.T) {
	pool := reserveSpareNodes(t, 2)
	n := newNamespace(t)
	kubectl(t, "label", "nodes", pool[0], pool[1], "--overwrite", "ferry.test/pool="+n.name)
	// The pods prefer the pool, so an evicted one would land on its other node unless that is cordoned.
	kubectl(t, "cordon", pool[1])
	n.deployOnAny(pool, app{name: "web", replicas: 2, container: exitsOnTerm})
	kubectl(t, "cordon", pool[0])
	uncordon(t, pool[1])
	n.kubectl("scale", "deployment/web", "--replicas", "4")
	before := n.awaitReadyPods("app=web", 4)
	uncordon(t, pool[0])
	n.createBudget("web", "web", "maxUnavailable: 1")
	equal(t, "the pods before", n.podsOn(pool[0])+", "+n.podsOn(pool[1]), "web web, web web")

	fewestReady := n.watchFewestReady("web")
	podsSeen := watchLines(t, 4, "{{.metadata.name}}", "pods", "--namespace", n.name)
	options := args{"name": nil, "node_selectors": "ferry.test/pool=" + n.name, "parallel": 2, "preflight": true}
	r := n.drain("", args{"wait_for_replacements": true}, options)
	r.hasSummary(true, "2 of 2 nodes marked unschedulable. 4 Pod(s) deleted from the nodes.")
	equal(t, "the ready pods at the end", n.readyPods("web"), 4)
	equal(t, "the fewest ready pods", fewestReady(), 3)
	equal(t, "the pods that there ever were", len(slices.Compact(slices.Sorted(slices.Values(podsSeen())))), 8)
	equal(t, "the pods after", n.podsOn(pool[0])+n.podsOn(pool[1]), "")

	var evicted, nodes []string
	for _, entry := range r.Evicted {
		evicted, nodes = append(evicted, entry.Name), append(nodes, entry.Node)
	}
	slices.Sort(nodes)
	equal(t, "evicted", fmt.Sprint(evicted, nodes), fmt.Sprint(before, []string{pool[0], pool[0], pool[1], pool[1]}))
	equal(t, "the nodes", r.nodeOutcomes(), pool[0]+" changed drained; "+pool[1]+" changed drained")

	n.drain("", nil, options).changed(false)
	r = run(t, "k8s_drain", args{"name": pool, "state": "uncordon"}).changed(true)
	equal(t, "the uncordon", r.nodeOutcomes(), pool[0]+" was_cordoned changed; "+pool[1]+" was_cordoned changed")
	equal(t, "cordoned", cordoned(t, pool[0]) || cordoned(t, pool[1]), false)
}

func TestAFailedNodeKeepsTheNextFromBeginning(t *testing.T) {
	nodes := reserveSpareNodes(t, 2)
	n := newNamespace(t)
	n.deployOn(nodes[0], app{name: "held"})
	n.deployOn(nodes[1], app{name: "later", spec: "volumes: [{name: cache, emptyDir: {}}],"})
	n.createBudget("one", "held", "minAvailable: 1")
	n.createBudget("two", "held", "minAvailable: 1")
	state := func() string {
		return fmt.Sprint(cordoned(t, nodes[0]), cordoned(t, nodes[1]), " ", n.podsOn(nodes[0]), " ",
			n.podsOn(nodes[1]))
	}

	n.drain("", nil, args{"name": nodes}).failedWith("On " + nodes[1] + ": Pod deletion errors")
	equal(t, "after the check", state(), "false false held later")
	n.drain("", nil, args{"name": nodes}, withToken(n.createAccount("drainer", upstreamRules))).
		failedWith("without allow_all_nodes", `cannot list resource "nodes"`)

	r := n.drain("", args{"delete_emptydir_data": true}, args{"name": nodes}).
		failedWith("1 of 2 nodes failed.", "overlap", "Not begun: "+nodes[1])
	equal(t, "the nodes", r.nodeOutcomes(), nodes[0]+" changed failed; "+nodes[1]+" changed")
	equal(t, "the lists", r.podLists(), "remaining: held later")
	equal(t, "after the failure", state(), "true true held later")
}

func TestADrainedNodeStillCountsWhileTheNextIsDrained(t *testing.T) {
	nodes := reserveSpareNodes(t, 2)
	n := newNamespace(t)
	// The pod tolerates a cordon. A taint sends it to the second node, and its replacement to the first. A label would
	// not do, as a kubelet fails a pod that selects a label which it has not seen yet.
	const taint = "ferry.test/closed:NoSchedule"
	closeNode := func(node string) (reopen func()) {
		kubectl(t, "taint", "node", node, taint)
		reopen = sync.OnceFunc(func() { kubectl(t, "taint", "node", node, taint+"-") })
		t.Cleanup(reopen)
		return reopen
	}
	reopenFirst := closeNode(nodes[0])
	n.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: roamer}, spec: {
		selector: {matchLabels: {app: roamer}}, template: {metadata: {labels: {app: roamer, test: %s}}, spec: {
		terminationGracePeriodSeconds: 1, tolerations: [{key: %s, operator: Exists},
		{key: node.kubernetes.io/unschedulable, operator: Exists}],
		affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
		{matchFields: [{key: metadata.name, operator: In, values: [%s]}]},
		{matchFields: [{key: metadata.name, operator: In, values: [%s]}]}]}}}, %s}}}}`,
		n.name, spareKey, nodes[0], nodes[1], idleContainer(exitsOnTerm)))
	n.awaitReadyPods("app=roamer", 1)
	reopenFirst()
	reopenSecond := closeNode(nodes[1])
	r := n.drain("", args{"wait_for_replacements": true}, args{"name": nodes}).changed(true)
	equal(t, "the lists, and the pods", r.podLists()+", "+n.podsOn(nodes[0]),
		"evicted: roamer; returned: roamer, roamer")
	contains(t, "the warnings", r.warnings(), "Pods came back to node "+nodes[0])

	n.kubectl("delete", "deployment/roamer", "--cascade=foreground")
	reopenSecond()
	uncordon(t, nodes[1])
	n.deployOn(nodes[1], app{name: "held"})
	n.createBudget("held", "held", "minAvailable: 1")
	n.deployOn(nodes[1], app{name: "free", container: exitsOnTerm})
	task := n.startDrain("", nil, args{"name": nodes})
	eventually(t, "the second node has its turn", func() bool { return n.podsOn(nodes[1]) == "held" })
	uncordon(t, nodes[0])
	n.kubectl("delete", "pdb/held")
	r = task.wait().failedWith("On "+nodes[0], "its cordon was lifted")
	equal(t, "the nodes", r.nodeOutcomes(), nodes[0]+" was_cordoned failed; "+nodes[1]+" changed drained")
}

// It is not parallel, so it has the cluster to itself.
func TestASelectionMustLeaveASchedulableNode(t *testing.T) {
	needsThrowaway(t) // it cordons every node
	all := strings.Fields(kubectl(t, "get", "nodes", "--output", "jsonpath={.items[*].metadata.name}"))
	t.Cleanup(func() {
		for _, node := range all {
			uncordon(t, node)
		}
	})
	countCordons := func() int { return strings.Count(kubectl(t, "get", "nodes"), "SchedulingDisabled") }
	// The spare nodes stay, but their taints keep pods away.
	shared := args{"state": "cordon", "node_selectors": "!" + spareKey}
	run(t, "k8s_drain", shared).failedWith("would leave no schedulable node", "allow_all_nodes")
	run(t, "k8s_drain", args{"name": all}).failedWith("would leave no schedulable node")
	run(t, "k8s_drain", args{"node_selectors": "pool=none"}).failedWith("node_selectors (pool=none) match none")
	equal(t, "the cordons after the refusals", countCordons(), 0)

	run(t, "k8s_drain", shared, args{"allow_all_nodes": "yes"}).changed(true)
	equal(t, "the cordons", countCordons(), 2)
	run(t, "k8s_drain", shared, args{"state": "uncordon"}).changed(true)
	equal(t, "the cordons at the end", countCordons(), 0)
}
