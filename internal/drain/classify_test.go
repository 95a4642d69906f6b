package drain

import (
	"testing"
	"time"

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

func controlledBy(kind, name string) trait {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: name, UID: types.UID(name), Controller: new(true)}}
	}
}

func ofDeployment(name, hash string) trait {
	return func(p *corev1.Pod) {
		controlledBy("ReplicaSet", name+"-"+hash)(p)
		p.Labels = map[string]string{"pod-template-hash": hash}
	}
}

func critical(p *corev1.Pod) { p.Spec.Priority = new(int32(2_000_000_000)) }
func tolerant(p *corev1.Pod) {
	p.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
}

func ready(p *corev1.Pod) {
	p.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
}

// ending makes a pod's grace period of 30 s end at a time.
func ending(at time.Time) trait {
	return func(p *corev1.Pod) {
		p.DeletionTimestamp, p.DeletionGracePeriodSeconds = &metav1.Time{Time: at}, new(int64(30))
	}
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
		{pod("a DaemonSet's pod is left", ownedBy("DaemonSet"), emptyDir), all, leaveDaemon},
		{pod("local storage blocks", ownedBy("Job"), emptyDir), Options{Force: true}, blockLocalStorage},
		{pod("a bare pod with local storage needs force too", emptyDir), Options{DeleteEmptyDirData: true}, blockUnmanaged},
		{pod("with both it goes", emptyDir), all, remove},
	} {
		if got := classify(c.pod, c.options); got != c.want {
			t.Errorf("%s: got %d, want %d", c.pod.Name, got, c.want)
		}
	}
}
