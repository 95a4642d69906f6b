package drain

import (
	"bytes"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
)

// verdict is what a drain does about one pod.
type verdict int

const (
	remove verdict = iota
	leaveDaemon
	leaveMirror
	leaveReturned
	leaveOwn       // the task runs in it
	evictedEarlier // by another task, which has left its replacement or volumes to wait for
	blockUnmanaged
	blockLocalStorage
	blockDaemonSet
)

// obstacles are in the order in which the message lists them. Its wording is kubernetes.core's, with the
// misspelling of ignore_daemonsets, since playbooks match it.
var obstacles = []struct {
	verdict                 verdict
	message, reason, option string
}{
	{blockUnmanaged, "cannot delete Pods not managed by ReplicationController, ReplicaSet, Job, DaemonSet or StatefulSet (use option force set to yes)", "no controller would recreate it", "force"},
	{blockLocalStorage, "cannot delete Pods with local storage", "it has local storage", "delete_emptydir_data"},
	{blockDaemonSet, "cannot delete DaemonSet-managed Pods (use option ignore_daemonset set to yes)", "a DaemonSet manages it", "ignore_daemonsets"},
}

func (v verdict) blocks() bool { return v >= blockUnmanaged }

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
		return leaveDaemon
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

// isCritical holds for the classes system-cluster-critical and system-node-critical; no other may go that high.
func isCritical(pod *corev1.Pod) bool {
	return pod.Spec.Priority != nil && *pod.Spec.Priority >= 2_000_000_000
}

// isPinned reports whether a pod was created with its nodeName. The scheduler's binding leaves no managed field.
func isPinned(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:nodeName"`))
	})
}

// isReplaced reports whether another pod will take this one's place.
func isReplaced(pod *corev1.Pod) bool { return kube.ControllerOf(pod).UID != "" && !kube.Finished(pod) }

// hasNoController holds for a running pod that has owners, none of which would recreate it.
func hasNoController(pod *corev1.Pod) bool {
	return len(pod.OwnerReferences) > 0 && metav1.GetControllerOf(pod) == nil && !kube.Finished(pod)
}

// ignoresCordon reports whether a pod can land on a cordoned node.
func ignoresCordon(pod *corev1.Pod) bool { return isPinned(pod) || toleratesCordon(pod) }

func toleratesCordon(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool {
		return (t.Key == "" || t.Key == corev1.TaintNodeUnschedulable) && t.Value == "" && (t.Effect == "" || t.Effect == corev1.TaintEffectNoSchedule)
	})
}

func name(pod *corev1.Pod) string { return pod.Namespace + "/" + pod.Name }

func names(accounts []*account) []string {
	return pick.Each(accounts, func(a *account) string { return name(a.pod) })
}

// deletionErrors is kubernetes.core's message for the pods that may not be removed.
func deletionErrors(blocking []*account) string {
	parts := []string{"Pod deletion errors:"}
	for _, obstacle := range obstacles {
		if pods := pick.Where(blocking, func(a *account) bool { return a.verdict == obstacle.verdict }); len(pods) > 0 {
			parts = append(parts, obstacle.message+": "+strings.Join(names(pods), ",")+".")
		}
	}
	return strings.Join(parts, " ")
}
