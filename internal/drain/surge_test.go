package drain

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/drain/state"
)

func withSurge(o *Options) {
	o.Surge = true
	o.GracePeriodSeconds = new(int64(5))
}

func finishRolloutAfter(cluster *fake.Cluster, delay time.Duration) {
	cluster.After(delay, func() { cluster.Deployment.Status = fake.Deployment().Status })
}

func TestADeploymentIsRestartedOnceAndItsPodNeverEvicted(t *testing.T) {
	for name, err := range map[string]error{
		"at the first attempt":  nil,
		"after a lost response": fake.ErrCut,
		"after a conflict":      fake.Status(409, "it has changed"),
	} {
		cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
		cluster.Deployment = fake.Deployment()
		cluster.FailWith(fake.Restart, err)
		got := runDrain(t, cluster, withSurge)
		expect(t, name, "1 [] true <nil>", cluster.Calls.Restarts, cluster.Calls.Evictions, got.TouchedPods, got.err)
	}
}

func TestADeploymentThatRollsOutWhileABudgetHoldsItsPodIsRestarted(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("web-a", ofWeb, fake.Ready))
	cluster.RefuseAlways("web-a", fake.ErrBudget)
	cluster.Deployment = fake.Deployment()
	cluster.Deployment.Status.AvailableReplicas = 0
	cluster.OnStart = func() { finishRolloutAfter(cluster, 12*time.Second) }
	got := runDrain(t, cluster, withSurge)
	expect(t, "the drain", "1 <nil> []", cluster.Calls.Restarts, got.err, got.warnings)
}

func TestAnEarlierRestartsPodOnTheNodeHasToGoToo(t *testing.T) {
	replacesOld := func(pod *corev1.Pod) { pod.Annotations = map[string]string{state.ReplacesAnnotation: "web-a-1"} }
	for _, c := range []struct {
		replacement *corev1.Pod
		want        string
	}{
		{fake.Pod("web-b", fake.OfDeployment("web", "v2"), replacesOld), "[web-b-1] 0"},
		{fake.Pod("web-b", fake.OfDeployment("web", "v2"), replacesOld, fake.Ready), "[] 1"},
	} {
		old := fake.Pod("web-a", ofWeb, fake.Ready)
		cluster := fake.NewCluster(old, c.replacement)
		cluster.Deployment = fake.Deployment()
		cluster.Deployment.Spec.Template.Annotations = c.replacement.Annotations
		cluster.Deployment.Status.Replicas = 2
		cluster.OnStart = func() {
			cluster.DeleteAfter(time.Second, old)
			finishRolloutAfter(cluster, 2*time.Second)
		}
		got := runDrain(t, cluster, withSurge)
		expect(t, "the drain", c.want+" [web-a web-b][][][] <nil> []",
			cluster.Calls.Evictions, cluster.Calls.Restarts, got.lists(), got.err, got.warnings)
	}
}

func TestAReadyPodThatComesLateIsSurged(t *testing.T) {
	cluster := fake.NewCluster(fake.Pod("first"))
	cluster.Deployment = fake.Deployment()
	cluster.OnStart = func() { cluster.AddAfter(time.Second, fake.Pod("web-a", ofWeb, fake.Ready)) }
	got := runDrain(t, cluster, withSurge)
	expect(t, "the drain", "[first-1] 1 <nil>", cluster.Calls.Evictions, cluster.Calls.Restarts, got.err)
}
