package state

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/kube"
)

// Action is what a drain does about one pod.
type Action int

const (
	// Remove evicts or deletes the pod.
	Remove Action = iota
	// IgnoreDaemonSet leaves a pod of a DaemonSet.
	IgnoreDaemonSet
	// IgnoreMirror leaves the mirror of a static pod, which the API server cannot remove.
	IgnoreMirror
	// IgnoreOwn leaves the pod in which this process runs.
	IgnoreOwn
	// IgnoreExcludedNamespace leaves a pod of Options.ExcludeNamespaces.
	IgnoreExcludedNamespace
	// IgnoreExcludedLabels leaves a pod that matches one of Options.ExcludeSelectors.
	IgnoreExcludedLabels
	// IgnoreReturned leaves a pod that came in place of an evicted one. To evict it would only bring the next.
	IgnoreReturned
	// FollowUpOnly waits for the replacement or the volumes of a pod that an earlier drain has evicted.
	FollowUpOnly
	// BlockUnmanaged fails the drain for a pod that nothing would recreate.
	BlockUnmanaged
	// BlockLocalStorage fails the drain for a pod that would lose the data of an emptyDir volume.
	BlockLocalStorage
	// BlockDaemonSet fails the drain for a pod of a DaemonSet.
	BlockDaemonSet
)

// ignoreActions are those of the pods that an Outcome lists as ignored.
var ignoreActions = []Action{IgnoreDaemonSet, IgnoreMirror, IgnoreOwn, IgnoreExcludedNamespace, IgnoreExcludedLabels}

// BlocksDrain reports whether the pod has to leave the node, and may not be removed.
func (a Action) BlocksDrain() bool {
	return a == BlockUnmanaged || a == BlockLocalStorage || a == BlockDaemonSet
}

// mustLeave reports whether the node is not drained while the pod is on it.
func (a Action) mustLeave() bool { return a == Remove || a.BlocksDrain() }

// Classify returns the action for a pod, as far as the pod alone tells.
func Classify(pod *corev1.Pod, options Options) Action {
	matches := func(selector labels.Selector) bool { return selector.Matches(labels.Set(pod.Labels)) }
	switch {
	case slices.Contains(options.ExcludeNamespaces, pod.Namespace):
		return IgnoreExcludedNamespace
	case slices.ContainsFunc(options.ExcludeSelectors, matches):
		return IgnoreExcludedLabels
	case isMirror(pod):
		return IgnoreMirror
	case kube.Finished(pod):
		return Remove
	case isOwnedByDaemonSet(pod) && options.IgnoreDaemonSets:
		return IgnoreDaemonSet
	case isOwnedByDaemonSet(pod):
		return BlockDaemonSet
	case hasEmptyDir(pod) && !options.DeleteEmptyDirData:
		return BlockLocalStorage
	case len(pod.OwnerReferences) == 0 && !options.Force:
		return BlockUnmanaged
	default:
		return Remove
	}
}
