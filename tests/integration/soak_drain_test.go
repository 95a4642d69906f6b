//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
)

func (r round) drain() {
	n := newNamespace(r.t)
	replicas := 1 + r.IntN(4)
	budget := pick(r, "", "", "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 0")
	deleteOptions := merged(args{"wait_timeout": 120},
		pick(r, nil, nil, args{"wait_for_replacements": true}, args{"terminate_grace_period": 1}))
	held := budget == "maxUnavailable: 0"
	if held {
		deleteOptions["wait_timeout"] = 5
	} else if budget == "" {
		deleteOptions["disable_eviction"] = r.oneIn(3)
	}
	options := args{
		"name":                disruptedNode,
		"pod_selectors":       []string{"app=web", "test=" + n.name},
		"delete_options":      deleteOptions,
		"uncordon_on_failure": r.oneIn(3),
	}
	r.t.Cleanup(func() { uncordon(r.t, disruptedNode) })
	n.deployOn(disruptedNode,
		app{name: "web", kind: pick(r, "Deployment", "StatefulSet"), replicas: replicas, container: exitsOnTerm},
		app{name: "bystander"})
	if budget != "" {
		n.createBudget("web", "web", budget)
	}
	r.t.Logf("%d replicas under %q", replicas, budget)
	before := n.podsOn(disruptedNode)
	fewestReady := n.watchFewestReady("web")
	untouched := func() bool { return !cordoned(r.t, disruptedNode) && n.podsOn(disruptedNode) == before }
	predicted := run(r.t, "k8s_drain", options, checkMode).succeeded()
	r.checkPromise(4, predicted.Changed && len(predicted.Evicted) == strings.Count(before, "web") && untouched(),
		"check mode: %s", predicted.raw)

	// A drain cannot first run without a fault, so the bytes of its first connection are an estimate.
	target := pod{n, n.awaitReadyPods("app=web", replicas)[0], "main"}
	end := r.runWithFault("k8s_drain", options, int64(15+5*replicas)<<10, target)
	left := strings.Fields(n.podsOn(disruptedNode))
	fewest := fewestReady()
	r.checkPromise(1, slices.Contains(left, "bystander"), "a pod that was not selected has gone")
	podsDisturbed := r.fault == podDeleted || r.fault == kubeletKilled || r.fault == runtimeKilled
	if budget != "" && !podsDisturbed {
		spare := oneIf(!held)
		r.checkPromise(1, fewest >= replicas-spare, "only %d pods were ready at one time", fewest)
	}
	if !end.hasResult {
		return
	}
	switch {
	case end.succeeded():
		r.checkPromise(1, len(left) == 1 && cordoned(r.t, disruptedNode), "after a success the node has %q", left)
		r.checkPromise(4, end.Changed, "changed is false")
		summary := fmt.Sprintf("node %s marked unschedulable.", disruptedNode)
		r.checkPromise(5, strings.HasPrefix(end.Result, summary), "result is %q", end.Result)
	default:
		r.checkPromise(1, held || r.mayFail(end), "it should have succeeded")
		r.checkPromise(4, end.Changed || r.fault == podDeleted || untouched(),
			"changed is false, and the node has %q", left)
		r.checkMessage(end, disruptedNode,
			"Failed to |timeout reached while pods were still running|the task was stopped|delete_options")
	}
}
