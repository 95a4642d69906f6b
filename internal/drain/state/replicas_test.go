package state

import (
	"testing"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

func TestHowManyReplacementsAreWanted(t *testing.T) {
	scaledTo := func(replicas int) *kube.Workload {
		workload := &kube.Workload{}
		workload.Spec.Replicas = replicas
		return workload
	}
	for name, c := range map[string]struct {
		before, now Replicas
		want        int
	}{
		"as many as were ready":   {Replicas{Object: scaledTo(3), Ready: 2}, Replicas{Object: scaledTo(3)}, 2},
		"no more than are wanted": {Replicas{Object: scaledTo(3), Ready: 3}, Replicas{Object: scaledTo(1)}, 1},
		"none once it is deleted": {Replicas{Object: scaledTo(3), Ready: 3}, Replicas{Deleted: true}, 0},
		"one that was never read": {Replicas{Deleted: true, Ready: 3}, Replicas{Deleted: true}, 3},
	} {
		if got := wantedReplicas(c.before, c.now); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestADeploymentsPodsAreCountedAcrossRevisions(t *testing.T) {
	pods := fake.Items(
		fake.Pod("old", fake.OfDeployment("web", "v1"), fake.Ready),
		fake.Pod("new", fake.OfDeployment("web", "v2"), fake.Ready),
		fake.Pod("starting", fake.OfDeployment("web", "v2")),
		fake.Pod("leaving", fake.OfDeployment("web", "v1"), fake.Ready, fake.TerminatingUntil(fake.Epoch)),
		fake.Pod("canary", fake.OfDeployment("web-canary", "v1"), fake.Ready),
	)
	var replicas Replicas
	replicas.Count(WorkloadOf(&pods[0]), pods)
	if replicas.Ready != 2 || len(replicas.UnreadyPods) != 2 {
		t.Errorf("got %d ready and %d unready pods, want 2 and 2", replicas.Ready, len(replicas.UnreadyPods))
	}
}
