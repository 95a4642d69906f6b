//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"
)

// causes gives the app and the cause of each blocker, and checks the rest of it.
func (r result) causes(n namespace, node string) string {
	r.t.Helper()
	var causes []string
	for i, app := range r.Blockers.apps() {
		blocker := r.Blockers[i]
		causes = append(causes, app+":"+blocker.Cause)
		equal(r.t, "the blocker's place", blocker.Namespace+" "+blocker.Node, n.name+" "+node)
	}
	return strings.Join(causes, " ")
}

func TestTheForecastOfWhatHoldsADrainUp(t *testing.T) {
	needsThrowaway(t) // its API server can reach this process
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "solo"}, app{name: "twice"}, app{name: "guarded"},
		app{name: "cache", spec: "volumes: [{name: cache, emptyDir: {}}],"},
		app{kind: "DaemonSet", name: "agent", spec: onlyOn(t, node)})
	n.startPod("bare", "main", "nodeName: "+node+", "+idleContainer(""))
	n.createBudget("solo", "solo", "minAvailable: 1")
	// The budget expects this pod too, which will never be healthy.
	n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: migration, labels: {app: solo}},
		spec: {restartPolicy: Never, nodeName: node-a, %s}}`, idleContainer(`command: ["true"]`)))
	n.await("pod/migration", "jsonpath={.status.phase}=Succeeded")
	n.await("pdb/solo", "jsonpath={.status.currentHealthy}=1")
	n.createBudget("one", "twice", "maxUnavailable: 1")
	n.createBudget("two", "twice", "maxUnavailable: 1")
	n.refuseEvictions(map[string]int{"guarded": http.StatusForbidden})
	const all = "false agent bare cache guarded solo twice"
	state := func() string { return fmt.Sprint(cordoned(t, node), " ", n.podsOn(node)) }

	r := n.drain(node, nil, checkMode).failedWith("Pod deletion errors")
	equal(t, "check mode", r.causes(n, node),
		"agent:daemonset bare:unmanaged cache:local_storage solo:budget twice:budget")
	for _, blocker := range r.Blockers {
		contains(t, "the warnings", r.warnings(), n.name+"/"+blocker.Name)
	}
	for _, mode := range []args{checkMode, nil} {
		r = n.drain(node, nil, args{"preflight": true}, mode).failedWith("preflight found 6 blocker(s)")
		equal(t, "preflight", r.causes(n, node),
			"agent:daemonset bare:unmanaged cache:local_storage guarded:refused solo:budget twice:budget")
		contains(t, "the reason of guarded", r.Blockers.reason("guarded"), "a backup is running",
			"Do what the admission")
		equal(t, "changed, cordoned and the pods", fmt.Sprint(r.Changed, " ", state()), "false "+all)
	}

	n.drain(node, nil).failedWith("DaemonSet-managed Pods", "/agent-", "not managed by", "/bare", "local storage",
		"/cache-")
	only := func(app string) args { return args{"pod_selectors": "app=" + app + ",test=" + n.name} }
	n.drain(node, nil, only("twice")).failedWith("/twice-", "overlap")
	n.drain(node, nil, only("guarded")).failedWith("/guarded-", "a backup is running")
	n.drain(node, args{"wait_timeout": shortTimeout}, only("solo")).
		failedWith("timeout", "/solo allows no disruption", "Add a replica")
	equal(t, "cordoned, and the pods", state(), strings.Replace(all, "false", "true", 1))

	r = n.drain(node, args{"surge": true}, only("solo"), args{"preflight": true}, checkMode).succeeded()
	equal(t, "the blockers with surge", r.causes(n, node), "")
}

func TestTheForecastOfWhatADrainWouldHarm(t *testing.T) {
	needsThrowaway(t) // it fills a shared node
	n, node := newNamespaceAndNode(t)
	hostname := nodeField(t, node, `{.metadata.labels.kubernetes\.io/hostname}`)
	volume, withVolume := n.createClaim("data", "ReadWriteOnce")
	kubectl(t, "patch", "persistentvolume", volume, "--patch", fmt.Sprintf(`{"spec": {"nodeAffinity": {"required":
		{"nodeSelectorTerms": [{"matchExpressions":
		[{"key": "kubernetes.io/hostname", "operator": "In", "values": [%q]}]}]}}}}`, hostname))
	// The two shared nodes have room for one large pod between them.
	memory := resource.MustParse(nodeField(t, node, "{.status.allocatable.memory}"))
	requests := func(percent int64) string {
		return fmt.Sprintf("resources: {requests: {memory: %d}}", memory.Value()*percent/100)
	}
	for shared, percent := range map[string]int64{"node-a": 40, "node-b": 80} {
		n.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: on-%[1]s}, spec: {nodeName: %[1]s, %[2]s}}`,
			shared, idleContainer(requests(percent))))
	}
	kubectl(t, "label", "nodes", "--selector", spareKey, "--overwrite", "ferry.test/kind=spare")
	n.deployOn(node,
		app{name: "pinned", spec: onlyOn(t, node)},
		app{name: "local", spec: withVolume},
		app{name: "tainted", spec: "nodeSelector: {ferry.test/kind: spare},"},
		app{name: "large", replicas: 2, container: requests(40)})
	n.startJob(node, "backup", 3600)
	n.startOwnedPod(node)

	r := n.drain(node, nil, checkMode).changed(true)
	equal(t, "the forecast", r.causes(n, node),
		"backup:job large:no_node local:no_node owned:unmanaged pinned:no_node tainted:no_node")
	for app, reason := range map[string]string{
		"large":   "cannot take at least 1 of 2 moved pods",
		"local":   "cannot reach its volume " + volume,
		"pinned":  "do not match its node selector",
		"tainted": "no node that stays can take its replacement",
	} {
		contains(t, "the reason of "+app, r.Blockers.reason(app), reason, "autoscaler")
	}

	r = n.drain(node, args{"terminate_grace_period": 0}).changed(true)
	contains(t, "the warnings", r.warnings(), "(of Job backup)")
	n.await("job/backup", "condition=Failed")
	n.kubectl("wait", "deployment/large", "--for", "jsonpath={.status.readyReplicas}=1", "--timeout", "3m")
	const unschedulable = `go-template={{range .items}}{{$app := .metadata.labels.app}}{{range .status.conditions}}` +
		`{{if eq (print .reason) "Unschedulable"}}{{$app}} {{end}}{{end}}{{end}}`
	eventually(t, "the scheduler finds no node for just those", func() bool {
		return n.kubectl("get", "pods", "--output", unschedulable) == "large local pinned tainted "
	})
	equal(t, "the pod without a controller", n.get("pod/owned", "{.metadata.name}"), "")
}

