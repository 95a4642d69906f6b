package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

const (
	grant         = "Check the user's RBAC permissions, and any proxy in front of the API server."
	timedOut      = "timeout reached while pods were still running. "
	staysCordoned = ". Node n stays cordoned. "
)

func TestRefusals(t *testing.T) {
	const (
		failed     = "Failed to delete pod ns/a due to: "
		retryLater = staysCordoned + "Run the task again when that error is gone."
		overlap    = "It has more than one PodDisruptionBudget"
		modified   = "the budget was modified"
	)
	byBudget := failed + fake.ErrBudget.Error()
	for _, c := range []struct {
		refusal error
		edit    func(*testTask)
		want    string
		touched bool
	}{
		{fake.ErrBudget, withDefaults, timedOut + byBudget +
			" The disruption budget b needs 2 healthy pods and has 2 currently" + staysCordoned +
			"Get the budget's pods ready, relax it, or raise delete_options.wait_timeout.", false},
		{fake.ErrBudget, withoutWait, byBudget, false},
		{fake.ErrForbidden, withDefaults, failed + "denied" + staysCordoned + grant, false},
		{fake.Status(500, overlap), withDefaults,
			failed + overlap + staysCordoned + "Make one budget at most select each pod.", false},
		{fake.Status(400, "admission webhook x: no"), withDefaults, failed + "admission webhook x: no" + staysCordoned +
			"Do what the admission rule asks, or have its owner exempt the pod.", false},
		{fake.ErrUnavailable, withoutWait, timedOut + failed + "restarting" + retryLater, false},
		{fake.Status(409, modified), withoutWait, timedOut + failed + modified + retryLater, false},
		{fake.ErrCut, withDefaults, timedOut + failed + "cut" + retryLater, true},
		{fake.ErrDial, withDefaults, timedOut + failed + "dial: refused" + staysCordoned +
			"Check the address, and that this host reaches it, through a VPN or a proxy if it needs one.", false},
		{fake.Status(404, "says a proxy"), withDefaults, timedOut + "Pod ns/a is still terminating: the request to " +
			"remove it was not refused, but it was not seen to go" + staysCordoned + "Run the task again.", true},
		{fake.Status(404, "gone"), withoutWait, "<nil>", true},
		{fake.Status(409, "the UID in the precondition (a-1) does not match"), withoutWait, "<nil>", true},
	} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.RefuseAlways("a", c.refusal)
		task := runDrain(t, cluster, c.edit)
		expect(t, c.refusal.Error(), c.want, task.err)
		expect(t, c.refusal.Error(), fmt.Sprint(c.touched, true), task.touched, cluster.Cordoned)
		if strings.HasPrefix(c.want, timedOut) != (task.took == 600*time.Second) {
			t.Errorf("%v: took %v", c.refusal, task.took)
		}
	}
}

func TestAPermanentRefusalSparesNoOtherPod(t *testing.T) {
	cluster := fake.NewCluster(fake.Pods(50)...)
	cluster.RefuseAlways("p0", fake.ErrForbidden)
	task := runDrain(t, cluster, withUncordonOnFailure)
	expect(t, "the drain", "50 50 false false true 403", len(cluster.Calls.Evictions), len(task.pods("remaining")),
		cluster.Cordoned, task.cordoned, task.touched, task.result["status"])
	expect(t, "the message", "Failed to delete pod ns/p0 due to: denied. "+
		"Pod ns/p1 is still terminating: its grace period of 30 s is still running. "+
		"Likewise ns/p2, ns/p3 and 46 more. The cordon of node n was undone. "+
		grant+" Run the task again later, or raise delete_options.wait_timeout.", task.err)
}

