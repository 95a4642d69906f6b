package forecast

import (
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

var ofJob = fake.ControlledBy("Job", "backup")

func TestWhatAPodAloneTells(t *testing.T) {
	onOld := func(options ...fake.PodOption) *corev1.Pod {
		p := fake.Pod("p", options...)
		p.Spec.NodeName = "old"
		return p
	}
	ofWeb := fake.OfDeployment("web", "v1")
	for _, c := range []struct {
		name    string
		pod     *corev1.Pod
		options state.Options
		want    string
	}{
		{"a Deployment's pod", onOld(ofWeb), state.Options{}, ""},
		{"a bare pod", onOld(), state.Options{}, "p unmanaged"},
		{"a bare pod, with force", onOld(), state.Options{Force: true}, ""},
		{"a bare pod that has finished", onOld(fake.Finished), state.Options{}, ""},
		{"an owner that is no controller", onOld(fake.OwnedBy("ConfigMap")), state.Options{}, "p unmanaged"},
		{"the same, with force", onOld(fake.OwnedBy("ConfigMap")), state.Options{Force: true}, ""},
		{"local storage", onOld(ofWeb, fake.EmptyDir), state.Options{}, "p local_storage"},
		{"both causes at once", onOld(fake.EmptyDir), state.Options{}, "p local_storage; p unmanaged"},
		{"a DaemonSet's pod", onOld(fake.ControlledBy("DaemonSet", "d"), fake.EmptyDir), state.Options{},
			"p daemonset"},
		{"a running Job", onOld(ofJob), state.Options{}, "p job"},
		{"a Job that is waited for", onOld(ofJob), state.Options{WaitForJobs: time.Minute}, ""},
		{"a Job that has finished", onOld(ofJob, fake.Finished), state.Options{}, ""},
		{"a Job that is terminating", onOld(ofJob, fake.TerminatingUntil(fake.Epoch)), state.Options{}, ""},
	} {
		cluster, drain := drainOld([]corev1.Node{node("new")}, c.pod)
		drain.Options = c.options
		if got := describe(Blockers(cluster, drain)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWhichBudgetsBlockForGood(t *testing.T) {
	type budgets = []policyv1.PodDisruptionBudget
	edited := func(text string) budgets { return budgets{*merge(new(fake.Budget(1, 1, 1)), text)} }
	closed := budgets{fake.Budget(1, 1, 1)}
	unchanged := func(*Drain) {}
	notReady := func(d *Drain) { d.Pods[0].Status.Conditions = nil }
	surge := func(obstacle error) func(*Drain) {
		return func(d *Drain) {
			d.Options.Surge = true
			d.Surges = map[types.UID]state.Surge{"web-1": {Evaluated: true, Deployment: "ns/web", Obstacle: obstacle}}
		}
	}
	for _, c := range []struct {
		name    string
		budgets budgets
		edit    func(*Drain)
		blocks  bool
	}{
		{"it allows a disruption", budgets{fake.Budget(2, 1, 2)}, unchanged, false},
		{"it opens when another pod is ready", budgets{fake.Budget(1, 1, 2)}, unchanged, false},
		{"it needs the only replica", closed, unchanged, true},
		{"it needs all replicas", budgets{fake.Budget(2, 3, 3)}, unchanged, true},
		{"two overlap", budgets{fake.Budget(3, 1, 3), fake.Budget(3, 1, 3)}, unchanged, true},
		{"its status is not current", edited("metadata: {generation: 2}"), unchanged, false},
		{"it is in another namespace", edited("metadata: {namespace: other}"), unchanged, false},
		{"it selects the pod", edited("spec: {selector: {matchLabels: {app: web}}}"), unchanged, true},
		{"it selects other pods", edited("spec: {selector: {matchLabels: {app: web, v: two}}}"), unchanged, false},
		{"it has no selector", edited("spec: {selector: null}"), unchanged, false},
		{"the pod may get ready", budgets{fake.Budget(0, 1, 2)}, notReady, false},
		{"to get ready would not help", budgets{fake.Budget(0, 1, 1)}, notReady, true},
		{"it lets unready pods go", edited("spec: {unhealthyPodEvictionPolicy: AlwaysAllow}"), notReady, false},
		{"surge moves the pod", closed, surge(nil), false},
		{"surge is ruled out", closed, surge(errors.New("it is paused")), true},
		{"pods are deleted", closed, func(d *Drain) { d.Options.DisableEviction = true }, false},
		{"pods are deleted later", closed, func(d *Drain) { d.Options.DeleteAfter = time.Second }, false},
		{"a Job may finish", closed, func(d *Drain) { ofJob(d.Pods[0]); d.Options.WaitForJobs = time.Second }, false},
	} {
		cluster, drain := drainOld([]corev1.Node{node("new")}, pod("web", "old"))
		cluster.Budgets = state.IndexBudgets(c.budgets)
		c.edit(&drain)
		want := map[bool]string{true: "web budget"}[c.blocks]
		if got := describe(Blockers(cluster, drain)); got != want {
			t.Errorf("%s: got %q, want %q", c.name, got, want)
		}
	}
}

func TestANumberInMinAvailableGoesByThePodsThatExist(t *testing.T) {
	web := func(name, node string, options ...fake.PodOption) *corev1.Pod {
		return with(pod(name, node), options...)
	}
	starting := func(pod *corev1.Pod) { pod.Status.Conditions = nil }
	bare := func(pod *corev1.Pod) { pod.OwnerReferences = nil }
	ofSet := fake.ControlledBy("StatefulSet", "web")
	for _, c := range []struct {
		name   string
		budget policyv1.PodDisruptionBudget
		pods   pods
		want   string
	}{
		{"a finished pod never gets healthy", fake.Budget(1, 1, 2),
			pods{web("web-a", "old"), web("web-b", "new", starting, fake.Finished)}, "web-a budget"},
		{"a pod that is starting may", fake.Budget(1, 1, 2),
			pods{web("web-a", "old"), web("web-b", "new", starting)}, ""},
		{"a ReplicaSet has made all its pods", fake.Budget(1, 2, 2),
			pods{web("web-a", "old"), web("web-b", "new", starting)}, "web-a budget"},
		{"a StatefulSet may make another", fake.Budget(1, 2, 2),
			pods{web("web-0", "old", ofSet), web("web-1", "new", ofSet, starting)}, ""},
		{"a StatefulSet that is ready has made all", fake.Budget(2, 2, 2),
			pods{web("web-0", "old", ofSet), web("web-1", "new", ofSet)}, "web-0 budget"},
		{"nothing replaces the first of two", fake.Budget(2, 1, 2),
			pods{web("web-a", "old", bare), web("web-b", "old", bare)}, "web-b budget"},
		{"the other bare pod stays", fake.Budget(2, 1, 2),
			pods{web("web-a", "old", bare), web("web-b", "new", bare)}, ""},
		{"each of two is replaced", fake.Budget(2, 1, 2), pods{web("web-a", "old"), web("web-b", "old")}, ""},
	} {
		cluster, drain := drainOld(nodes{node("new")}, c.pods...)
		drain.Options.Force = true
		merge(&c.budget, fmt.Sprintf("spec: {minAvailable: %d}", c.budget.Status.DesiredHealthy))
		cluster.Budgets = state.IndexBudgets([]policyv1.PodDisruptionBudget{c.budget})
		cluster.Budgets.SetPods(cluster.Pods)
		if got := describe(Blockers(cluster, drain)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAPodHasABlockerForEachCause(t *testing.T) {
	cluster, drain := drainOld(nil, with(pod("web", "old"), fake.EmptyDir))
	cluster.Budgets = state.IndexBudgets([]policyv1.PodDisruptionBudget{fake.Budget(1, 1, 1)})
	cluster.Refusals = map[types.UID]error{"web-1": fake.ErrForbidden}
	const want = "web budget; web local_storage; web no_node; web refused"
	if got := describe(Blockers(cluster, drain)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
