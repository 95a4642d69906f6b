//go:build integration

package integration

import (
	"fmt"
	"net/http"
	"testing"
)

// startJob returns when the Job's only pod runs. If that is interrupted, the Job fails.
func (n namespace) startJob(node, name string, seconds int) {
	n.t.Helper()
	n.apply(fmt.Sprintf(`{apiVersion: batch/v1, kind: Job, metadata: {name: %[1]s}, spec: {backoffLimit: 0,
		template: {metadata: {labels: {app: %[1]s, test: %[2]s}}, spec: {restartPolicy: Never,
		terminationGracePeriodSeconds: 1, %[3]s tolerations: [{key: %[4]s, operator: Exists}], %[5]s}}}}`,
		name, n.name, onlyOn(n.t, node), spareKey, idleContainer(fmt.Sprintf(`command: [sleep, "%d"]`, seconds))))
	n.awaitReadyPods("app="+name, 1)
}

func TestAJobFinishesUnderWaitForJobs(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "web", container: exitsOnTerm})
	n.startJob(node, "backup", 15)
	task := n.startDrain(node, args{"wait_for_jobs": 60})
	eventually(t, "the other pod has gone meanwhile", func() bool { return n.podsOn(node) == "backup" })
	r := task.wait().changed(true)
	equal(t, "the lists and warnings", r.podLists()+r.warnings(), "evicted: backup web")
	n.await("job/backup", "condition=Complete")
	equal(t, "the Job's pods that succeeded and failed", n.get("job/backup", "{.status.succeeded},{.status.failed}"),
		"1,")
	equal(t, "the pods", n.podsOn(node), "")
}

func TestPodsThatAreExcludedOrDoNotFinish(t *testing.T) {
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "kept", spec: "volumes: [{name: cache, emptyDir: {}}],"}, app{name: "busy"})
	n.kubectl("annotate", "pods", "--selector", "app=busy", "karpenter.sh/do-not-disrupt=true")

	r := n.drain(node, nil, args{"exclude_namespaces": n.name}).changed(true)
	equal(t, "the lists, and the pods", r.podLists()+", "+n.podsOn(node), "ignored: busy kept, busy kept")

	r = n.drain(node, args{"wait_for_jobs": 2},
		args{"exclude_selectors": []string{"app=none", "app=kept"}}).changed(true)
	equal(t, "the lists, and the pods", r.podLists()+", "+n.podsOn(node), "evicted: busy; ignored: kept, kept")
	contains(t, "the warnings", r.warnings(), "had not finished within wait_for_jobs", "do-not-disrupt=true")
}

func TestDeleteAfter(t *testing.T) {
	needsThrowaway(t) // its API server can reach this process
	n, node := newNamespaceAndNode(t)
	n.deployOn(node, app{name: "solo"}, app{name: "guarded"}, app{name: "free"})
	n.createBudget("solo", "solo", "minAvailable: 1")
	n.refuseEvictions(map[string]int{"guarded": http.StatusForbidden})
	options := args{"delete_after": 2}

	n.drain(node, options, withToken(n.createAccount("drainer", upstreamRules))).
		failedWith("delete_options.delete_after needs delete on pods in namespace " + n.name)
	equal(t, "cordoned, and the pods", fmt.Sprint(cordoned(t, node), " ", n.podsOn(node)), "false free guarded solo")

	r := n.drain(node, options, args{"preflight": true}).changed(true)
	equal(t, "the lists, and the pods", r.podLists()+n.podsOn(node), "evicted: free guarded solo")
	const deleted = "delete_after deleted it, as its eviction was still refused: "
	contains(t, "the reason of solo", r.Evicted.reason("solo"), deleted, "The disruption budget solo needs")
	contains(t, "the reason of guarded", r.Evicted.reason("guarded"), deleted, "a backup is running")
	equal(t, "the reason of free", r.Evicted.reason("free"), "")
	contains(t, "the warnings", r.warnings(), "delete_after deleted pods", n.name+"/solo-", n.name+"/guarded-")
}
