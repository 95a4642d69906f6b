//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
)

// drainJob is a workload on the round's nodes, beside a pod that the drain does not select.
type drainJob struct {
	options  args
	replicas int
	budget   string
}

const neverOpens = "maxUnavailable: 0"

func (r round) newDrainJob() drainJob {
	j := drainJob{
		replicas: len(r.nodes) + r.IntN(4),
		budget:   pick(r, "", "", "maxUnavailable: 1", "maxUnavailable: 1", neverOpens),
	}
	deleteOptions := merged(args{"wait_timeout": 120},
		pick(r, nil, nil, args{"wait_for_replacements": true}, args{"terminate_grace_period": 1}))
	switch j.budget {
	case neverOpens:
		deleteOptions["wait_timeout"] = 5
	case "":
		deleteOptions["disable_eviction"] = r.oneIn(3)
	}
	j.options = args{
		"name":                r.nodes[0],
		"pod_selectors":       []string{"app=web", "test=" + r.ns.name},
		"delete_options":      deleteOptions,
		"uncordon_on_failure": r.oneIn(3),
	}
	if len(r.nodes) > 1 {
		j.options["name"], j.options["parallel"] = r.nodes, pick(r, 1, 2)
	}
	r.ns.deployOnAny(r.nodes,
		app{name: "web", kind: pick(r, "Deployment", "StatefulSet"), replicas: j.replicas, container: exitsOnTerm},
		app{name: "bystander"})
	if j.budget != "" {
		r.ns.createBudget("web", "web", j.budget)
	}
	r.t.Logf("%d replicas under %q", j.replicas, j.budget)
	return j
}

// nodeStates returns the pods on the round's nodes, and how many of those nodes are cordoned.
func (r round) nodeStates() (pods []string, cordons int) {
	for _, node := range r.nodes {
		pods = append(pods, strings.Fields(r.ns.podsOn(node))...)
		cordons += oneIf(cordoned(r.t, node))
	}
	return pods, cordons
}

func (r round) drain() {
	j := r.newDrainJob()
	before, _ := r.nodeStates()
	fewestReady := r.ns.watchFewestReady("web")
	untouched := func() bool {
		pods, cordons := r.nodeStates()
		return cordons == 0 && slices.Equal(pods, before)
	}
	predicted := r.start("k8s_drain", j.options, checkMode).wait().succeeded()
	r.checkPromise(4, predicted.Changed && len(predicted.Evicted) == len(before)-1 && untouched(),
		"check mode: %s", predicted.raw)

	// A drain cannot first run without a fault, so the bytes of its first connection are an estimate.
	s := r.moduleSubject("k8s_drain", j.options, int64(15+5*j.replicas)<<10)
	s.deletePod = r.podDeleter(r.ns.awaitReadyPods("app=web", j.replicas)[0])
	end := r.runWithFault(s)
	left, cordons := r.nodeStates()
	fewest := fewestReady()
	r.checkPromise(1, slices.Contains(left, "bystander"), "a pod that was not selected has gone")
	podsDisturbed := r.fault == podDeleted || r.fault == kubeletKilled || r.fault == runtimeKilled
	if j.budget != "" && !podsDisturbed {
		spare := oneIf(j.budget != neverOpens)
		r.checkPromise(1, fewest >= j.replicas-spare, "only %d pods were ready at one time", fewest)
	}
	switch {
	case !end.hasResult:
	case end.succeeded():
		r.checkPromise(1, len(left) == 1 && cordons == len(r.nodes),
			"after a success %d nodes are cordoned, and have %q", cordons, left)
		r.checkPromise(4, end.Changed, "changed is false")
		summary := fmt.Sprintf("node %s marked unschedulable.", r.nodes[0])
		r.checkPromise(5, len(r.nodes) > 1 || strings.HasPrefix(end.Result, summary), "result is %q", end.Result)
	default:
		r.checkPromise(1, j.budget == neverOpens || r.mayFail(end), "it should have succeeded")
		r.checkPromise(4, end.Changed || r.fault == podDeleted || untouched(),
			"changed is false, and the nodes have %q", left)
		object := "could not list the nodes" // no single node is to blame then
		if i := slices.IndexFunc(r.nodes, func(node string) bool { return strings.Contains(end.Msg, node) }); i >= 0 {
			object = r.nodes[i]
		}
		r.checkMessage(end.result, object,
			"Failed to |timeout reached while pods were still running|the task was stopped|delete_options")
	}
}
