package main

import (
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
)

var errWebhook = fake.Status(403, `admission webhook "guard" denied the request`)

func withDeleteAfter(task *testTask) { task.DeleteOptions.DeleteAfter = 20 }

func TestWhichRefusalsDeleteAfterGoesPast(t *testing.T) {
	const deleted = "[a-1] 27s [a][][][]"
	for name, c := range map[string]struct {
		refusal error
		want    string
	}{
		"a budget":            {fake.ErrBudget, deleted},
		"overlapping budgets": {fake.Status(500, "This pod has more than one PodDisruptionBudget"), deleted},
		"a webhook":           {errWebhook, deleted},
		"RBAC":                {fake.Status(403, `pods "my-webhook" is forbidden`), "[] 0s [][][a][]"},
		"an outage":           {fake.ErrUnavailable, "[] 1m0s [][][a][]"},
	} {
		cluster := fake.NewCluster(fake.Pod("a"))
		cluster.RefuseAlways("a", c.refusal)
		task := runDrain(t, cluster, withDeleteAfter, withTimeout(60))
		expect(t, name, c.want, cluster.Calls.Deletions, task.took.Truncate(time.Second), task.lists())
	}
}

func TestADeletedPodGetsAWarningAndAReason(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("b"))
	cluster.RefuseAlways("a", fake.ErrBudget)
	cluster.FailWith(fake.DeletePod, fake.ErrUnavailable)
	task := runDrain(t, cluster, withDeleteAfter)
	expect(t, "evicted", "[{ns a delete_after deleted it, as its eviction was still refused: "+
		"Cannot evict pod as it would violate the pod's disruption budget. "+
		"The disruption budget b needs 2 healthy pods and has 2 currently} {ns b}]", task.pods("evicted"))
	expect(t, "the warnings", "[delete_after deleted pods of node n whose eviction was still refused, "+
		"without regard for their disruption budgets: ns/a.]", task.warnings)
}

func TestABudgetThatOpensAtTheLastMomentIsUsed(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"), fake.Pod("b"))
	cluster.RefuseEviction = func(*corev1.Pod) error {
		if time.Since(fake.Epoch) < 20*time.Second {
			return fake.ErrBudget
		}
		return nil
	}
	task := runDrain(t, cluster, withDeleteAfter)
	expect(t, "the drain", "[] [] <nil>", cluster.Calls.Deletions, task.warnings, task.err)
}

func TestDeleteAfterCountsFromAPodsFirstRefusal(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("job", ofBackup))
	cluster.RefuseAlways("job", fake.ErrBudget)
	task := runDrain(t, cluster, withDeleteAfter, withAMinuteForJobs)
	expect(t, "the drain", "1m27s <nil>", task.took.Truncate(time.Second), task.err)
}

func TestARefusedDeletionFailsTheDrain(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"))
	cluster.RefuseAlways("a", fake.ErrBudget)
	cluster.FailWith(fake.DeletePod, errWebhook)
	task := runDrain(t, cluster, withDeleteAfter)
	expect(t, "remaining, and the warnings", "[{ns a "+errWebhook.Error()+"}] []", task.pods("remaining"),
		task.warnings)
	expect(t, "failed", "true", task.err != nil)
}

func TestDeleteAfterNamesItsPermissionFirst(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("a"))
	cluster.Denied = []string{"delete"}
	task := runDrain(t, cluster, withDeleteAfter)
	expect(t, "the drain", "true false []", strings.Contains(task.err.Error(),
		"delete_options.delete_after needs delete on pods in namespace ns"), cluster.Cordoned, cluster.Calls.Evictions)
}
