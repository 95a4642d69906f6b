package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"ferry.kube/internal/drain/fake"
)

func asUpgrade(task *testTask) { task.CordonOwner = new("upgrade") }

func withMaxUnavailable(value string) func(*testTask) {
	return func(task *testTask) { task.MaxUnavailable = &value }
}

func TestAnOwnerLiftsOnlyItsOwnCordon(t *testing.T) {
	const stays = "true false node n stays unschedulable, as "
	for _, c := range []struct{ manager, owner, want string }{
		{fake.OwnedCordonManager, "upgrade", "false true node n marked schedulable."},
		{fake.OwnedCordonManager, "repair", stays + `its cordon belongs to the cordon_owner "repair".`},
		{"kubectl", "", stays + "its cordon was set by kubectl, without a cordon_owner."},
		{"kubectl", "upgrade", stays + "its cordon was set by kubectl, without a cordon_owner."},
	} {
		cluster := fake.NewCluster()
		cluster.Cordoned, cluster.CordonManager, cluster.Owner = true, c.manager, c.owner
		task := runDrain(t, cluster, inState(stateUncordon), asUpgrade)
		expect(t, c.manager+" "+c.owner, c.want, cluster.Cordoned, task.result["changed"], task.result["result"])
		expect(t, "was_cordoned, and warned", fmt.Sprint(true, cluster.Cordoned),
			task.result["was_cordoned"], len(task.warnings) == 1)
	}
}

// cordonBefore has kubectl cordon the node just before the first call of a kind.
func cordonBefore(cluster *fake.Cluster, call fake.Call) {
	var once sync.Once
	cluster.Fail = func(made fake.Call) error {
		if made == call {
			once.Do(func() {
				cluster.Cordoned, cluster.CordonManager = true, "kubectl"
				cluster.NodeVersion++
			})
		}
		return nil
	}
}

func TestACordonThatComesBetweenReadAndPatchStaysAnothers(t *testing.T) {
	cluster := fake.NewCluster()
	cordonBefore(cluster, fake.PatchNode)
	task := runDrain(t, cluster, inState(stateCordon), asUpgrade)
	expect(t, "the cordon", "kubectl false true", cluster.CordonManager, task.result["changed"],
		task.result["was_cordoned"])

	cluster.CordonManager, cluster.Owner = fake.OwnedCordonManager, "upgrade"
	cordonBefore(cluster, fake.PatchNode)
	task = runDrain(t, cluster, inState(stateUncordon), asUpgrade)
	expect(t, "the uncordon", "true false <nil>", cluster.Cordoned, task.result["changed"], task.err)
}

func TestACordonWhoseAnswerWasLostIsTheTasksOwn(t *testing.T) {
	for _, edit := range []func(*testTask){withDefaults, withMaxUnavailable("1")} {
		cluster := fake.NewCluster()
		cluster.FailWith(fake.PatchNode, fake.ErrCut)
		task := runDrain(t, cluster, inState(stateCordon), edit)
		expect(t, "the cordon", "true true false <nil>",
			cluster.Cordoned, task.result["changed"], task.result["was_cordoned"], task.err)
	}
}

func TestAFailedDrainUndoesOnlyACordonThatIsStillItsOwn(t *testing.T) {
	for _, isTakenOver := range []bool{false, true} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.RefuseAlways("a", fake.ErrBudget)
		if isTakenOver {
			cluster.OnStart = func() { cluster.After(time.Second, func() { cluster.CordonManager = "kubectl" }) }
		}
		task := runDrain(t, cluster, asUpgrade, withUncordonOnFailure, withTimeout(5))
		expect(t, "cordoned, and changed", fmt.Sprint(isTakenOver, false), cluster.Cordoned, task.result["changed"])
	}
}

func TestAnothersCordonIsNotWaitedFor(t *testing.T) {
	cluster := fake.NewCluster()
	cluster.Cordoned, cluster.CordonManager, cluster.IsBroken = true, "kubectl", true
	task := runDrain(t, cluster, inState(stateUncordon), asUpgrade, func(task *testTask) { task.WaitReady = true })
	expect(t, "the uncordon", "0s true <nil>", task.took, cluster.Cordoned, task.err)
}

func TestMaxUnavailableWaitsAndThenNamesTheNodes(t *testing.T) {
	const excess = "max_unavailable allows 2 unavailable node(s), which leaves no room for n1 beside " +
		"n2 (cordoned), n3 (not Ready)"
	newFullPool := func() *fake.Pool {
		pool := newPool()
		pool.Members[1].Cordoned, pool.Members[2].IsBroken = true, true
		return pool
	}
	edits := []func(*testTask){withNames("n1"), withMaxUnavailable("50%"), withTimeout(60)}

	for _, taskState := range []string{stateDrain, stateCordon} {
		pool := newFullPool()
		task := runDrain(t, pool, append(edits, inState(taskState))...)
		expect(t, "the message", "No node was cordoned within delete_options.wait_timeout: "+excess+". Return those "+
			"nodes to service, or raise max_unavailable or delete_options.wait_timeout.", task.err)
		expect(t, "the task", "1m0s false 0", task.took, task.result["changed"], pool.NodeVersion)
		expect(t, "the progress", "waiting to cordon: "+excess, task.progressAt(time.Second).Detail)
	}

	task := runDrain(t, newFullPool(), append(edits, inCheckMode, inState(stateCordon))...)
	expect(t, "check mode", "0s true [The task would wait before it cordons: "+excess+".]",
		task.took, task.result["changed"], task.warnings)

	pool := newFullPool()
	broken := pool.Members[2]
	broken.OnStart = func() { broken.After(20*time.Second, func() { broken.IsBroken = false }) }
	task = runDrain(t, pool, edits...)
	expect(t, "once a node is back", "[a][][][] <nil> true", task.lists(), task.err, task.took > 27*time.Second)
}