func TestADrainThatCannotBegin(t *testing.T) {
	const untouched = ". No pod of node n was touched."
	for _, c := range []struct {
		name    string
		prepare func(*fake.Cluster)
		edit    func(*testTask)
		want    string
	}{
		{
			"pods block it",
			func(cluster *fake.Cluster) {
				cluster.Pods = fake.Items(
					fake.Pod("agent", fake.OwnedBy("DaemonSet")),
					fake.Pod("cache", fake.EmptyDir),
					fake.Pod("b"),
					fake.Pod("a"),
				)
			},
			func(task *testTask) { task.DeleteOptions.Force = false },
			"Pod deletion errors: cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, " +
				"DaemonSet or StatefulSet (use option force set to yes): ns/b,ns/a. " +
				"cannot delete Pods with local storage: ns/cache. " +
				"cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes): ns/agent. " +
				"To get past such pods, turn on delete_options.force, " +
				"delete_options.delete_emptydir_data, delete_options.ignore_daemonsets.",
		},
		{
			"permissions are missing",
			func(cluster *fake.Cluster) { cluster.Denied = []string{"get", "list", "delete"} },
			func(task *testTask) {
				withVolumeDetach(task)
				task.DeleteOptions.DisableEviction = true
			},
			"No pod was touched, because the user lacks RBAC permissions: " +
				"delete_options.disable_eviction needs delete on pods in namespace ns; " +
				"delete_options.wait_for_volume_detach needs get on persistentvolumeclaims in namespace ns; " +
				"delete_options.wait_for_volume_detach needs list on volumeattachments.storage.k8s.io. " +
				"Grant them, or leave the option out.",
		},
		{
			"a Deployment cannot be read",
			func(*fake.Cluster) {},
			withSurge,
			"delete_options.surge could not read a pod's Deployment or claims: no workloads" + untouched,
		},
		{
			"a claim cannot be read",
			func(cluster *fake.Cluster) { cluster.FailWith(fake.GetClaim, fake.ErrForbidden) },
			withVolumeDetach,
			"delete_options.wait_for_volume_detach could not read claim ns/data: denied" + untouched,
		},
		{
			"a workload's pods cannot be listed",
			func(cluster *fake.Cluster) { cluster.FailWith(fake.ListPods, nil, fake.ErrForbidden) },
			withReplacements,
			"delete_options.wait_for_replacements could not list a workload's pods: denied" + untouched,
		},
	} {
		cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready, fake.WithClaim))
		c.prepare(cluster)
		task := runDrain(t, cluster, c.edit)
		expect(t, c.name, c.want, task.err)
		expect(t, c.name, "false false []", task.result["changed"], cluster.Cordoned, cluster.Calls.Evictions)
	}
}

func TestTheConnectionsHintIsGivenOnce(t *testing.T) {
	const hint = " Set ca_cert to the cluster's CA."
	errs := slices.Repeat([]error{&kube.CertificateError{Err: errors.New("unknown CA")}}, 1000)
	for _, c := range []struct {
		call fake.Call
		edit func(*testTask)
		want string
	}{
		{fake.GetNode, withDefaults, "Failed to retrieve node 'n' due to: unknown CA." + hint},
		{
			fake.GetClaim, withVolumeDetach,
			"delete_options.wait_for_volume_detach could not read claim ns/data: unknown CA. " +
				"No pod of node n was touched." + hint,
		},
	} {
		cluster := fake.NewCluster(fake.Pod("a", fake.WithClaim))
		cluster.FailWith(c.call, errs...)
		expect(t, string(c.call), c.want, runDrain(t, cluster, c.edit).err)
	}

	cluster := fake.NewCluster(fake.Pod("a"))
	cluster.RefuseWith(errs...)
	task := runDrain(t, cluster)
	expect(t, "a pod's reason", "unknown CA", task.pods("remaining")[0].Reason)
	expect(t, "the hints in the message", "1", strings.Count(task.err.Error(), "ca_cert"))
}

func TestACordonThatCannotBeUndone(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("cache", fake.EmptyDir))
	cluster.FailWith(fake.PatchNode, nil, fake.ErrForbidden)
	task := runDrain(t, cluster)
	expect(t, "the message", "Pod deletion errors: cannot delete Pods with local storage: ns/cache. "+
		"The node stays cordoned: Failed to patch node due to: denied. "+
		"To get past such pods, turn on delete_options.delete_emptydir_data. Uncordon the node by hand.",
		task.err)
	expect(t, "the result", "true [{ns a the drain could not begin} {ns cache it has local storage}]",
		task.result["changed"], task.pods("remaining"))
}

func TestABlockingPodThatLandsAfterTheCordonFailsTheDrain(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("db-0", fake.ControlledBy("StatefulSet", "db")))
	cluster.OnStart = func() { cluster.AddAfter(2*time.Second, fake.Pod("cache", fake.OwnedBy("Job"), fake.EmptyDir)) }
	task := runDrain(t, cluster)
	expect(t, "the drain", "[db-0][][cache][] 7.01s", task.lists(), task.took)
	expect(t, "the message", "Pods that may not be removed came to the node after the cordon. "+
		"Pod ns/cache remains: it has local storage"+staysCordoned+"Set delete_options.delete_emptydir_data.",
		task.err)
}

func TestAStoppedTaskUndoesTheCordonIfAsked(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"))
	task := runDrain(t, cluster, withUncordonOnFailure, func(task *testTask) { task.stopAfter = time.Second })
	expect(t, "the drain", "[][][a][] false true 1s", task.lists(), cluster.Cordoned, task.touched, task.took)
	if !strings.HasPrefix(task.err.Error(), "stopped. Pod ns/a") {
		t.Errorf("got the message %v", task.err)
	}
}

func TestARestartThatIsForbidden(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
	cluster.Deployment = fake.Deployment()
	cluster.FailWith(fake.Restart, fake.ErrForbidden)
	task := runDrain(t, cluster, withSurge)
	expect(t, "the drain", "0 [] false", cluster.Calls.Restarts, cluster.Calls.Evictions, task.touched)
	expect(t, "the message", "Failed to delete pod ns/web-a due to: its Deployment could not be restarted for "+
		"delete_options.surge: denied"+staysCordoned+grant, task.err)
}

