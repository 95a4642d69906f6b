package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"ferry.kube/internal/kube"
)

// cleanupTime is how long a busy kubelet may take, after a pod's grace period, to remove its sandbox and volumes.
const cleanupTime = 30 * time.Second

// Details is what the cluster tells about the pods that remain. Any part may be missing.
type Details struct {
	// NodeProblem says why the node is not Ready.
	NodeProblem error
	// Budgets has the budgets that select each pod.
	Budgets map[types.UID][]*Budget
	// UnreadyReplacements has the pods that a restart has made for each pod, and that are not ready.
	UnreadyReplacements map[types.UID][]*corev1.Pod
}

// Explain says why each of pods is still on the node.
func (t *Tracker) Explain(pods []*corev1.Pod, details Details, now time.Time) Reasons {
	reasons := Reasons{}
	for _, pod := range pods {
		reasons[pod.UID] = t.explain(t.byUID[pod.UID], details, now)
	}
	return reasons
}

func (t *Tracker) explain(p *podState, details Details, now time.Time) Reason {
	switch {
	case p == t.failed:
		return explainRefusal(p, details)
	case p.action.BlocksDrain() && !t.isSkipped(p, now):
		return p.action
	case p.pod.DeletionTimestamp != nil:
		return explainTermination(p.pod, details.NodeProblem, now)
	case p.surge.IsRollingOut():
		unready, listed := details.UnreadyReplacements[p.pod.UID]
		return RollingOut{Deployment: p.surge.Deployment, Listed: listed, UnreadyPods: unready}
	case p.request.refusal != nil:
		return explainRefusal(p, details)
	case p.request.accepted:
		return Accepted
	case p.request.inFlight:
		return InFlight
	case t.cordonLifted:
		return Cancelled
	case t.isLeftToFinish(p, now):
		return ProtectionOf(p.pod)
	case isCritical(p.pod) && t.defersCriticalPods(now):
		return DeferredAsCritical
	default:
		return Queued
	}
}

func explainRefusal(p *podState, details Details) Refused {
	err := p.request.refusal
	budgetCause, _ := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause)
	return Refused{
		Err:           err,
		Cause:         refusalCause(err),
		BudgetMessage: budgetCause.Message,
		BudgetBlock:   CheckBudgets(p.pod, p.surge, details.Budgets[p.pod.UID]),
		Surge:         p.surge,
	}
}

func refusalCause(err error) RefusalCause {
	switch {
	case IsBudgetRefusal(err):
		return RefusedByBudget
	case IsBudgetOverlap(err):
		return RefusedByOverlap
	case IsAdmissionRefusal(err):
		return RefusedByAdmission
	case apierrors.IsForbidden(err) && !isBudgetBacklog(err):
		return RefusedByRBAC
	default:
		return RefusedOtherwise
	}
}

func explainTermination(pod *corev1.Pod, nodeProblem error, now time.Time) Terminating {
	reason := Terminating{GracePeriodSeconds: ptr.Deref(pod.DeletionGracePeriodSeconds, 0), Finalizers: pod.Finalizers}
	// The kubelet sets the grace period to 0 when it is done with the pod.
	kubeletIsDone := reason.GracePeriodSeconds == 0 || kube.Finished(pod)
	switch {
	case kubeletIsDone && len(pod.Finalizers) > 0:
		reason.Cause = AwaitsFinalizers
	case nodeProblem != nil:
		reason.Cause = AwaitsNode
		reason.NodeProblem = nodeProblem
	case pod.DeletionTimestamp.After(now):
		reason.Cause = AwaitsGracePeriod
	case pod.DeletionTimestamp.Add(cleanupTime).After(now):
		reason.Cause = AwaitsCleanup
	default:
		reason.Cause = AwaitsKubelet
	}
	return reason
}
