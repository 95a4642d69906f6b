//go:build integration

package integration

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"ferry.kube/tests/relay"
)

// It is not parallel, as the limit counts every node of the cluster.
func TestRacingTasksNeverExceedMaxUnavailable(t *testing.T) {
	nodes := takeSpareNodes(t, 3)
	n := newNamespace(t)
	token := withToken(n.createAccount("drainer", upstreamRules+rule("nodes", "list")))
	// On a slow link, each task reads the nodes before another's write has arrived.
	slowLink, _ := viaRelay(t, relay.Link{RoundTrip: 40 * time.Millisecond})
	limited := merged(args{"max_unavailable": 1}, token, slowLink)
	const rounds = 3
	count := strings.Count(kubectl(t, "get", "nodes", "--output", "name"), "\n")
	changes := watchLines(t, count, "{{.metadata.name}} {{.spec.unschedulable}}", "nodes")
	t.Run("forks", func(t *testing.T) {
		var forks sync.WaitGroup
		for _, node := range nodes {
			forks.Go(func() {
				t.Run(node, func(t *testing.T) {
					for range rounds {
						namespace{t, n.name}.drain(node, args{"wait_timeout": 100}, limited).changed(true)
						run(t, "k8s_drain", args{"name": node, "state": "uncordon"}, token).changed(true)
					}
				})
			})
		}
		forks.Wait()
	})

	cordonedNow := map[string]bool{}
	most, cordons := 0, 0
	for _, line := range changes() {
		node, value, _ := strings.Cut(line, " ")
		if value != "true" {
			delete(cordonedNow, node)
		} else if !cordonedNow[node] {
			cordonedNow[node] = true
			cordons++
		}
		most = max(most, len(cordonedNow))
	}
	equal(t, "the most cordons at one moment", most, 1)
	// It may have been ended just before the last.
	equal(t, "whether the watch has seen the cordons", cordons >= rounds*len(nodes)-1, true)
	equal(t, "the reservations that are left",
		kubectl(t, "get", "nodes", "--output", `jsonpath={.items[*].metadata.annotations.ferry\.kube/reservation}`), "")
}

func TestMaxUnavailableCountsEachGroupAlone(t *testing.T) {
	nodes := reserveSpareNodes(t, 2)
	const zone = "ferry.test/zone"
	t.Cleanup(func() { kubectl(t, "label", "nodes", nodes[0], nodes[1], zone+"-") })
	kubectl(t, "label", "nodes", nodes[0], nodes[1], zone+"=a")
	kubectl(t, "cordon", nodes[1])
	cordon := args{"name": nodes[0], "state": "cordon", "max_unavailable": "50%", "max_unavailable_per": zone}
	waitUpTo := func(seconds int) args { return args{"delete_options": args{"wait_timeout": seconds}} }

	excess := "with the label " + zone + "=a, which leaves no room for " +
		nodes[0] + " beside " + nodes[1] + " (cordoned)"
	contains(t, "the warnings", run(t, "k8s_drain", cordon, checkMode).changed(true).warnings(), excess)
	r := run(t, "k8s_drain", cordon, waitUpTo(shortTimeout)).failedWith(excess)
	equal(t, "changed or cordoned", r.Changed || cordoned(t, nodes[0]), false)

	// What a killed task has left on the node does not hold this one up.
	kubectl(t, "annotate", "node", nodes[0], "ferry.kube/reservation=KILLED 2026-01-01T00:00:00Z")
	waiting := start(t, "k8s_drain", merged(cordon, waitUpTo(100), args{"kubeconfig": kubeconfig}))
	kubectl(t, "label", "node", nodes[1], "--overwrite", zone+"=b")
	waiting.wait().changed(true)
	equal(t, "cordoned", fmt.Sprint(cordoned(t, nodes[0]), cordoned(t, nodes[1])), "true true")
}

func TestAnOwnerLiftsOnlyItsOwnCordon(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	token := withToken(n.createAccount("drainer", upstreamRules))
	as := func(owner any, state string) result {
		return n.drain(node, nil, args{"cordon_owner": owner, "state": state}, token).succeeded()
	}
	isLeft := func(whose string) {
		t.Helper()
		r := as("upgrade", "uncordon")
		r.hasSummary(false, "node "+node+" stays unschedulable, as its cordon "+whose+".")
		contains(t, "the warnings", r.warnings(), whose)
		equal(t, "was_cordoned, and cordoned", fmt.Sprint(*r.WasCordoned, cordoned(t, node)), "true true")
	}

	equal(t, "was_cordoned", *as("upgrade", "drain").WasCordoned, false)
	equal(t, "the owner", nodeField(t, node, `{.metadata.annotations.ferry\.kube/cordon-owner}`), "upgrade")
	as("repair", "cordon").changed(false)
	as("upgrade", "uncordon").changed(true)
	equal(t, "cordoned", cordoned(t, node), false)

	as("repair", "cordon").changed(true)
	isLeft(`belongs to the cordon_owner "repair"`)
	as(nil, "uncordon").changed(true)

	as("upgrade", "cordon").changed(true)
	kubectl(t, "uncordon", node)
	kubectl(t, "cordon", node)
	equal(t, "was_cordoned", *as("upgrade", "drain").changed(false).WasCordoned, true)
	isLeft("was set by kubectl, without a cordon_owner")

	// An earlier release cordons like this, and leaves the annotation.
	kubectl(t, "uncordon", node)
	kubectl(t, "patch", "node", node, "--field-manager", "ferry.kube", "--patch", `{"spec": {"unschedulable": true}}`)
	isLeft("was set by ferry.kube, without a cordon_owner")
}
