package main

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

func TestReasonsInWords(t *testing.T) {
	const (
		restarted = "Pod ns/a remains: Deployment ns/web was restarted for surge, and keeps it until the replacement " +
			"is available"
		notRolledBack = ". Get the replacement ready and run the task again; the restart is not rolled back"
		notReplaced   = "Pod ns/a was evicted, but StatefulSet ns/db has 1 of the 2 ready pods that it had; "
		getReady      = ". Get the replacements ready, or raise delete_options.wait_timeout"
	)
	db := state.WorkloadRef{Kind: "StatefulSet", Namespace: "ns", Name: "db"}
	terminating := []*corev1.Pod{fake.Pod("b", fake.TerminatingUntil(fake.Epoch))}
	paused := state.Surge{Deployment: "ns/web", Obstacle: errors.New("it is paused")}
	for _, c := range []struct {
		reason state.Reason
		want   string
	}{
		{state.BlockUnmanaged, "Pod ns/a remains: no controller would recreate it. Set delete_options.force"},
		{state.BlockDaemonSet, "Pod ns/a remains: a DaemonSet manages it. Set delete_options.ignore_daemonsets"},
		{state.Queued, "Pod ns/a remains: its turn had not come"},
		{state.Cancelled, "Pod ns/a remains: the cordon was lifted, so it was not evicted"},
		{
			state.DeferredAsCritical,
			"Pod ns/a remains: it is system-critical, and critical_last keeps it until the other pods are gone",
		},
		{
			state.InFlight,
			"Pod ns/a remains: the request to remove it got no answer. " +
				"Check the link, the API server and its admission webhooks",
		},
		{
			state.Refused{Err: fake.ErrCut, Surge: paused},
			"Failed to delete pod ns/a due to: cut. The option surge does not restart Deployment ns/web, " +
				"as it is paused. Run the task again when that error is gone",
		},
		{state.RollingOut{Deployment: "ns/web"}, restarted + notRolledBack},
		{
			state.RollingOut{Deployment: "ns/web", Listed: true, UnreadyPods: terminating},
			restarted + "; not ready: b (it is terminating)" + notRolledBack,
		},
		{
			state.RollingOut{Deployment: "ns/web", Listed: true},
			restarted + "; none is pending. " +
				"Check the Deployment's minReadySeconds and quota, and that no GitOps tool undid the restart",
		},
		{
			state.ReplacementsMissing{Workload: db, Ready: 1, Wanted: 2},
			notReplaced + "no replacement exists" + getReady,
		},
		{
			state.ReplacementsMissing{Workload: db, Ready: 1, Wanted: 2, ReplicaFailure: new("quota")},
			notReplaced + "it cannot create pods: quota" + getReady,
		},
		{
			state.VolumeAttached{Claim: "c", Volume: "v", Attachment: "va", DetachError: "busy"},
			"Pod ns/a was evicted, but volume v of its claim c is still attached (VolumeAttachment va): busy. " +
				"Check the storage driver, or raise delete_options.wait_timeout",
		},
	} {
		entry := state.Entry{Pod: state.NameOf(fake.Pod("a")), Reason: c.reason}
		expect(t, fmt.Sprintf("%T", c.reason), c.want, summarize([]state.Entry{entry}))
	}
}

func summarize(pods []state.Entry) string {
	var all summary
	all.addPods(pods)
	return strings.TrimSuffix(all.String(), ".")
}

func TestWhyAPodIsStillTerminating(t *testing.T) {
	const (
		graceRuns     = "its grace period of 30 s is still running"
		hasFinalizer  = "it waits for the finalizer a.example/b"
		runLater      = " / Run the task again later, or raise delete_options.wait_timeout"
		orSkipTimeout = ", or set delete_options.skip_wait_for_delete_timeout"
	)
	finalizer := func(pod *corev1.Pod) { pod.Finalizers = []string{"a.example/b"} }
	inGrace := fake.TerminatingUntil(fake.Epoch.Add(time.Second))
	pastGrace := fake.TerminatingUntil(fake.Epoch.Add(-time.Second))
	nodeDown := errors.New("it is down")
	for _, c := range []struct {
		pod         *corev1.Pod
		nodeProblem error
		want        string
	}{
		{fake.Pod("a", inGrace), nil, graceRuns + runLater},
		{fake.Pod("a", inGrace, finalizer), nil, graceRuns + ", and " + hasFinalizer + runLater},
		{
			fake.Pod("a", inGrace, finalizer, fake.Finished), nodeDown,
			hasFinalizer + " / Check the controller behind the finalizer" + orSkipTimeout,
		},
		{fake.Pod("a", pastGrace), nil, "its grace period has just ended" + runLater},
		{
			fake.Pod("a", fake.TerminatingUntil(fake.Epoch.Add(-time.Minute))), nil,
			"its grace period is over, but the kubelet has not confirmed its end / " +
				"Check the node's kubelet and runtime" + orSkipTimeout,
		},
		{
			fake.Pod("a", inGrace), nodeDown,
			"the node is unreachable or not ready, as it is down / Bring the node back" + orSkipTimeout,
		},
	} {
		options := state.Options{Force: true, Wait: true}
		tracker := state.NewTracker(fake.Items(c.pod), labels.Everything(), options, fake.Epoch)
		reasons := tracker.Explain(tracker.Remaining(), state.Details{NodeProblem: c.nodeProblem}, fake.Epoch)
		got := explainReason(reasons[c.pod.UID])
		expect(t, "the reason", c.want, got.reason, "/", got.remedy)
	}
}

