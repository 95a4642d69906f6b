package drain

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

type trait func(*corev1.Pod)

func mirror(p *corev1.Pod)   { p.Annotations = map[string]string{corev1.MirrorPodAnnotationKey: ""} }
func finished(p *corev1.Pod) { p.Status.Phase = corev1.PodSucceeded }

func emptyDir(p *corev1.Pod) {
	p.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}}
}

func ownedBy(kind string) trait {
	return func(p *corev1.Pod) { p.OwnerReferences = append(p.OwnerReferences, metav1.OwnerReference{Kind: kind}) }
}

func pod(name string, traits ...trait) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: name, UID: types.UID(name + "-1")}}
	for _, apply := range traits {
		apply(p)
	}
	return p
}

func TestClassify(t *testing.T) {
	all := Options{Force: true, IgnoreDaemonSets: true, DeleteEmptyDirData: true}
	for _, c := range []struct {
		pod     *corev1.Pod
		options Options
		want    verdict
	}{
		{pod("an owned pod goes", ownedBy("Anything")), Options{}, remove},
		{pod("a bare pod blocks"), Options{}, blockUnmanaged},
		{pod("force removes a bare pod"), Options{Force: true}, remove},
		{pod("nothing removes a mirror pod", mirror, finished), all, leaveMirror},
		{pod("a finished pod needs no permission", finished, emptyDir, ownedBy("DaemonSet")), Options{}, remove},
		{pod("any DaemonSet owner blocks", ownedBy("Other"), ownedBy("DaemonSet"), emptyDir), Options{}, blockDaemonSet},
		{pod("a DaemonSet's pod is left", ownedBy("DaemonSet"), emptyDir), all, leave},
		{pod("local storage blocks", ownedBy("Job"), emptyDir), Options{Force: true}, blockLocalStorage},
		{pod("a bare pod with local storage needs force too", emptyDir), Options{DeleteEmptyDirData: true}, blockUnmanaged},
		{pod("with both it goes", emptyDir), all, remove},
	} {
		if got := classify(c.pod, c.options); got != c.want {
			t.Errorf("%s: got %d, want %d", c.pod.Name, got, c.want)
		}
	}
}
