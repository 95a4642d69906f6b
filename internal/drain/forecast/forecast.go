// Package forecast says beforehand what would hold a drain up, or what it would harm: objects in, blockers out. It
// does no I/O and reads no clock.
//
// It reports only what is certain for the objects as they are. An object that it was not given can hide a blocker, but
// never adds one.
package forecast

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
)

// Cause is the kind of a blocker. Playbooks compare its values.
type Cause string

const (
	// CauseBudget means that disruption budgets refuse the eviction, and would however long the drain waited.
	CauseBudget Cause = "budget"
	// CauseNoNode means that no node that stays can take the pod's replacement.
	CauseNoNode Cause = "no_node"
	// CauseJob means that a running Job would be interrupted.
	CauseJob Cause = "job"
	// CauseRefused means that an admission rule has refused a dry run of the eviction.
	CauseRefused Cause = "refused"
	// CauseUnmanaged means that no controller would recreate the pod.
	CauseUnmanaged Cause = "unmanaged"
	// CauseLocalStorage means that the pod would lose the data of an emptyDir volume.
	CauseLocalStorage Cause = "local_storage"
	// CauseDaemonSet means that a DaemonSet manages the pod.
	CauseDaemonSet Cause = "daemonset"
)

// Blocker is one trouble of one pod. A pod may have several.
type Blocker struct {
	Pod   *corev1.Pod
	Cause Cause
	// Budget is set for CauseBudget.
	Budget *state.BudgetBlock
	// NoNode is set for CauseNoNode.
	NoNode *NoNode
	// Refusal is set for CauseRefused.
	Refusal error
}

// Cluster is what was read of a cluster. Any part may be missing.
type Cluster struct {
	Nodes []corev1.Node
	// Pods are those of all nodes.
	Pods    []corev1.Pod
	Budgets state.BudgetIndex
	Volumes []corev1.PersistentVolume
	// Refusals has the errors of the dry-run evictions that were refused.
	Refusals map[types.UID]error
}

// Drain is the drain to forecast.
type Drain struct {
	// Nodes are all cordoned before the first pod moves.
	Nodes []string
	// Pods have to leave those nodes.
	Pods    []*corev1.Pod
	Surges  map[types.UID]state.Surge
	Options state.Options
	// AwaitsNodes means that the drain begins only when some unavailable nodes are back, so any of them may take pods.
	AwaitsNodes bool
}

// Blockers returns the blockers of a drain, sorted by namespace, name and cause.
func Blockers(cluster Cluster, drain Drain) []Blocker {
	var blockers []Blocker
	for _, pod := range drain.Pods {
		for _, cause := range drain.filterCauses(pod) {
			blockers = append(blockers, Blocker{Pod: pod, Cause: cause})
		}
		if state.ProtectionOf(pod).Job != "" && drain.Options.WaitForJobs == 0 {
			blockers = append(blockers, Blocker{Pod: pod, Cause: CauseJob})
		}
	}
	for _, pod := range drain.NeedEviction() {
		if refusal := cluster.Refusals[pod.UID]; refusal != nil {
			blockers = append(blockers, Blocker{Pod: pod, Cause: CauseRefused, Refusal: refusal})
		}
	}
	blockers = slices.Concat(blockers, findHeldByBudgets(cluster.Budgets, drain), findUnplaced(cluster, drain))
	slices.SortFunc(blockers, func(a, b Blocker) int {
		return cmp.Or(
			cmp.Compare(a.Pod.Namespace, b.Pod.Namespace),
			cmp.Compare(a.Pod.Name, b.Pod.Name),
			cmp.Compare(a.Cause, b.Cause))
	})
	return blockers
}

// filterCauses returns all the options that a pod lacks, where the drain names only the first.
func (d Drain) filterCauses(pod *corev1.Pod) []Cause {
	var causes []Cause
	options := d.Options
	switch state.Classify(pod, options) {
	case state.BlockDaemonSet:
		return []Cause{CauseDaemonSet}
	case state.BlockLocalStorage:
		causes = append(causes, CauseLocalStorage)
		options.DeleteEmptyDirData = true
	}
	hasNoOwner := state.Classify(pod, options) == state.BlockUnmanaged
	if hasNoOwner || (state.HasOnlyNonControllerOwners(pod) && !options.Force) {
		causes = append(causes, CauseUnmanaged)
	}
	return causes
}

// NeedEviction lists the pods that can leave only if their eviction is allowed.
func (d Drain) NeedEviction() []*corev1.Pod {
	if d.Options.DisableEviction || d.Options.DeleteAfter > 0 {
		return nil
	}
	return d.podsWhere(func(pod *corev1.Pod) bool {
		maySurge := d.Options.Surge && state.IsSurgeCandidate(pod) && !d.Surges[pod.UID].IsRuledOut()
		return d.Options.NeedsRequest(pod) && !maySurge
	})
}

// NeedNode lists the pods whose replacements are yet to find a node. Whether a Job gets another pod depends on its
// backoffLimit, so its pods are not among them.
func (d Drain) NeedNode() []*corev1.Pod {
	return d.podsWhere(func(pod *corev1.Pod) bool {
		isRunning := pod.DeletionTimestamp == nil
		return isRunning && state.WillBeReplaced(pod) && state.ProtectionOf(pod).Job == ""
	})
}

// NeedsBudgets reports whether a budget could refuse a request for one of the pods, if only for a time.
func (d Drain) NeedsBudgets() bool {
	return !d.Options.DisableEviction && len(d.podsWhere(d.Options.NeedsRequest)) > 0
}

// podsWhere includes the pods that the filters block, as those are removed once the user has set the option. The pods
// of a DaemonSet are then ignored.
func (d Drain) podsWhere(matches func(*corev1.Pod) bool) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, pod := range d.Pods {
		if state.Classify(pod, d.Options) != state.BlockDaemonSet && matches(pod) {
			pods = append(pods, pod)
		}
	}
	return pods
}
