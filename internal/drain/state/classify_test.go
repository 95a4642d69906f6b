package state

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/fake"
)

func TestClassify(t *testing.T) {
	none := Options{}
	force := Options{Force: true}
	all := Options{Force: true, IgnoreDaemonSets: true, DeleteEmptyDirData: true}
	daemon := fake.OwnedBy("DaemonSet")
	for _, c := range []struct {
		pod     *corev1.Pod
		options Options
		want    Action
	}{
		{fake.Pod("an owned pod goes", fake.OwnedBy("Anything")), none, Remove},
		{fake.Pod("a bare pod blocks"), none, BlockUnmanaged},
		{fake.Pod("force removes a bare pod"), force, Remove},
		{fake.Pod("nothing removes a mirror pod", fake.Mirror, fake.Finished), all, IgnoreMirror},
		{fake.Pod("a finished pod needs no option", fake.Finished, fake.EmptyDir, daemon), none, Remove},
		{fake.Pod("any DaemonSet owner blocks", fake.OwnedBy("Other"), daemon, fake.EmptyDir), none, BlockDaemonSet},
		{fake.Pod("a DaemonSet's pod is left", daemon, fake.EmptyDir), all, IgnoreDaemonSet},
		{fake.Pod("local storage blocks", fake.OwnedBy("Job"), fake.EmptyDir), force, BlockLocalStorage},
		{fake.Pod("a bare pod with local storage", fake.EmptyDir), Options{DeleteEmptyDirData: true}, BlockUnmanaged},
		{fake.Pod("with both options it goes", fake.EmptyDir), all, Remove},
	} {
		if got := Classify(c.pod, c.options); got != c.want {
			t.Errorf("%s: got %d, want %d", c.pod.Name, got, c.want)
		}
	}
}