// newPoolThatIsFullFor has no room under a max_unavailable of 1, until n2 is uncordoned.
func newPoolThatIsFullFor(wait time.Duration) *fake.Pool {
	pool := newPool()
	second := pool.Members[1]
	second.Cordoned = true
	second.OnStart = func() { second.After(wait, func() { second.Cordoned = false }) }
	return pool
}

func TestTheWaitForMaxUnavailableLeavesTheDrainItsTime(t *testing.T) {
	task := runDrain(t, newPoolThatIsFullFor(5*time.Second), withNames("n1"), withMaxUnavailable("1"), withTimeout(10))
	expect(t, "the drain", "[a][][][] <nil> true", task.lists(), task.err, task.took > 10*time.Second)
}

func TestPreflightIsRepeatedAfterTheWaitForMaxUnavailable(t *testing.T) {
	for _, isCordonedByOther := range []bool{false, true} {
		pool := newPoolThatIsFullFor(time.Minute)
		pool.DisruptionBudgets = []policyv1.PodDisruptionBudget{}
		job := fake.Pod("backup", fake.ControlledBy("Job", "backup"))
		job.Spec.NodeName = "n1"
		pool.OnStart = func() {
			pool.AddAfter(time.Second, job)
			pool.After(2*time.Second, func() { pool.Cordoned = isCordonedByOther })
		}
		task := runDrain(t, pool, withNames("n1"), withMaxUnavailable("1"), withPreflight)
		blockers := task.pods("blockers")
		if len(blockers) != 1 || blockers[0].Cause != "job" || task.err == nil {
			t.Errorf("the blockers are %v, and the error is %v", blockers, task.err)
		}
		expect(t, "the writes", "0 []", pool.NodeVersion, pool.Calls.Evictions)
	}
}

func TestMoreNodesThanMaxUnavailableFailAtOnce(t *testing.T) {
	for _, mode := range []func(*testTask){withDefaults, inCheckMode} {
		pool := newPool()
		task := runDrain(t, pool, onPool, withMaxUnavailable("2"), mode)
		expect(t, "the task", "0s 0 No node was cordoned: max_unavailable allows 2 unavailable node(s), and the task "+
			"would cordon n1, n2, n3 together. Raise max_unavailable, or give each node a task of its own.",
			task.took, pool.NodeVersion, task.err)
	}
}

func TestAMisspeltLabelGetsAWarning(t *testing.T) {
	task := runDrain(t, fake.NewCluster(), withMaxUnavailable("1"),
		func(task *testTask) { task.MaxUnavailablePer = "znoe" })
	expect(t, "the warnings", "[The label znoe of max_unavailable_per is missing on node n. "+
		"All nodes without it count as one group.]", task.warnings)
}

func TestATaskLeavesNoReservation(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*fake.Pool)
		want   string
	}{
		"a killed task has left one": {func(p *fake.Pool) { p.Members[2].Reservation = "A" }, "[n1 n2] <nil>"},
		"a cordon is refused": {
			func(p *fake.Pool) { p.Members[1].FailWith(fake.PatchNode, fake.ErrForbidden) },
			"[] Failed to patch node due to: denied",
		},
		"the answer to one is lost": {func(p *fake.Pool) { p.FailWith(fake.Reserve, fake.ErrCut) }, "[n1 n2] <nil>"},
	} {
		pool := newPool()
		c.change(pool)
		task := runDrain(t, pool, withNames("n1", "n2"), inState(stateCordon), withMaxUnavailable("2"))
		isReserved := slices.ContainsFunc(pool.Members, func(m *fake.Cluster) bool { return m.Reservation != "" })
		expect(t, name, "false "+c.want, isReserved, cordons(pool), task.err)
	}
}

func TestRacingTasksTakeTurns(t *testing.T) {
	pool := newPool()
	pool.Run(t, func(ctx context.Context) {
		var forks sync.WaitGroup
		for _, member := range pool.Members {
			forks.Go(func() {
				task := newTask(withNames(member.Name), withMaxUnavailable("1"))
				task.run(ctx, pool)
				nodes, _ := pool.Nodes(ctx)
				for _, node := range nodes {
					expect(t, node.Name+" after the drain of "+member.Name,
						fmt.Sprint(node.Name == member.Name, " <nil>"),
						node.Spec.Unschedulable, task.err)
				}
				newTask(withNames(member.Name), inState(stateUncordon)).run(ctx, pool)
			})
		}
		forks.Wait()
	})
}
