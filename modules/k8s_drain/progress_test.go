package main

import (
	"errors"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

func TestProgressFollowsADrain(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("b"), fake.Pod("held"), fake.Pod("static", fake.Mirror))
	cluster.RefuseAlways("held", fake.Status(429, "Not now."))
	task := runDrain(t, cluster, withTimeout(10))
	expect(t, "after 4 s", "{waiting for 3 of 3 pods: ns/a, ns/b (its grace period of 30 s is still running); "+
		"ns/held (Not now) [done 0 total 3]}", task.progressAt(4*time.Second))
	expect(t, "after 8 s", "{waiting for 1 of 3 pods: ns/held (Not now) [done 2 total 3]}",
		task.progressAt(8*time.Second))
}

func TestProgressNamesAllThatHoldsADrain(t *testing.T) {
	gone := fake.Pod("a", ofWeb)
	restarted := fake.Pod("b", ofWeb)
	pods := fake.Items(gone, restarted, fake.Pod("bare"))
	tracker := state.NewTracker(pods, labels.Everything(), state.Options{Wait: true}, fake.Epoch)
	tracker.OnPodDeleted(gone, fake.Epoch)
	tracker.OnFollowUpsChecked(state.Reasons{gone.UID: state.VolumeAttached{Claim: "c", Volume: "v", Attachment: "va"}})
	tracker.OnRestarted(restarted.UID, state.Surge{Deployment: "ns/web", Restarted: true})
	expect(t, "the progress", "waiting for 3 of 3 pods: "+
		"ns/a (volume v of its claim c is still attached (VolumeAttachment va)); "+
		"ns/b (Deployment ns/web was restarted for surge, and keeps it until the replacement is available); "+
		"ns/bare (no controller would recreate it)", describeStatus(tracker.Status(fake.Epoch)).Detail)
}

func TestProgressWithoutPods(t *testing.T) {
	down := errors.New("down")
	for want, progress := range map[string]drain.Progress{
		"cordoning node n":                     {Phase: drain.Cordoning},
		"listing the pods of node n":           {Phase: drain.Preparing},
		"waiting for node n to be Ready: down": {Phase: drain.AwaitingReady, NodeProblem: down},
		"the pods are gone; watching for any that come back": {
			Phase: drain.Draining, Status: state.Status{ExpectsSuccessor: true},
		},
		"waiting for 0 of 2 pods; the last read of the cluster failed: down": {
			Phase: drain.Draining, Status: state.Status{Total: 2, LastReadErr: down},
		},
	} {
		progress.Node, progress.Nodes = "n", []string{"n"}
		expect(t, "the progress", want, describeProgress(progress).Detail)
	}
}
