package drain

import (
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/watch"

	"ferry.kube/internal/kube"
)

func rollingUpdate(surge, unavailable string) func(*kube.Workload) {
	return func(d *kube.Workload) {
		d.Spec.Strategy.RollingUpdate.MaxSurge, d.Spec.Strategy.RollingUpdate.MaxUnavailable = intstr.Parse(surge), intstr.Parse(unavailable)
	}
}

func settledDeployment() *kube.Workload {
	d := &kube.Workload{Metadata: metav1.ObjectMeta{Name: "web", Generation: 3}}
	d.Spec.Replicas, d.Spec.Strategy.Type = 1, "RollingUpdate"
	d.Status.ObservedGeneration, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas = 3, 1, 1, 1
	rollingUpdate("25%", "25%")(d)
	return d
}

func TestWhenARestartIsSafe(t *testing.T) {
	for i, c := range []struct {
		edit func(*kube.Workload)
		want string
	}{
		{rollingUpdate("25%", "25%"), ""},
		{rollingUpdate("1%", "99%"), ""},
		{rollingUpdate("2", "0"), ""},
		{rollingUpdate("1", "1"), "its maxSurge and maxUnavailable come to 1 and 1, so the old pod would stop first"},
		{rollingUpdate("25%", "100%"), "its maxSurge and maxUnavailable come to 1 and 1, so the old pod would stop first"},
		{rollingUpdate("0", "25%"), "its maxSurge and maxUnavailable come to 0 and 0, so the old pod would stop first"},
		{func(d *kube.Workload) { d.Spec.Strategy.Type = "Recreate" }, "its strategy is Recreate"},
		{func(d *kube.Workload) { d.Spec.Replicas = 2 }, "it has 2 replicas"},
		{func(d *kube.Workload) { d.Spec.Paused = true }, "it is paused"},
		{func(d *kube.Workload) {
			d.Metadata.OwnerReferences = []metav1.OwnerReference{{Kind: "Shop", Name: "s"}}
		}, "it is owned by Shop s, which may undo the restart"},
		{func(d *kube.Workload) { d.Spec.Template.Spec.NodeName = "n" }, "its pods are pinned by nodeName"},
		{func(d *kube.Workload) { d.Metadata.Generation++ }, unsettled},
		{func(d *kube.Workload) { d.Status.Replicas = 2 }, unsettled},
		{func(d *kube.Workload) { d.Status.UpdatedReplicas = 0 }, unsettled},
		{func(d *kube.Workload) { d.Status.AvailableReplicas = 0 }, unsettled},
	} {
		d := settledDeployment()
		if c.edit(d); whyNotRestart(d) != c.want {
			t.Errorf("row %d: got %q, want %q", i, whyNotRestart(d), c.want)
		}
	}
}

func TestADeploymentIsRestartedOnceAndItsPodNeverEvicted(t *testing.T) {
	for _, c := range []struct {
		fault error
		want  string
	}{
		{nil, "1 [] true <nil>"},
		{errors.New("the answer was lost"), "1 [] true <nil>"},
		{status(409, "it has changed"), "1 [] true <nil>"},
		{status(403, "denied"), "0 [] false Failed to delete pod ns/web-a due to: its Deployment could not be restarted for delete_options.surge: denied. " +
			"Grant the right that is missing. Node n stays cordoned."},
	} {
		cluster := newCluster(pod("web-a", ofDeployment("web", "v1"), ready))
		cluster.deployment, cluster.fault = settledDeployment(), failing("restart", c.fault)
		out := cluster.drain(t, surging)
		expect(t, "the drain", c.want, cluster.restarts, cluster.asked, out.Touched, out.err)
	}
}

var surging = with(func(o *Order) { o.Surge, o.TerminateGracePeriod = true, new(5) })

// settleAfter finishes the Deployment's rollout.
func (c *cluster) settleAfter(pause time.Duration) {
	time.AfterFunc(pause, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.deployment.Status = settledDeployment().Status
	})
}

func TestADeploymentThatSettlesWhileABudgetHoldsItsPodIsRestarted(t *testing.T) {
	c := newCluster(pod("web-a", ofDeployment("web", "v1"), ready))
	c.deployment, c.refuse = settledDeployment(), func(*corev1.Pod) error { return errBudget }
	c.deployment.Status.AvailableReplicas = 0
	c.meanwhile = func() { c.settleAfter(12 * time.Second) }
	out := c.drain(t, surging)
	expect(t, "the drain", "1 <nil> []", c.restarts, out.err, out.warnings)
}

func TestAnEarlierRestartsPodOnTheNodeHasToGoToo(t *testing.T) {
	replaces := func(p *corev1.Pod) { p.Annotations = map[string]string{replacesAnnotation: "web-a-1"} }
	for _, c := range []struct {
		replacement *corev1.Pod
		want        string
	}{
		{pod("web-b", ofDeployment("web", "v2"), replaces), "[web-b-1] 0"},
		{pod("web-b", ofDeployment("web", "v2"), replaces, ready), "[] 1"},
	} {
		old := pod("web-a", ofDeployment("web", "v1"), ready)
		cluster := newCluster(old, c.replacement)
		cluster.deployment = settledDeployment()
		cluster.deployment.Spec.Template.Annotations, cluster.deployment.Status.Replicas = c.replacement.Annotations, 2
		cluster.meanwhile = func() {
			cluster.after(time.Second, watch.Deleted, old)
			cluster.settleAfter(2 * time.Second)
		}
		out := cluster.drain(t, surging)
		expect(t, "the drain", c.want+" [web-a web-b][][][] <nil> []", cluster.asked, cluster.restarts, out.lists(), out.err, out.warnings)
	}
}

func TestAReadyNewcomerIsSurged(t *testing.T) {
	c := newCluster(pod("first"))
	c.deployment = settledDeployment()
	c.meanwhile = func() { c.after(time.Second, watch.Added, pod("web-a", ofDeployment("web", "v1"), ready)) }
	out := c.drain(t, surging)
	expect(t, "the drain", "[first-1] 1 <nil>", c.asked, c.restarts, out.err)
}
