package state

import (
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/kube"
)

// Budget is a PodDisruptionBudget with its parsed selector.
type Budget struct {
	*policyv1.PodDisruptionBudget
	Selector labels.Selector
	// UnreadyPods are those of its pods that do not count as healthy, if they were listed.
	UnreadyPods []*corev1.Pod
}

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
	budget := b.Budgets[0]
	isCurrent := budget.Status.ObservedGeneration >= budget.Generation
	return isCurrent && budget.Status.DesiredHealthy >= budget.Status.ExpectedPods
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
	return &BudgetBlock{Cause: whyNoDisruption(pod, surge, budget.Status), Budgets: budgets}
}

func whyNoDisruption(pod *corev1.Pod, surge Surge, status policyv1.PodDisruptionBudgetStatus) BudgetCause {
	switch {
	case !kube.Ready(pod):
		return BudgetNeedsThisPod
	case status.DesiredHealthy < status.ExpectedPods:
		return BudgetNeedsOtherPods
	case status.ExpectedPods == 1 && kube.DeploymentOf(pod) != "" && !surge.Evaluated:
		return BudgetNeedsSurge
	case status.ExpectedPods == 1:
		return BudgetNeedsOnlyReplica
	default:
		return BudgetNeedsAllPods
	}
}

// UnreadyPods lists the unfinished pods that are not ready. Terminating ones come last, as they are the least likely
// to be the trouble.
func UnreadyPods(pods []corev1.Pod) []*corev1.Pod {
	var staying, terminating []*corev1.Pod
	for i := range pods {
		pod := &pods[i]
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