func TestReplacementsAreAwaitedForPodsThatAreSkippedOrWereTerminating(t *testing.T) {
	for name, pod := range map[string]*corev1.Pod{
		"skipped":     fake.Pod("web-a", ofWeb, fake.Ready),
		"terminating": fake.Pod("web-a", ofWeb, fake.Ready, fake.TerminatingUntil(fake.Epoch)),
	} {
		cluster := fake.NewCluster(pod)
		cluster.Deployment = fake.Deployment()
		cluster.TerminationTime = fake.Always(time.Hour)
		task := runDrain(t, cluster, withReplacements, withSkipAfter(3))
		expect(t, name, timedOut+"Pod ns/web-a was evicted, but "+
			"Deployment ns/web has 0 of the 1 ready pods that it had; "+
			"not ready: web-a (it is terminating)"+staysCordoned+
			"Get the replacements ready, or raise delete_options.wait_timeout.", task.err)
	}
}

func TestADrainFailsIfItsCordonIsLifted(t *testing.T) {
	const lifted = "Node n is not drained: its cordon was lifted during the drain, so pods can land on it again. "
	for _, c := range []struct {
		name            string
		edit            func(*testTask)
		terminationTime time.Duration
		successor       bool
		want            string
	}{
		{"the node is empty", withDefaults, 7 * time.Second, false, "[web-a][][][] 8.01s"},
		{"a successor lands", withDefaults, 7 * time.Second, true, "[][][web-a web-b][] 3s"},
		{"a pod is slow to go", withDefaults, time.Hour, false, "[][][web-a][] 11s"},
		{"the timeout comes first", withTimeout(5), time.Hour, false, "[][][web-a][] 6s"},
		{"a replacement is awaited", withReplacements, time.Millisecond, false, "[web-a][][][] 1"},
		{"the cordon would be undone", withUncordonOnFailure, 7 * time.Second, false, "[web-a][][][] 8.01s"},
	} {
		cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
		cluster.TerminationTime = fake.Always(c.terminationTime)
		cluster.OnStart = func() {
			cluster.After(time.Second, func() { cluster.Cordoned = false })
			if c.successor {
				cluster.AddAfter(2*time.Second, fake.Pod("web-b", ofWeb))
			}
		}
		task := runDrain(t, cluster, c.edit)
		if got := fmt.Sprint(task.lists(), " ", task.took); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		text := fmt.Sprint(task.err)
		hasRemedy := strings.Contains(text, "Find out who uncordoned the node, and run the task again.")
		if !strings.HasPrefix(text, lifted) || !hasRemedy || strings.Contains(text, "stays cordoned") {
			t.Errorf("%s: got the message %s", c.name, text)
		}
		expect(t, c.name, "[web-a-1] false true", cluster.Calls.Evictions, task.cordoned, task.touched)
	}
}

func TestTheLastCheckOfTheCordon(t *testing.T) {
	const unchecked = "the cordon of node n could not be checked: denied" + staysCordoned + "Run the task again."
	for name, c := range map[string]struct {
		errs []error
		want string
	}{
		"it is retried":      {[]error{nil, fake.ErrUnavailable, fake.ErrCut}, "<nil>"},
		"the node has gone":  {[]error{nil, fake.Status(404, "gone")}, "<nil>"},
		"it may not be read": {[]error{nil, fake.ErrForbidden}, unchecked},
	} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.FailWith(fake.GetNode, c.errs...)
		expect(t, name, c.want, runDrain(t, cluster).err)
	}
}

func TestWaitReadyOutlastsTheAPIServersReboot(t *testing.T) {
	for _, c := range []struct {
		errs []error
		want string
	}{
		{[]error{fake.ErrDial, fake.Status(403, "no roles yet"), fake.ErrUnavailable, fake.ErrCut}, "<nil>"},
		{[]error{errors.New("unknown CA")}, "Failed to retrieve node 'n' due to: unknown CA"},
		{[]error{fake.ErrDial, fake.Status(404, "")}, "Node n not found."},
		{
			slices.Repeat([]error{fake.ErrDial}, 1000),
			"Node n did not become Ready, and was not uncordoned: timed out after 60 s: dial: refused. " +
				"Check its kubelet, or raise wait_ready_timeout.",
		},
	} {
		cluster := fake.NewCluster()
		cluster.FailWith(fake.GetNode, c.errs...)
		task := runDrain(t, cluster, func(task *testTask) {
			task.State, task.WaitReady, task.WaitReadyTimeout = stateUncordon, true, 60
		})
		expect(t, "the message", c.want, task.err)
	}
}