func TestWhenBudgetsBlockAnEviction(t *testing.T) {
	type budgets = []policyv1.PodDisruptionBudget
	alwaysAllow := fake.Budget(1, 2, 3)
	alwaysAllow.Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
	syncFailed := fake.Budget(0, 0, 0)
	syncFailed.Status.Conditions = []metav1.Condition{{Reason: "SyncFailed", Message: "no scale"}}
	const allowed = "/"
	exhausted := func(healthy, needed, total int) string {
		return fmt.Sprintf("the disruption budget ns/b allows no disruption: "+
			"%d of its %d pods are healthy, and it needs %d / ", healthy, total, needed)
	}
	for _, c := range []struct {
		pod     *corev1.Pod
		budgets budgets
		want    string
	}{
		{fake.Pod("an open budget", fake.Ready), budgets{fake.Budget(3, 2, 3)}, allowed},
		{fake.Pod("a finished pod", fake.Finished), budgets{fake.Budget(1, 2, 3), fake.Budget(1, 2, 3)}, allowed},
		{fake.Pod("an unready pod that the budget does not need"), budgets{fake.Budget(2, 2, 3)}, allowed},
		{fake.Pod("an unready pod under AlwaysAllow"), budgets{alwaysAllow}, allowed},
		{
			fake.Pod("an unready pod that the budget needs"), budgets{fake.Budget(1, 2, 3)},
			exhausted(1, 2, 3) + "Get the pod ready, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow",
		},
		{
			fake.Pod("another pod is not ready", fake.Ready), budgets{fake.Budget(2, 2, 3)},
			exhausted(2, 2, 3) + "Get the budget's pods ready, or raise delete_options.wait_timeout",
		},
		{
			fake.Pod("a Deployment's only replica", fake.Ready, ofWeb), budgets{fake.Budget(1, 1, 1)},
			exhausted(1, 1, 1) + "Add a replica, relax the budget, or set delete_options.surge",
		},
		{
			fake.Pod("an only replica", fake.Ready), budgets{fake.Budget(1, 1, 1)},
			exhausted(1, 1, 1) + "Add a replica, or relax the budget",
		},
		{
			fake.Pod("a budget that needs all pods", fake.Ready), budgets{fake.Budget(3, 3, 3)},
			exhausted(3, 3, 3) + "Relax the budget, which can spare no pod even when all are healthy",
		},
		{
			fake.Pod("a budget without a status", fake.Ready), budgets{syncFailed},
			"the disruption budget ns/b cannot be computed: no scale / Correct the budget",
		},
		{
			fake.Pod("two budgets", fake.Ready), budgets{fake.Budget(3, 2, 3), fake.Budget(3, 2, 3)},
			"the disruption budgets ns/b, ns/b overlap / Make one budget at most select each pod",
		},
	} {
		var got explanation
		budgets := state.IndexBudgets(c.budgets).Selecting(c.pod)
		if block := state.CheckBudgets(c.pod, state.Surge{}, budgets); block != nil {
			got = explainReason(block)
		}
		expect(t, c.pod.Name, c.want, got.reason, "/", got.remedy)
	}
}

func TestASummaryStaysShort(t *testing.T) {
	var entries []state.Entry
	for i, pod := range fake.Pods(12) {
		refusal := fmt.Errorf("%d%% of %q.", max(i-4, 0), pod.Name)
		entries = append(entries, state.Entry{Pod: state.NameOf(pod), Reason: state.Refused{Err: refusal}})
	}
	expect(t, "the summary", `Failed to delete pod ns/p0 due to: 0% of "p0". Likewise ns/p1, ns/p2 and 2 more. `+
		`Failed to delete pod ns/p5 due to: 1% of "p5". Failed to delete pod ns/p6 due to: 2% of "p6". `+
		`Failed to delete pod ns/p7 due to: 3% of "p7". Failed to delete pod ns/p8 due to: 4% of "p8". `+
		`The result's lists explain 3 more pods. Run the task again when that error is gone`, summarize(entries))
}
