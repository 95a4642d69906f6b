//go:build integration

package integration

import (
	"fmt"
	"slices"
	"strings"
)

func (r round) drain() {
	n, replicas := newNamespace(r.t), 1+r.IntN(4)
	budget := pick(r, "", "", "maxUnavailable: 1", "maxUnavailable: 1", "maxUnavailable: 0")
	deleteOptions := merged(args{"wait_timeout": 120}, pick(r, nil, nil, args{"wait_for_replacements": true}, args{"terminate_grace_period": 1}))
	held := budget == "maxUnavailable: 0"
	if held {
		deleteOptions["wait_timeout"] = 5
	} else if budget == "" {
		deleteOptions["disable_eviction"] = r.oneIn(3)
	}
	options := args{"name": fragileNode, "pod_selectors": []string{"app=web", "test=" + n.name}, "delete_options": deleteOptions, "uncordon_on_failure": r.oneIn(3)}
	r.t.Cleanup(func() { uncordon(r.t, fragileNode) })
	n.place(fragileNode, app{name: "web", kind: pick(r, "Deployment", "StatefulSet"), replicas: replicas, container: obliging}, app{name: "bystander"})
	if budget != "" {
		n.budget("web", "web", budget)
	}
	r.t.Logf("%d replicas under %q", replicas, budget)
	before, fewestReady := n.podsOn(fragileNode), n.fewestReady("web")
	untouched := func() bool { return !cordoned(r.t, fragileNode) && n.podsOn(fragileNode) == before }
	foreseen := run(r.t, "k8s_drain", options, checkMode).succeeded()
	r.promise(4, foreseen.Changed && len(foreseen.Evicted) == strings.Count(before, "web") && untouched(), "check mode: %s", foreseen.raw)

	// A drain cannot be rehearsed. This is about what its first connection carries.
	end := r.suffer("k8s_drain", options, int64(15+5*replicas)<<10, pod{n, n.ready("app=web", replicas)[0], "main"})
	left, fewest := strings.Fields(n.podsOn(fragileNode)), fewestReady()
	r.promise(1, slices.Contains(left, "bystander"), "a pod that was not selected has gone")
	if spare := oneIf(!held); budget != "" && r.fault != podDeleted && r.fault != kubeletKilled && r.fault != runtimeKilled {
		r.promise(1, fewest >= replicas-spare, "only %d pods were ready at one time", fewest)
	}
	switch {
	case !end.reported:
	case end.succeeded():
		r.promise(1, len(left) == 1 && cordoned(r.t, fragileNode), "after a success the node has %q", left)
		r.promise(4, end.Changed, "changed is false")
		r.promise(5, strings.HasPrefix(end.Result, fmt.Sprintf("node %s marked unschedulable.", fragileNode)), "result is %q", end.Result)
	default:
		r.promise(1, held || r.excuses(end), "it should have succeeded")
		r.promise(4, end.Changed || r.fault == podDeleted || untouched(), "changed is false, and the node has %q", left)
		r.explains(end, fragileNode, "Failed to |timeout reached while pods were still running|the task was stopped|delete_options")
	}
}
