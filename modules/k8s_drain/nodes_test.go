package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain/fake"
)

// newPool has the nodes n1, n2 and n3 with the pods a, b and c, and one node that stays.
func newPool() *fake.Pool {
	return fake.NewPool(fake.NewCluster(fake.Pod("a")), fake.NewCluster(fake.Pod("b")), fake.NewCluster(fake.Pod("c")))
}

func withNames(names ...string) func(*testTask) {
	return func(task *testTask) { task.Name = &ansible.List{Items: names} }
}

func withNodeSelector(selector string) func(*testTask) {
	return func(task *testTask) { task.Name, task.NodeSelectors = nil, []string{selector} }
}

func inState(name string) func(*testTask) { return func(task *testTask) { task.State = name } }

var onPool = withNames("n1", "n2", "n3")

func cordons(pool *fake.Pool) (names []string) {
	for _, member := range pool.Members {
		if member.Cordoned {
			names = append(names, member.Name)
		}
	}
	return names
}

// nodes gives each node's name, and those of its values that are true.
func (task *testTask) nodes() string {
	var texts []string
	for _, node := range task.result["nodes"].([]ansible.Result) {
		words := []string{fmt.Sprint(node["name"])}
		for _, key := range []string{"was_cordoned", "changed", "drained", "failed"} {
			if node[key] == true {
				words = append(words, key)
			}
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return strings.Join(texts, "; ")
}

func TestAllNodesAreCordonedBeforeTheFirstEviction(t *testing.T) {
	for parallel, took := range map[int]string{1: "21.03s", 2: "14.02s", 3: "7.01s", 100: "7.01s"} {
		pool := newPool()
		pool.Members[1].Cordoned = true
		pool.RefuseEviction = func(*corev1.Pod) error {
			expect(t, "the cordons at the first eviction", "[n1 n2 n3]", cordons(pool))
			return nil
		}
		// Each node takes 7 s, and has 10.
		task := runDrain(t, pool, onPool, withTimeout(10), func(task *testTask) { task.Parallel = parallel })
		expect(t, fmt.Sprint("parallel ", parallel), took+" <nil>", task.took, task.err)
		expect(t, "the nodes", "n1 changed drained; n2 was_cordoned changed drained; n3 changed drained", task.nodes())
		expect(t, "evicted", "[{ns a n1} {ns b n2} {ns c n3}]", task.pods("evicted"))
		expect(t, "the result", "2 of 3 nodes marked unschedulable, 1 already marked. 3 Pod(s) deleted from the nodes.",
			task.result["result"])
	}
}

func TestTheShapeOfTheResultFollowsTheTask(t *testing.T) {
	const sentence = "node n marked unschedulable. 1 Pod(s) deleted from node."
	for name, c := range map[string]struct {
		edit func(*testTask)
		want string
	}{
		"a name":        {withDefaults, "false [{ns a}]"},
		"a list of one": {withNames("n", "n"), "true [{ns a n}]"},
		"a selector":    {withNodeSelector(corev1.LabelHostname + "=n"), "true [{ns a n}]"},
	} {
		task := runDrain(t, fake.NewCluster(fake.Pod("a")), c.edit)
		expect(t, name, c.want+" false "+sentence,
			task.result["nodes"] != nil, task.pods("evicted"), task.result["was_cordoned"], task.result["result"])
	}
}

func TestNoFurtherNodeIsBegunAfterAFailure(t *testing.T) {
	const failure = "1 of 3 nodes failed. On n2: Failed to delete pod ns/b due to: denied. Drained: n1. Not begun: n3. "
	const remedy = "Check the user's RBAC permissions, and any proxy in front of the API server."
	for _, c := range []struct {
		edit               func(*testTask)
		nodes, cordons, is string
	}{
		{
			withDefaults, "n1 changed drained; n2 changed failed; n3 changed", "[n1 n2 n3]",
			"Still cordoned by this task: n1, n2, n3. ",
		},
		{
			withUncordonOnFailure, "n1 changed drained; n2 failed; n3", "[n1]",
			"Still cordoned by this task: n1. Uncordoned again: n2, n3. ",
		},
	} {
		pool := newPool()
		pool.Members[1].RefuseAlways("b", fake.ErrForbidden)
		task := runDrain(t, pool, onPool, c.edit)
		expect(t, "the message", failure+c.is+remedy, task.err)
		expect(t, "the nodes", c.nodes, task.nodes())
		expect(t, "the cluster", c.cordons+" []", cordons(pool), pool.Members[2].Calls.Evictions)
		expect(t, "remaining", "[{ns b n2 denied} {ns c n3 the drain could not begin}]", task.pods("remaining"))
	}
}

func TestAStoppedTaskBeginsNoFurtherNode(t *testing.T) {
	pool := newPool()
	task := runDrain(t, pool, onPool, withUncordonOnFailure, func(task *testTask) { task.stopAfter = 8 * time.Second })
	expect(t, "the task", "n1 changed drained; n2 changed failed; n3 [n1]", task.nodes(), cordons(pool))
}

func TestSeveralNodesAreCheckedBeforeAnyIsChanged(t *testing.T) {
	const noneLeft = "The cordons of n1, n2, n3 would leave no schedulable node, so nothing was changed. "
	const others = "Each other node is cordoned, is not Ready, or has a taint that the selected nodes lack. "
	const remedy = "Select fewer nodes, or set allow_all_nodes."
	for _, c := range []struct {
		name   string
		change func(*fake.Pool)
		edit   func(*testTask)
		want   string
	}{
		{"a typo", func(*fake.Pool) {}, withNames("n1", "n4"), "1 of 2 nodes failed. On n4: Node n4 not found."},
		{
			"a selector without a match", func(*fake.Pool) {}, withNodeSelector("pool=odl"),
			"node_selectors (pool=odl) match none of the cluster's 4 nodes. " +
				"Compare them with the output of kubectl get nodes --show-labels.",
		},
		{
			"a pod that may not go", func(p *fake.Pool) { fake.EmptyDir(&p.Members[2].Pods[0]) }, onPool,
			"1 of 3 nodes failed. On n3: Pod deletion errors: cannot delete Pods with local storage: ns/c. " +
				"To get past such pods, turn on delete_options.delete_emptydir_data.",
		},
		{"all nodes", func(p *fake.Pool) { p.OtherNodes = nil }, withNodeSelector("!pool"), noneLeft + remedy},
		{"a cordoned node", func(p *fake.Pool) { p.OtherNodes[0].Spec.Unschedulable = true }, onPool,
			noneLeft + others + remedy},
		{"a broken node", func(p *fake.Pool) { p.OtherNodes[0].Status.Conditions = nil }, onPool,
			noneLeft + others + remedy},
		{
			"a control plane", func(p *fake.Pool) {
				p.OtherNodes[0].Spec.Taints = []corev1.Taint{{Key: "control-plane", Effect: "NoSchedule"}}
			}, onPool, noneLeft + others + remedy,
		},
		{
			"no permission", func(p *fake.Pool) { p.FailWith(fake.ListNodes, fake.ErrForbidden) }, onPool,
			"a task with several names, and without allow_all_nodes, could not list the nodes: denied",
		},
	} {
		for _, mode := range []func(*testTask){withDefaults, inCheckMode} {
			pool := newPool()
			c.change(pool)
			task := runDrain(t, pool, c.edit, mode)
			expect(t, c.name, c.want, task.err)
			expect(t, c.name, "false 0 []", task.result["changed"], pool.NodeVersion, pool.Calls.Evictions)
		}
	}
}

func TestAllowAllNodesNeedsNoList(t *testing.T) {
	pool := newPool()
	pool.OtherNodes = nil
	pool.FailWith(fake.ListNodes, fake.ErrForbidden)
	task := runDrain(t, pool, onPool, func(task *testTask) { task.AllowAllNodes = true })
	expect(t, "the drain", "[a b c][][][] <nil>", task.lists(), task.err)
}

func TestACordonThatFailsUndoesTheOthers(t *testing.T) {
	pool := newPool()
	pool.Members[2].FailWith(fake.PatchNode, fake.ErrForbidden)
	task := runDrain(t, pool, onPool)
	expect(t, "the message", "1 of 3 nodes failed. On n3: Failed to patch node due to: denied.", task.err)
	expect(t, "the task", "false [] [][][a b c][]", task.result["changed"], cordons(pool), task.lists())
}

func TestANodeThatIsUncordonedBeforeItsTurnIsNotDrained(t *testing.T) {
	pool := newPool()
	second := pool.Members[1]
	second.OnStart = func() { second.After(time.Second, func() { second.Cordoned = false }) }
	task := runDrain(t, pool, onPool)
	expect(t, "the task", "n1 changed drained; n2 failed; n3 changed []", task.nodes(), second.Calls.Evictions)
}

func TestADrainedNodeIsReadAgainAtTheEnd(t *testing.T) {
	onFirst := func(pod *corev1.Pod) { pod.Spec.NodeName = "n1" }
	const drained = "n1 changed drained; n2 changed drained; n3 changed drained"
	const failed = "n1 changed failed; n2 changed drained; n3 changed drained"
	for _, c := range []struct {
		name   string
		change func(first *fake.Cluster)
		want   string
	}{
		{
			"its cordon is lifted", func(n1 *fake.Cluster) { n1.After(10*time.Second, func() { n1.Cordoned = false }) },
			failed + " [a b c][][][] true",
		},
		{
			"a pod comes", func(n1 *fake.Cluster) { n1.AddAfter(10*time.Second, fake.Pod("late", onFirst)) },
			drained + " [a b c late][][][] false",
		},
		{
			"a pod comes that may not go",
			func(n1 *fake.Cluster) { n1.AddAfter(10*time.Second, fake.Pod("late", onFirst, fake.EmptyDir)) },
			failed + " [a b c][][late][] true",
		},
		{
			"it cannot be read", func(n1 *fake.Cluster) {
				n1.After(10*time.Second, func() { n1.FailWith(fake.ListPods, fake.ErrForbidden) })
			},
			failed + " [a b c][][][] true",
		},
	} {
		pool := newPool()
		pool.OnStart = func() { c.change(pool.Members[0]) }
		task := runDrain(t, pool, onPool)
		expect(t, c.name, c.want, task.nodes(), task.lists(), task.err != nil)
	}
}

func TestAPodThatComesToAnotherOfTheNodesHasReturned(t *testing.T) {
	for target, node := range []string{"n1", "n3"} {
		pool := fake.NewPool(fake.NewCluster(fake.Pod("a")), fake.NewCluster(fake.Pod("web-a", ofWeb)),
			fake.NewCluster(fake.Pod("web-b", ofWeb)))
		successor := fake.Pod("web-c", ofWeb, fake.ToleratesCordon)
		successor.Spec.NodeName = node
		member := pool.Members[2*target]
		member.OnStart = func() { member.AddAfter(10*time.Second, successor) }
		task := runDrain(t, pool, onPool)
		expect(t, "the drain", "[a web-a web-b][][][web-c] <nil>", task.lists(), task.err)
		expect(t, "the warnings", "[Pods came back to node "+node+" in place of evicted ones, and were left there: "+
			"ns/web-c. Look for a nodeName, or a toleration of the cordon.]", task.warnings)
	}
}

func TestOnlyOnePodTakesThePlaceOfAnEvictedOne(t *testing.T) {
	ofSet := fake.ControlledBy("StatefulSet", "db")
	pool := fake.NewPool(fake.NewCluster(fake.Pod("web-a", ofWeb), fake.Pod("db-0", ofSet)), fake.NewCluster())
	second := pool.Members[1]
	second.OnStart = func() {
		for i, pod := range []*corev1.Pod{fake.Pod("db-1", ofSet), fake.Pod("web-b", ofWeb), fake.Pod("web-c", ofWeb)} {
			fake.ToleratesCordon(pod)
			pod.Spec.NodeName = second.Name
			second.AddAfter(time.Duration(i+1)*time.Second, pod)
		}
	}
	task := runDrain(t, pool, withNames("n1", "n2"))
	expect(t, "the evictions on n2", "[db-1-1 web-c-1] <nil>", slices.Sorted(slices.Values(second.Calls.Evictions)),
		task.err)
}

func TestALaterNodeWaitsForAllReplacements(t *testing.T) {
	web := func(name string) *corev1.Pod { return fake.Pod(name, ofWeb, fake.Ready) }
	pool := fake.NewPool(fake.NewCluster(web("web-a")), fake.NewCluster(), fake.NewCluster(web("web-b")))
	// n3 is begun when web-a is gone and its replacement is not there yet, so it finds only one ready pod.
	pool.Members[1].Pods = fake.Items(fake.Pod("slow", func(pod *corev1.Pod) { pod.Spec.NodeName = "n2" }))
	pool.Members[1].TerminationTime = fake.Always(10 * time.Second)
	pool.Members[2].RefuseWith(fake.ErrBudget, fake.ErrBudget, fake.ErrBudget, fake.ErrBudget, fake.ErrBudget)
	pool.OnStart = func() {
		pool.AddAfter(10*time.Second+100*time.Millisecond, fake.Pod("web-c", ofWeb, fake.Ready, fake.OnOtherNode))
		pool.AddAfter(time.Minute, fake.Pod("web-d", ofWeb, fake.Ready, fake.OnOtherNode))
	}
	task := runDrain(t, pool, onPool, withReplacements, func(task *testTask) { task.Parallel = 2 })
	waitedOn := ""
	for _, progress := range task.progress {
		if progress.at > 50*time.Second && progress.Node == "n3" {
			waitedOn = progress.Node
		}
	}
	expect(t, "the drain", "n3 <nil>", waitedOn, task.err)
}

func TestCordonAndUncordonTakeSeveralNodes(t *testing.T) {
	pool := newPool()
	pool.Members[0].Cordoned = true
	task := runDrain(t, pool, onPool, inState(stateCordon))
	expect(t, "the cordon", "n1 was_cordoned; n2 changed; n3 changed [n1 n2 n3]", task.nodes(), cordons(pool))

	task = runDrain(t, pool, withNames("n1", "n4", "n3"), inState(stateUncordon))
	expect(t, "the uncordon", "n1 was_cordoned changed; n4 failed; n3 was_cordoned changed [n2]", task.nodes(),
		cordons(pool))

	task = runDrain(t, pool, withNodeSelector("!pool,"+corev1.LabelHostname+"!=other"), inState(stateUncordon))
	expect(t, "the second uncordon", "1 of 3 nodes marked schedulable, 2 already marked. []", task.result["result"],
		cordons(pool))
}

func TestProgressNamesTheNodesThatAreBeingDrained(t *testing.T) {
	task := runDrain(t, newPool(), onPool, func(task *testTask) { task.Parallel = 2 })
	var all nodesProgress
	for _, progress := range task.progress {
		if progress.Node != "" && progress.at < 10*time.Second {
			all.set(progress.Progress)
		}
	}
	expect(t, "after 10 s", "2 node(s) done; node n3: waiting for 1 of 1 pods: "+
		"ns/c (its grace period of 30 s is still running)", all.describe().Detail)
}
