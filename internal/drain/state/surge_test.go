package state

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/drain/fake"
	"ferry.kube/internal/kube"
)

func rollingUpdate(maxSurge, maxUnavailable string) func(*kube.Workload) {
	return func(deployment *kube.Workload) {
		deployment.Spec.Strategy.RollingUpdate.MaxSurge = intstr.Parse(maxSurge)
		deployment.Spec.Strategy.RollingUpdate.MaxUnavailable = intstr.Parse(maxUnavailable)
	}
}

func TestWhenARestartIsSafe(t *testing.T) {
	const safe, notRolledOut = "<nil>", "it is not fully rolled out"
	stopsFirst := func(counts string) string {
		return "its maxSurge and maxUnavailable come to " + counts + ", so the old pod would stop first"
	}
	owned := func(d *kube.Workload) {
		d.Metadata.OwnerReferences = []metav1.OwnerReference{{Kind: "Shop", Name: "s"}}
	}
	for i, c := range []struct {
		edit func(*kube.Workload)
		want string
	}{
		{rollingUpdate("25%", "25%"), safe},
		{rollingUpdate("1%", "99%"), safe},
		{rollingUpdate("2", "0"), safe},
		{rollingUpdate("1", "1"), stopsFirst("1 and 1")},
		{rollingUpdate("25%", "100%"), stopsFirst("1 and 1")},
		{rollingUpdate("0", "25%"), stopsFirst("0 and 0")},
		{func(d *kube.Workload) { d.Spec.Strategy.Type = "Recreate" }, "its strategy is Recreate"},
		{func(d *kube.Workload) { d.Spec.Replicas = 2 }, "it has 2 replicas"},
		{func(d *kube.Workload) { d.Spec.Paused = true }, "it is paused"},
		{owned, "it is owned by Shop s, which may undo the restart"},
		{func(d *kube.Workload) { d.Spec.Template.Spec.NodeName = "n" }, "its pods are pinned by nodeName"},
		{func(d *kube.Workload) { d.Metadata.Generation++ }, notRolledOut},
		{func(d *kube.Workload) { d.Status.Replicas = 2 }, notRolledOut},
		{func(d *kube.Workload) { d.Status.UpdatedReplicas = 0 }, notRolledOut},
		{func(d *kube.Workload) { d.Status.AvailableReplicas = 0 }, notRolledOut},
	} {
		deployment := fake.Deployment()
		c.edit(deployment)
		surge := EvaluateSurge(fake.Pod("web-a", fake.Ready), deployment)
		if got := fmt.Sprint(surge.Obstacle); got != c.want {
			t.Errorf("row %d: got %q, want %q", i, got, c.want)
		}
		if want := c.want != safe && c.want != notRolledOut; surge.IsRuledOut() != want {
			t.Errorf("row %d: ruled out is %v, want %v", i, surge.IsRuledOut(), want)
		}
	}
}

func TestAClaimThatTheNewPodCouldNotMountRulesARestartOut(t *testing.T) {
	withMode := func(mode corev1.PersistentVolumeAccessMode) *corev1.PersistentVolumeClaim {
		spec := corev1.PersistentVolumeClaimSpec{AccessModes: []corev1.PersistentVolumeAccessMode{mode}}
		return &corev1.PersistentVolumeClaim{Spec: spec}
	}
	for want, claim := range map[string]*corev1.PersistentVolumeClaim{
		"<nil>":                              withMode(corev1.ReadWriteMany),
		"its claim data is ReadWriteOnce":    withMode(corev1.ReadWriteOnce),
		"its claim data is ReadWriteOncePod": withMode(corev1.ReadWriteOncePod),
		"its claim data was deleted":         nil,
	} {
		surge := EvaluateSurge(fake.Pod("web-a", fake.Ready), fake.Deployment()).WithClaim("data", claim)
		if got := fmt.Sprint(surge.Obstacle); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
