package drain

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/kube"
)

// verdict is what a drain does about one pod.
type verdict int

const (
	remove verdict = iota
	leave
	leaveMirror
	blockUnmanaged
	blockLocalStorage
	blockDaemonSet
)

// obstacles are in the order in which the message lists them. The wording is kubernetes.core's, with its
// misspelling of ignore_daemonsets, since playbooks match it.
var obstacles = []struct {
	verdict verdict
	text    string
}{
	{blockUnmanaged, "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet (use option force set to yes)"},
	{blockLocalStorage, "cannot delete Pods with local storage"},
	{blockDaemonSet, "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)"},
}

func classify(pod *corev1.Pod, o Options) verdict {
	_, mirror := pod.Annotations[corev1.MirrorPodAnnotationKey]
	daemon := slices.ContainsFunc(pod.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "DaemonSet" })
	emptyDir := slices.ContainsFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool { return volume.EmptyDir != nil })
	switch {
	case mirror:
		return leaveMirror
	case kube.Finished(pod):
		return remove
	case daemon && o.IgnoreDaemonSets:
		return leave
	case daemon:
		return blockDaemonSet
	case emptyDir && !o.DeleteEmptyDirData:
		return blockLocalStorage
	case len(pod.OwnerReferences) == 0 && !o.Force:
		return blockUnmanaged
	default:
		return remove
	}
}

// plan holds a node's pods by verdict.
type plan map[verdict][]*corev1.Pod

func decide(pods []corev1.Pod, o Options) plan {
	p := plan{}
	for i := range pods {
		v := classify(&pods[i], o)
		p[v] = append(p[v], &pods[i])
	}
	return p
}

// blocked returns why no pod may be touched, or nil.
func (p plan) blocked() error {
	var reasons []string
	for _, obstacle := range obstacles {
		if pods := p[obstacle.verdict]; len(pods) > 0 {
			reasons = append(reasons, obstacle.text+": "+names(pods)+".")
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	return errors.New("Pod deletion errors: " + strings.Join(reasons, " "))
}

func name(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func names(pods []*corev1.Pod) string {
	list := make([]string, len(pods))
	for i, pod := range pods {
		list[i] = name(pod)
	}
	return strings.Join(list, ",")
}
