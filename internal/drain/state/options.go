package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// Options say which pods may be removed, how, and what is waited for.
type Options struct {
	// Force allows the removal of pods that have no owner.
	Force bool
	// IgnoreDaemonSets leaves the pods of DaemonSets. Otherwise they block the drain.
	IgnoreDaemonSets bool
	// DeleteEmptyDirData allows the removal of pods that have an emptyDir volume.
	DeleteEmptyDirData bool
	// OwnPod is the pod in which this process runs, if any. It is left on the node.
	OwnPod types.UID
	// ExcludeNamespaces are those whose pods are left on the node.
	ExcludeNamespaces []string
	// ExcludeSelectors leave each pod that matches one of them on the node.
	ExcludeSelectors []labels.Selector
	// ReplacesPodOfOtherNode reports whether a pod takes the place of one that the same task has evicted from another
	// node. It is asked at most once about a pod, and is nil if there is no other node.
	ReplacesPodOfOtherNode func(*corev1.Pod) bool

	// DisableEviction deletes pods, which bypasses their disruption budgets.
	DisableEviction bool
	// GracePeriodSeconds replaces each pod's own grace period, unless it is nil.
	GracePeriodSeconds *int64
	// Surge restarts a Deployment that has one replica, so that its new pod is ready before the old one stops.
	Surge bool
	// CriticalLast keeps the system-critical pods until all others are gone.
	CriticalLast bool
	// WaitForJobs is how long the pods that have a Protection get to finish, from the start of the node's drain.
	WaitForJobs time.Duration
	// DeleteAfter deletes a pod whose eviction is still refused this long after the first refusal. 0 deletes none.
	DeleteAfter time.Duration

	// Wait waits until the pods are gone. Without it, an accepted request is enough.
	Wait bool
	// WaitForReplacements also waits until each workload has as many ready pods as before.
	WaitForReplacements bool
	// WaitForVolumeDetach also waits until the pods' volumes have left the node.
	WaitForVolumeDetach bool
	// SkipWaitForDeleteTimeout ends the wait for a pod this long after its deletion timestamp. 0 skips no pod.
	SkipWaitForDeleteTimeout time.Duration
	// MaxDelay limits the delay between polls and between retries. A value below MinDelay counts as MinDelay.
	MaxDelay time.Duration
}

// NeedsRequest reports whether a request to remove a pod would change anything. For a pod that is already
// terminating, it can only shorten the grace period.
func (o Options) NeedsRequest(pod *corev1.Pod) bool {
	current := pod.DeletionGracePeriodSeconds
	if current == nil {
		return true
	}
	return o.GracePeriodSeconds != nil && *o.GracePeriodSeconds < *current
}

// skipAt returns when a terminating pod is no longer waited for, or the zero time for never.
func (o Options) skipAt(pod *corev1.Pod) time.Time {
	if o.SkipWaitForDeleteTimeout == 0 || pod.DeletionTimestamp == nil {
		return time.Time{}
	}
	return pod.DeletionTimestamp.Add(o.SkipWaitForDeleteTimeout)
}
