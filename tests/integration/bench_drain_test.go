//go:build integration

package integration

import (
	"strings"
	"testing"
	"time"

	"ferry.kube/tests/bench"
)

// obliging is a container that exits when it is asked to, so that the grace period is not what is measured.
const obliging = `command: [sh, -c, "trap exit TERM; sleep 3600 & wait"]`

// drainRace sends a Deployment's pods to and fro between the two nodes, so that each drain sets up the next.
func drainRace(t testing.TB, work string, target float64, replicas int, budget string) bench.Race {
	k, n := newTrack(t), newNamespace(t)
	nodes := strings.Fields(kubectl(t, "get", "nodes", "--output", "jsonpath={.items[*].metadata.name}"))
	t.Cleanup(func() { uncordon(t, nodes[0]); uncordon(t, nodes[1]) })
	n.place(nodes[0], app{name: "web", replicas: replicas, grace: 30, container: obliging})
	if budget != "" {
		n.budget("web", "web", budget)
	}
	gathered := func() bool { return n.podsOn(nodes[1]) == "" && n.readyPods("web") == replicas }
	checked := func(drain func(node string) (bench.Run, error)) turn {
		return func() (bench.Run, error) {
			eventually(t, "all pods are ready on one node", gathered)
			uncordon(t, nodes[1])
			time.Sleep(2 * time.Second) // for the kubelets to finish with the last turn
			run, err := drain(nodes[0])
			if err = expected(err, n.podsOn(nodes[0]), ""); err != nil { // finish its work
				kubectl(t, "drain", nodes[0])
			}
			nodes[0], nodes[1] = nodes[1], nodes[0]
			return run, err
		}
	}
	return bench.Race{Work: work, Target: target, Runs: 5, Tools: []bench.Tool{
		{Name: bench.Ours, Turn: checked(func(node string) (bench.Run, error) { return k.ours("k8s_drain", args{"name": node}) })},
		{Name: bench.Kubectl, Turn: checked(func(node string) (bench.Run, error) { return k.kubectl("drain", node) })},
		// By default it does not wait at all.
		{Name: bench.Core, Turn: checked(func(node string) (bench.Run, error) {
			return k.core("k8s_drain", args{"name": node, "delete_options": args{"wait_timeout": 0}})
		})},
	}}
}
