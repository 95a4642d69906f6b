package state

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/kube"
)

// Budget is a PodDisruptionBudget with its parsed selector.
type Budget struct {
	*policyv1.PodDisruptionBudget
	Selector labels.Selector
	// UnreadyPods are those of its pods that do not count as healthy, if they were listed.
	UnreadyPods []*corev1.Pod
	// unfinishedPods is 0 unless its pods were listed.
	unfinishedPods int32
}

// SetPods takes all the pods that the budget selects.
func (b *Budget) SetPods(pods []*corev1.Pod) {
	b.UnreadyPods = UnreadyPods(pods)
	b.unfinishedPods = int32(len(slices.DeleteFunc(slices.Clone(pods), kube.Finished)))
}

// expectsListedPods reports whether the budget's ExpectedPods are those that exist, finished ones included, and those
// were listed. That is so for a minAvailable that is a number. Otherwise they are the replicas of the workloads.
func (b *Budget) expectsListedPods() bool {
	return b.unfinishedPods > 0 && b.Spec.MinAvailable != nil && b.Spec.MinAvailable.Type == intstr.Int
}

// mostHealthy returns how many healthy pods waiting can bring the budget. isKnown is false while a StatefulSet has a
// pod that is not ready, as it creates no further one until then.
func (b *Budget) mostHealthy() (count int32, isKnown bool) {
	if !b.expectsListedPods() {
		return b.Status.ExpectedPods, true
	}
	mayGetMore := slices.ContainsFunc(b.UnreadyPods, func(pod *corev1.Pod) bool {
		return kube.ControllerOf(pod).Kind == "StatefulSet"
	})
	return b.unfinishedPods, !mayGetMore
}

// mayOpen reports whether the budget may allow a disruption once its pods are ready.
func (b *Budget) mayOpen() bool {
	most, isKnown := b.mostHealthy()
	return !isKnown || most > b.Status.DesiredHealthy
}

// SparePods returns how many healthy pods can be evicted at most, if nothing replaces them.
func (b *Budget) SparePods() (count int, isKnown bool) {
	most, isKnown := b.mostHealthy()
	return int(most - b.Status.DesiredHealthy), isKnown && b.expectsListedPods() && b.isCurrent()
}

func (b *Budget) isCurrent() bool { return b.Status.ObservedGeneration >= b.Generation }

// AllowsDisruption reports whether a healthy pod may be evicted now.
func (b *Budget) AllowsDisruption() bool { return b.Status.DisruptionsAllowed > 0 }

// allowsUnreadyEviction reports whether a pod that is not ready may go, although the budget allows no disruption.
func (b *Budget) allowsUnreadyEviction() bool {
	if policy := b.Spec.UnhealthyPodEvictionPolicy; policy != nil && *policy == policyv1.AlwaysAllow {
		return true
	}
	return b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
}

// BudgetCause says why disruption budgets refuse an eviction.
type BudgetCause int

const (
	// BudgetsOverlap means that several budgets select the pod.
	BudgetsOverlap BudgetCause = iota
	// BudgetSyncFailed means that the controller cannot compute the budget's status.
	BudgetSyncFailed
	// BudgetNeedsThisPod means that the pod is not ready, and the budget protects it all the same.
	BudgetNeedsThisPod
	// BudgetNeedsOtherPods means that the budget will open when its other pods are ready.
	BudgetNeedsOtherPods
	// BudgetNeedsSurge is BudgetNeedsOnlyReplica for a Deployment that Options.Surge might move.
	BudgetNeedsSurge
	// BudgetNeedsOnlyReplica means that the budget has one pod, and needs it.
	BudgetNeedsOnlyReplica
	// BudgetNeedsAllPods means that the budget can spare no pod even when all are healthy.
	BudgetNeedsAllPods
	// BudgetGetsNoReplacements means that the budget will close for good, as nothing replaces the pods that it lets go.
	BudgetGetsNoReplacements
)

// BudgetBlock is the Reason of a pod whose eviction its budgets would refuse now.
type BudgetBlock struct {
	Cause BudgetCause
	// Budgets has one element, unless they overlap.
	Budgets []*Budget
	// SyncError is the controller's message for BudgetSyncFailed.
	SyncError string
}

// IsPermanent reports whether the budgets would refuse the eviction even if all their pods were healthy.
func (b *BudgetBlock) IsPermanent() bool {
	if b.Cause == BudgetsOverlap || b.Cause == BudgetSyncFailed {
		return true
	}
	return b.Budgets[0].isCurrent() && !b.Budgets[0].mayOpen()
}

// CheckBudgets returns nil if the budgets that select a pod would allow its eviction now.
func CheckBudgets(pod *corev1.Pod, surge Surge, budgets []*Budget) *BudgetBlock {
	isExempt := kube.Finished(pod) || pod.Status.Phase == corev1.PodPending || pod.DeletionTimestamp != nil
	if isExempt || len(budgets) == 0 {
		return nil
	}
	if len(budgets) > 1 {
		return &BudgetBlock{Cause: BudgetsOverlap, Budgets: budgets}
	}
	budget := budgets[0]
	if budget.AllowsDisruption() || (!kube.Ready(pod) && budget.allowsUnreadyEviction()) {
		return nil
	}
	for _, condition := range budget.Status.Conditions {
		if condition.Reason == policyv1.SyncFailedReason {
			return &BudgetBlock{Cause: BudgetSyncFailed, Budgets: budgets, SyncError: condition.Message}
		}
	}
	return &BudgetBlock{Cause: whyNoDisruption(pod, surge, budget), Budgets: budgets}
}

func whyNoDisruption(pod *corev1.Pod, surge Surge, budget *Budget) BudgetCause {
	most, _ := budget.mostHealthy()
	switch {
	case !kube.Ready(pod):
		return BudgetNeedsThisPod
	case most > budget.Status.DesiredHealthy:
		return BudgetNeedsOtherPods
	case most == 1 && kube.DeploymentOf(pod) != "" && !surge.Evaluated:
		return BudgetNeedsSurge
	case most == 1:
		return BudgetNeedsOnlyReplica
	default:
		return BudgetNeedsAllPods
	}
}

// UnreadyPods lists the unfinished pods that are not ready. Terminating ones come last, as they are the least likely
// to be the trouble.
func UnreadyPods(pods []*corev1.Pod) []*corev1.Pod {
	var staying, terminating []*corev1.Pod
	for _, pod := range pods {
		if kube.Ready(pod) || kube.Finished(pod) {
			continue
		}
		if pod.DeletionTimestamp == nil {
			staying = append(staying, pod)
		} else {
			terminating = append(terminating, pod)
		}
	}
	return append(staying, terminating...)
}
