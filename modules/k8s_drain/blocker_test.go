package main

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/forecast"
	"ferry.kube/modules/internal/message"
)

var noBudgets = []policyv1.PodDisruptionBudget{}

func withPreflight(task *testTask) { task.Preflight = true }

func (task *testTask) causes() (causes []string) {
	for _, blocker := range task.pods("blockers") {
		causes = append(causes, fmt.Sprint(blocker.Name, ":", blocker.Cause))
	}
	return causes
}

func TestPreflightFailsWhereCheckModeWarns(t *testing.T) {
	const job = "Pod ns/job would be interrupted, as its Job backup is running. "
	newCluster := func() *fake.Cluster {
		cluster := fake.NewCluster(fake.Pod("job", ofBackup), fake.Pod("guarded"), fake.Pod("free"))
		cluster.DisruptionBudgets = noBudgets
		cluster.RefuseAlways("guarded", errWebhook)
		return cluster
	}
	cluster := newCluster()
	task := runDrain(t, cluster, inCheckMode)
	expect(t, "check mode", "[{ns job n job its Job backup is running. "+jobRemedy+"}] 0 <nil>",
		task.pods("blockers"), cluster.Calls.DryRunEvictions, task.err)

	for _, mode := range []func(*testTask){withDefaults, inCheckMode} {
		cluster = newCluster()
		task = runDrain(t, cluster, withPreflight, mode)
		expect(t, "the message",
			"preflight found 2 blocker(s), so nothing was changed. Pod ns/guarded cannot be evicted "+
				`now, as a dry run of its eviction was refused: admission webhook "guard" denied the request. `+job+
				"Do what the admission rule asks, or have its owner exempt the pod. "+jobRemedy+".", task.err)
		expect(t, "the result", "[guarded:refused job:job] false [][][free guarded job][]",
			task.causes(), task.result["changed"], task.lists())
		expect(t, "the cluster", "0 []", cluster.NodeVersion, cluster.Calls.Evictions)
	}
}

func TestPreflightPassesABudgetThatWillOpen(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
	cluster.DisruptionBudgets = []policyv1.PodDisruptionBudget{fake.Budget(2, 2, 3)}
	cluster.RefuseWith(fake.ErrUnavailable, fake.ErrBudget, fake.ErrBudget)
	task := runDrain(t, cluster, withPreflight)
	expect(t, "the drain", "[] [web-a][][][] <nil>", task.pods("blockers"), task.lists(), task.err)
}

func TestCheckModeThatFailsOnAFilterStillForecasts(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("cache", fake.EmptyDir), fake.Pod("job", ofBackup))
	task := runDrain(t, cluster, inCheckMode)
	expect(t, "the task", "[cache:local_storage job:job] Pod deletion errors: cannot delete Pods with local storage: "+
		"ns/cache. To get past such pods, turn on delete_options.delete_emptydir_data.", task.causes(), task.err)
}

func TestADeleteAfterThatCannotComeIsNoWayPastABudget(t *testing.T) {
	for timeout, want := range map[int]string{0: "[]", 21: "[]", 20: "[a:budget]"} {
		cluster := fake.NewCluster(fake.Pod("a", fake.Ready))
		cluster.DisruptionBudgets = []policyv1.PodDisruptionBudget{fake.Budget(1, 1, 1)}
		expect(t, fmt.Sprint("timeout ", timeout), want,
			runDrain(t, cluster, inCheckMode, withDeleteAfter, withTimeout(timeout)).causes())
	}
}

func TestWhatRBACHidesFromTheForecast(t *testing.T) {
	denied := fake.Status(403, `User "u" cannot list resource "x"`)
	for call, c := range map[fake.Call]struct{ lead, permission string }{
		fake.ListNodes: {
			"The nodes could not be listed, so the forecast cannot tell whether the pods find room", "nodes",
		},
		fake.ListAllPods: {
			"The pods of the other nodes could not be listed, so the forecast does not count them", "pods",
		},
		fake.ListVolumes: {
			"PersistentVolumes could not be listed, so the forecast ignores their node affinity", "persistentvolumes",
		},
	} {
		want := fmt.Sprintf("%s: %v. Grant the user list on %s.", c.lead, denied, c.permission)
		run := func(pod *corev1.Pod, mode func(*testTask)) *testTask {
			cluster := fake.NewCluster(pod)
			cluster.DisruptionBudgets = noBudgets
			cluster.FailWith(call, denied)
			return runDrain(t, cluster, mode)
		}
		db := fake.Pod("db", ofWeb, fake.WithClaim)
		task := run(db, inCheckMode)
		expect(t, "check mode", "["+want+"] [db][][][] <nil>", task.warnings, task.lists(), task.err)
		task = run(db, withPreflight)
		expect(t, "preflight", "false preflight could not complete the forecast, so nothing was changed. "+want,
			task.result["changed"], task.err)
		task = run(fake.Pod("bare"), func(task *testTask) {
			task.Preflight, task.DeleteOptions.DisableEviction = true, true
		})
		expect(t, "a pod that needs neither a node nor a budget", "<nil>", task.err)
	}
}

func TestWhyAPodFindsNoNode(t *testing.T) {
	const noNode, autoscaler = "no node that stays can take its replacement: ", noAutoscaler
	obstacle := func(nodes int, kind forecast.ObstacleKind, name string) forecast.ObstacleCount {
		return forecast.ObstacleCount{Obstacle: forecast.Obstacle{Kind: kind, Name: name}, Nodes: nodes}
	}
	cpu := func(requested, free string) forecast.NoNode {
		return forecast.NoNode{Shortage: &forecast.Shortage{
			Pods: 3, Unplaced: 1, Resource: corev1.ResourceCPU,
			Requested: new(resource.MustParse(requested)), Free: new(resource.MustParse(free)),
		}}
	}
	const shortage = "the nodes that stay cannot take at least 1 of 3 moved pods: "
	for _, c := range []struct {
		why  forecast.NoNode
		want string
	}{
		{forecast.NoNode{}, "the cluster has no other node for its replacement. Add a node" + autoscaler},
		{
			forecast.NoNode{Pinned: true}, "its nodeName would bring its replacement back to the same node. " +
				"Remove nodeName from its pod template, or leave it with exclude_selectors",
		},
		{
			forecast.NoNode{Obstacles: []forecast.ObstacleCount{
				obstacle(5, forecast.ObstacleSelector, ""), obstacle(2, forecast.ObstacleResource, "memory"),
				obstacle(1, forecast.ObstacleTaint, "gpu"),
			}},
			noNode + "5 node(s) do not match its node selector or affinity, 2 node(s) have too little memory free, " +
				"1 node(s) have the taint gpu. Add a node that fits, or lower its requests" + autoscaler,
		},
		{
			cpu("9", "8"), shortage + "together they request 9 of cpu, and the nodes that fit have 8 free. " +
				"Add a node, or drain fewer nodes" + autoscaler,
		},
		{
			cpu("7500m", "8"), shortage + "together they request 7500m of cpu, and the nodes that fit have 8 free, " +
				"but in parts that are too small. Add a node, or drain fewer nodes" + autoscaler,
		},
		{
			forecast.NoNode{Shortage: &forecast.Shortage{Pods: 3, Unplaced: 1, TopologyKey: "zone"}},
			shortage + "by their anti-affinity, each needs a zone of its own. " +
				"Add a node that fits, or relax the anti-affinity" + autoscaler,
		},
	} {
		explained := explainNoNode(&c.why)
		expect(t, "the reason", c.want, message.Sentences(explained.reason, explained.remedy))
	}
}
