//go:build integration

package integration

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
)

// spareKey is the key of a spare node's label and taint. The value of both is the node's name, so a pod can tolerate
// one spare node and stay off the others.
const spareKey = "ferry.test/spare"

// freeSpareNodes holds the spare nodes that no test is using. Its capacity is 0 if the cluster has none.
var freeSpareNodes = sync.OnceValue(func() chan string {
	if !onThrowawayCluster() {
		return nil
	}
	const nameList = "jsonpath={.items[*].metadata.name}"
	list := must(tryKubectl("", "get", "nodes", "--selector", spareKey, "--output", nameList))
	names := strings.Fields(list)
	free := make(chan string, len(names))
	for _, name := range names {
		free <- name
	}
	return free
})

// reserveNode returns a node that the test may cordon, crash or freeze, and uncordons it afterwards. Evicted pods find
// room on another node. If the cluster has spare nodes, the test becomes parallel; otherwise it runs alone.
func reserveNode(t *testing.T) string {
	t.Helper()
	if cap(freeSpareNodes()) == 0 {
		return sharedNode(t)
	}
	return reserveSpareNodes(t, 1)[0]
}

// reserveSpareNodes is reserveNode for a test that needs several, and so is skipped without spare nodes.
func reserveSpareNodes(t *testing.T, count int) []string {
	t.Helper()
	t.Parallel()
	return takeSpareNodes(t, count)
}

// takingSpareNodes keeps two tests from each taking some of the nodes that both wait for.
var takingSpareNodes sync.Mutex

// takeSpareNodes returns them sorted. It does not make the test parallel.
func takeSpareNodes(t *testing.T, count int) (nodes []string) {
	t.Helper()
	needsThrowaway(t)
	free := freeSpareNodes()
	if cap(free) < count {
		t.Fatalf("needs %d spare nodes, and has %d", count, cap(free))
	}
	takingSpareNodes.Lock()
	defer takingSpareNodes.Unlock()
	for range count {
		node := <-free
		t.Cleanup(func() { free <- node })
		t.Cleanup(func() { uncordon(t, node) })
		nodes = append(nodes, node)
	}
	slices.Sort(nodes)
	return nodes
}

// newNamespaceAndNode reserves the node first, so that the namespace's pods are gone before the next test gets it.
func newNamespaceAndNode(t *testing.T) (namespace, string) {
	t.Helper()
	node := reserveNode(t)
	return newNamespace(t), node
}

// newPodOnReservedNode returns a pod with /data and its node, whose daemons the test may kill.
func newPodOnReservedNode(t *testing.T) (pod, string) {
	t.Helper()
	needsThrowaway(t)
	n, node := newNamespaceAndNode(t)
	return n.startPod("app", "main", "nodeName: "+node+", "+withDataVolume()), node
}

// sharedNode returns the first of two nodes that take any pod, and uncordons it afterwards. A test that disturbs this
// node must not be parallel.
func sharedNode(t testing.TB) string {
	t.Helper()
	const untainted = `go-template={{range .items}}{{if not .spec.taints}}{{.metadata.name}} {{end}}{{end}}`
	nodes := strings.Fields(kubectl(t, "get", "nodes", "--output", untainted))
	if len(nodes) < 2 {
		if !onThrowawayCluster() {
			t.Skipf("needs two nodes that take pods, and has %q", nodes)
		}
		t.Fatalf("only %q take pods", nodes)
	}
	t.Cleanup(func() { uncordon(t, nodes[0]) })
	return nodes[0]
}

func nodeField(t testing.TB, node, jsonPath string) string {
	t.Helper()
	return query(t, apiServer().Get().AbsPath("/api/v1/nodes", node), jsonPath)
}

func uncordon(t testing.TB, node string) {
	t.Helper()
	kubectl(t, "uncordon", node)
	const otherTaints = `{.spec.taints[?(@.key!="` + spareKey + `")].key}`
	eventually(t, "the node takes pods again", func() bool { return nodeField(t, node, otherTaints) == "" })
}

func cordoned(t testing.TB, node string) bool {
	t.Helper()
	return nodeField(t, node, "{.spec.unschedulable}") == "true"
}

func signalNode(node, daemon, signal string) {
	must(exec.Command(os.Getenv("FERRY_TEST_CLUSTER"), "signal", node, daemon, signal).Output())
}