func TestTheForecastOfAHealthyClusterIsEmpty(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	_, withVolume := n.createClaim("data", "ReadWriteOnce")
	n.deployOn(node, app{name: "web", replicas: 3, container: exitsOnTerm + ", resources: {requests: {cpu: 10m}}"},
		app{kind: "StatefulSet", name: "db", spec: withVolume, container: exitsOnTerm})
	n.createBudget("web", "web", "maxUnavailable: 2")

	var mu sync.Mutex
	calls := map[string]int{}
	counted := interceptingGateway(t, "", func(_ http.ResponseWriter, r *http.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		calls[r.Method+" "+path.Base(r.URL.Path)]++
		return false
	})
	r := n.drain(node, nil, checkMode, counted).changed(true)
	contains(t, "the result", r.raw, `"blockers":[]`)
	equal(t, "the warnings", r.warnings(), "")
	equal(t, "the calls", fmt.Sprint(calls), fmt.Sprint(map[string]int{
		"GET " + node: 1, "GET nodes": 1, "GET pods": 1, "GET poddisruptionbudgets": 1, "GET persistentvolumes": 1,
	}))

	n.drain(node, args{"surge": true}, checkMode, counted).changed(true)
	equal(t, "the reads of the Deployment with three pods", calls["GET web"], 1)
	r = n.drain(node, nil, checkMode, args{"pod_selectors": "app in web"}).failedWith("Failed to list pod")
	contains(t, "the result of a bad selector", r.raw, `"status":400`)

	upstream := withToken(n.createAccount("upstream", upstreamRules))
	missing := []string{"list on nodes", "list on persistentvolumes", "list on poddisruptionbudgets.policy"}
	contains(t, "the warnings", n.drain(node, nil, checkMode, upstream).changed(true).warnings(), missing...)
	n.drain(node, nil, args{"preflight": true}, upstream).failedWith(missing...)
	lists := rule("nodes", "list") + rule("persistentvolumes", "list") + rule("poddisruptionbudgets.policy", "list")
	reader := withToken(n.createAccount("reader", lists+rule("nodes", "get")+rule("pods", "list")))
	n.drain(node, nil, args{"preflight": true}, checkMode, reader).failedWith("Grant the user create on pods/eviction")

	preflight := merged(args{"preflight": true}, withToken(n.createAccount("drainer", upstreamRules+lists)))
	n.drain(node, nil, preflight, checkMode).changed(true)
	equal(t, "cordoned, the pods and the budget after the dry runs",
		fmt.Sprint(cordoned(t, node), " ", n.podsOn(node), " ", n.get("pdb/web", "{.status.disruptedPods}")),
		"false db web web web ")
	r = n.drain(node, args{"wait_for_replacements": true}, preflight).changed(true)
	contains(t, "the result", r.raw, `"blockers":[]`)
	equal(t, "the pods here, and those that are ready",
		fmt.Sprint(n.podsOn(node), n.readyPods("web"), n.readyPods("db")), "3 1")
}
