package main

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/fake"
)

func TestAMirrorPodIsIgnored(t *testing.T) {
	task := runDrain(t, fake.NewCluster(fake.Pod("b"), fake.Pod("a"), fake.Pod("static", fake.Mirror)))
	expect(t, "the drain", "[a b][static][][] node n marked unschedulable. 2 Pod(s) deleted from node.",
		task.lists(), task.result["result"])
	expect(t, "the warnings", "[cannot delete mirror Pods using API server: ns/static.]", task.warnings)
}

func TestTheTasksOwnPodIsIgnored(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("runner", fake.EmptyDir))
	task := runDrain(t, cluster)
	expect(t, "the drain", "[a][runner][][] <nil> [a-1]", task.lists(), task.err, cluster.Calls.Evictions)
	expect(t, "the warnings", "[Pod ns/runner was left on node n, because this task runs in it. "+
		"To empty the node, run the task from another one.]", task.warnings)
}

func TestAPodWithoutAControllerGetsAWarning(t *testing.T) {
	task := runDrain(t, fake.NewCluster(
		fake.Pod("kept", fake.OwnedBy("ConfigMap")),
		fake.Pod("done", fake.OwnedBy("ConfigMap"), fake.Finished),
		fake.Pod("db", fake.ControlledBy("StatefulSet", "db")),
	))
	expect(t, "the drain", "[db done kept][][][] <nil>", task.lists(), task.err)
	expect(t, "the reason", "none of its owners is a controller, so it may not come back",
		task.pods("evicted")[2].Reason)
	expect(t, "the warnings", "[The drain of node n evicts pods that may never come back, "+
		"as none of their owners is a controller: ns/kept.]", task.warnings)
}

func TestAPodThatComesBackGetsAWarning(t *testing.T) {
	task := runDrain(t, fake.NewCluster(fake.Pod("db-0", fake.ControlledBy("StatefulSet", "db"), fake.ToleratesCordon)))
	expect(t, "the pods", "[{ns db-0 it took the place of an evicted pod}]", task.pods("returned"))
	expect(t, "the warnings", "[Pods came back to node n in place of evicted ones, and were left there: ns/db-0. "+
		"Look for a nodeName, or a toleration of the cordon.]", task.warnings)
}

func TestASkippedPodGetsAWarning(t *testing.T) {
	stale := fake.Pod("stale", fake.TerminatingUntil(fake.Epoch.Add(-time.Minute)))
	task := runDrain(t, fake.NewCluster(stale), withSkipAfter(3))
	expect(t, "the reason", "skip_wait_for_delete_timeout gave up on it: "+
		"its grace period is over, but the kubelet has not confirmed its end", task.pods("remaining")[0].Reason)
	expect(t, "the warnings",
		"[skip_wait_for_delete_timeout gave up on pods that may still be running on node n: ns/stale.]", task.warnings)
}

func TestASurgeThatIsNotSafeGetsAWarning(t *testing.T) {
	const note = "surge does not restart Deployment ns/web, as it is paused"
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
	cluster.Deployment = fake.Deployment()
	cluster.Deployment.Spec.Paused = true
	task := runDrain(t, cluster, withSurge)
	expect(t, "the reason", note, task.pods("evicted")[0].Reason)
	expect(t, "the warnings", "[Pod ns/web-a is left to a plain eviction: "+note+".]", task.warnings)
}

func TestCheckModeWarnsOfABudget(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a", fake.Ready), fake.Pod("b", fake.Ready))
	cluster.DisruptionBudgets = []policyv1.PodDisruptionBudget{fake.Budget(2, 2, 2)}
	task := runDrain(t, cluster, inCheckMode)
	expect(t, "the result", "node n marked unschedulable. Would have deleted 2 Pod(s) from node if not in check mode.",
		task.result["result"])
	expect(t, "the cluster", "false []", cluster.Cordoned, cluster.Calls.Evictions)
	expect(t, "the warnings", "[Pod ns/a cannot be evicted now, as the disruption budget ns/b allows no disruption: "+
		"2 of its 2 pods are healthy, and it needs 2. Likewise ns/b. "+
		"Relax the budget, which can spare no pod even when all are healthy.]", task.warnings)
}

func TestCheckModeWarnsOfWhatItMayNotDo(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready), fake.Pod("other"))
	cluster.Deployment = fake.Deployment()
	cluster.Denied = []string{"patch"}
	task := runDrain(t, cluster, inCheckMode, withSurge)
	expect(t, "the warnings", "[Disruption budgets could not be read, and may hold the drain up: no budgets "+
		"With this user's RBAC permissions the drain would fail: "+
		"delete_options.surge needs patch on deployments.apps in namespace ns.]", task.warnings)
}

func TestCheckModeWarnsOfANodeThatIsNotReady(t *testing.T) {
	warning := &drain.NotReadyWarning{Node: "n", Problem: errors.New("it has no Ready condition")}
	expect(t, "the warnings", "[Node n is not Ready now, so the task would wait: it has no Ready condition.]",
		describeWarning(warning))
}

func TestASelectorThatMatchesNothingOnABusyNode(t *testing.T) {
	const warning = "[pod_selectors (app=wbe) match no pod on node n, which has 2 pod(s) to evict without them. " +
		"If that is not meant, compare the selectors with the pods' labels.]"
	agent := fake.Pod("agent", fake.OwnedBy("DaemonSet"))
	matching := fake.Pod("m", func(pod *corev1.Pod) { pod.Labels = map[string]string{"app": "wbe"} })
	for _, c := range []struct {
		name string
		pods []*corev1.Pod
		want string
	}{
		{"a busy node", []*corev1.Pod{fake.Pod("a"), fake.Pod("b", fake.EmptyDir), agent}, warning},
		{"only a DaemonSet's pod", []*corev1.Pod{agent}, "[]"},
		{"a match", []*corev1.Pod{fake.Pod("a"), matching}, "[]"},
	} {
		withTypo := func(task *testTask) { task.PodSelectors = []string{"app=wbe"} }
		task := runDrain(t, fake.NewCluster(c.pods...), withTypo)
		expect(t, c.name, c.want+" <nil>", task.warnings, task.err)
	}
}
