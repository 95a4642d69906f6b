//go:build integration

package integration

import (
	"strings"
	"testing"
	"time"

	"ferry.kube/tests/bench"
)

// exitsOnTerm is a container that exits when it is asked to, so that the grace period is not what is measured.
const exitsOnTerm = `command: [sh, -c, "trap exit TERM; sleep 3600 & wait"]`

// successors says what becomes of the pods that replace the evicted ones.
type successors int

const (
	free     successors = iota // they start on the other node, which has the same processors
	budgeted                   // the same, under maxUnavailable: 1
	pinned                     // they wait for the node to be uncordoned
)

// drainRace sends a Deployment's pods to and fro between the two nodes, so that each drain sets up the next.
func drainRace(t testing.TB, work string, target float64, replicas int, next successors) bench.Race {
	k := newToolRunner(t)
	n := newNamespace(t)
	nodes := strings.Fields(kubectl(t, "get", "nodes", "--output", "jsonpath={.items[*].metadata.name}"))
	full, empty := nodes[0], nodes[1]
	web := app{name: "web", replicas: replicas, grace: 30, container: exitsOnTerm}
	if next == pinned {
		web.spec = onlyOn(t, full)
	}
	n.deployOn(full, web)
	if next == budgeted {
		n.createBudget("web", "web", "maxUnavailable: 1")
	}
	t.Cleanup(func() { kubectl(t, "uncordon", full, empty) })
	// The namespace's forced deletion would leave the kubelet at work during the next race.
	t.Cleanup(func() { n.kubectl("delete", "deployment", "web", "--cascade=foreground") })
	must(k.kubectl("drain", full, "--dry-run=client")) // in place of a warm-up, this fills its cache
	checked := func(drain func(node string) (bench.Run, error)) runFunc {
		return func() (bench.Run, error) {
			uncordon(t, full)
			n.kubectl("rollout", "status", "deployment/web", "--timeout", "3m")
			eventually(t, "all pods are ready on one node", func() bool {
				return n.podsOn(empty) == "" && n.readyPods("web") == replicas
			})
			uncordon(t, empty)
			time.Sleep(2 * time.Second) // for the kubelets to finish with the last run
			run, err := drain(full)
			err = checkOutcome(err, n.podsOn(full), "")
			if err != nil { // finish its work
				must(k.ours("k8s_drain", args{"name": full}))
			}
			if next != pinned {
				full, empty = empty, full
			}
			return run, err
		}
	}
	return bench.Race{Work: work, Target: target, Runs: 3, SkipWarmUp: true, Tools: []bench.Tool{
		{Name: bench.Ours, RunOnce: checked(func(node string) (bench.Run, error) {
			return k.ours("k8s_drain", args{"name": node})
		})},
		{Name: bench.Kubectl, RunOnce: checked(func(node string) (bench.Run, error) {
			return k.kubectl("drain", node)
		})},
		// By default it does not wait at all.
		{Name: bench.Core, RunOnce: checked(func(node string) (bench.Run, error) {
			return k.core("k8s_drain", args{"name": node, "delete_options": args{"wait_timeout": 0}})
		})},
	}}
}
