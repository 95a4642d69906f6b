package main

import (
	"cmp"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// explanation is a state.Reason in words.
type explanation struct {
	lead   string // introduces the reason in a message, with %s for the pod
	reason string
	remedy string
}

const (
	leadRefused      = "Failed to delete pod %s due to: " // kubernetes.core's words
	leadTerminating  = "Pod %s is still terminating: "
	leadRemains      = "Pod %s remains: "
	leadEvicted      = "Pod %s was evicted, but "
	leadNotEvictable = "Pod %s cannot be evicted now, as "

	orRaiseTimeout = "or raise delete_options.wait_timeout"
	orSkipWait     = "or set delete_options.skip_wait_for_delete_timeout"
	overlapRemedy  = "Make one budget at most select each pod"
	jobRemedy      = "To let such pods finish, set delete_options.wait_for_jobs"

	noControllerReason = "none of its owners is a controller, so it may not come back"
)

// fixedExplanations has the reasons that carry no details.
var fixedExplanations = map[state.Reason]explanation{
	state.IgnoreDaemonSet: {reason: "a DaemonSet manages it"},
	state.IgnoreMirror:    {reason: "it mirrors a static pod"},
	state.IgnoreOwn:       {reason: "this task runs in it"},
	state.IgnoreReturned:  {reason: "it took the place of an evicted pod"},
	state.PinnedToNode{}:  {reason: "it is pinned by nodeName, so its successor would come back"},

	state.IgnoreExcludedNamespace: {reason: "exclude_namespaces has its namespace"},
	state.IgnoreExcludedLabels:    {reason: "it matches exclude_selectors"},

	state.BlockUnmanaged:    {leadRemains, "no controller would recreate it", "Set delete_options.force"},
	state.BlockLocalStorage: {leadRemains, "it has local storage", "Set delete_options.delete_emptydir_data"},
	state.BlockDaemonSet:    {leadRemains, "a DaemonSet manages it", "Set delete_options.ignore_daemonsets"},

	state.NotStarted: {reason: "the drain could not begin"},
	state.Queued:     {lead: leadRemains, reason: "its turn had not come"},
	state.Cancelled:  {lead: leadRemains, reason: "the cordon was lifted, so it was not evicted"},
	state.DeferredAsCritical: {
		lead:   leadRemains,
		reason: "it is system-critical, and critical_last keeps it until the other pods are gone",
	},
	state.InFlight: {
		lead:   leadRemains,
		reason: "the request to remove it got no answer",
		remedy: "Check the link, the API server and its admission webhooks",
	},
	state.Accepted: {
		lead:   leadTerminating,
		reason: "the request to remove it was not refused, but it was not seen to go",
		remedy: "Run the task again",
	},
}

// explainReason returns the zero value for nil.
func explainReason(reason state.Reason) explanation {
	switch reason := reason.(type) {
	case state.Refused:
		return explainRefusal(reason)
	case *state.BudgetBlock:
		return explainBudgetBlock(reason)
	case state.Terminating:
		return explainTermination(reason)
	case state.RollingOut:
		return explainRollout(reason)
	case state.ReplacementsMissing:
		return explainMissingReplacements(reason)
	case state.VolumeAttached:
		return explainAttachedVolume(reason)
	case state.Protection:
		return explanation{
			leadRemains, "wait_for_jobs lets it finish, as " + describeProtection(reason),
			"Run the task again later, " + orRaiseTimeout,
		}
	default:
		return fixedExplanations[reason]
	}
}

var refusalRemedies = map[state.RefusalCause]string{
	state.RefusedByBudget:    "Get the budget's pods ready, relax it, " + orRaiseTimeout,
	state.RefusedByOverlap:   overlapRemedy,
	state.RefusedByAdmission: "Do what the admission rule asks, or have its owner exempt the pod",
	state.RefusedByRBAC:      "Check the user's RBAC permissions, and any proxy in front of the API server",
	state.RefusedOtherwise:   "Run the task again when that error is gone",
}

func explainRefusal(refused state.Refused) explanation {
	detail := refused.BudgetMessage
	remedy := refusalRemedies[refused.Cause]
	if refused.Cause == state.RefusedOtherwise || refused.Cause == state.RefusedByRBAC {
		// The error itself may tell more, as that of an expired token or a proxy does.
		remedy = cmp.Or(message.RemedyFor(refused.Err), remedy)
	}
	if refused.BudgetBlock != nil {
		block := explainBudgetBlock(refused.BudgetBlock)
		detail = block.reason
		remedy = block.remedy
	}
	reason := message.Sentences(describeError(refused.Err), detail)
	if refused.Surge.FellBack() {
		reason = message.Sentences(reason, "The option "+describeSurge(refused.Surge))
	}
	return explanation{leadRefused, reason, remedy}
}

var budgetRemedies = map[state.BudgetCause]string{
	state.BudgetsOverlap:         overlapRemedy,
	state.BudgetSyncFailed:       "Correct the budget",
	state.BudgetNeedsThisPod:     "Get the pod ready, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow",
	state.BudgetNeedsOtherPods:   "Get the budget's pods ready, " + orRaiseTimeout,
	state.BudgetNeedsSurge:       "Add a replica, relax the budget, or set delete_options.surge",
	state.BudgetNeedsOnlyReplica: "Add a replica, or relax the budget",
	state.BudgetNeedsAllPods:     "Relax the budget, which can spare no pod even when all are healthy",

	state.BudgetGetsNoReplacements: "Relax the budget, or first start such a pod on another node",
}

func explainBudgetBlock(block *state.BudgetBlock) explanation {
	return explanation{leadNotEvictable, describeBudgetBlock(block), budgetRemedies[block.Cause]}
}

func describeBudgetBlock(block *state.BudgetBlock) string {
	var names []string
	for _, budget := range block.Budgets {
		names = append(names, state.NameOf(budget).String())
	}
	if block.Cause == state.BudgetsOverlap {
		return "the disruption budgets " + someOf(names) + " overlap"
	}
	if block.Cause == state.BudgetSyncFailed {
		return fmt.Sprintf("the disruption budget %s cannot be computed: %s", names[0], block.SyncError)
	}
	budget := block.Budgets[0]
	if block.Cause == state.BudgetGetsNoReplacements {
		return fmt.Sprintf("the disruption budget %s needs %d healthy pod(s), and nothing replaces the evicted ones",
			names[0], budget.Status.DesiredHealthy)
	}
	text := fmt.Sprintf("the disruption budget %s allows no disruption: %d of its %d pods are healthy, and it needs %d",
		names[0], budget.Status.CurrentHealthy, budget.Status.ExpectedPods, budget.Status.DesiredHealthy)
	if len(budget.UnreadyPods) > 0 {
		text += "; " + describeUnready(budget.UnreadyPods)
	}
	return text
}

func explainTermination(terminating state.Terminating) explanation {
	var reason, remedy string
	switch terminating.Cause {
	case state.AwaitsFinalizers:
		remedy = "Check the controller behind the finalizer, " + orSkipWait
	case state.AwaitsNode:
		reason = "the node is unreachable or not ready, as " + describeError(terminating.NodeProblem)
		remedy = "Bring the node back, " + orSkipWait
	case state.AwaitsGracePeriod:
		// A shorter period is no remedy, as a kubelet does not shorten one that has begun.
		reason = fmt.Sprintf("its grace period of %d s is still running", terminating.GracePeriodSeconds)
		remedy = "Run the task again later, " + orRaiseTimeout
	case state.AwaitsCleanup:
		reason = "its grace period has just ended"
		remedy = "Run the task again later, " + orRaiseTimeout
	case state.AwaitsKubelet:
		reason = "its grace period is over, but the kubelet has not confirmed its end"
		remedy = "Check the node's kubelet and runtime, " + orSkipWait
	}
	if len(terminating.Finalizers) > 0 {
		finalizers := "it waits for the finalizer " + strings.Join(terminating.Finalizers, ", ")
		reason = joinNonEmpty(", and ", reason, finalizers)
	}
	return explanation{leadTerminating, reason, remedy}
}

func explainRollout(rollout state.RollingOut) explanation {
	reason := fmt.Sprintf("Deployment %s was restarted for surge, and keeps it until the replacement is available",
		rollout.Deployment)
	remedy := "Get the replacement ready and run the task again; the restart is not rolled back"
	switch {
	case len(rollout.UnreadyPods) > 0:
		reason += "; " + describeUnready(rollout.UnreadyPods)
	case rollout.Listed:
		reason += "; none is pending"
		remedy = "Check the Deployment's minReadySeconds and quota, and that no GitOps tool undid the restart"
	}
	return explanation{leadRemains, reason, remedy}
}

func explainMissingReplacements(missing state.ReplacementsMissing) explanation {
	var cause string
	switch {
	case len(missing.UnreadyPods) > 0:
		cause = describeUnready(missing.UnreadyPods)
	case missing.ReplicaFailure != nil:
		cause = "it cannot create pods: " + *missing.ReplicaFailure
	default:
		cause = "no replacement exists"
	}
	reason := fmt.Sprintf("%s has %d of the %d ready pods that it had; %s",
		missing.Workload, missing.Ready, missing.Wanted, cause)
	return explanation{leadEvicted, reason, "Get the replacements ready, " + orRaiseTimeout}
}

func explainAttachedVolume(attached state.VolumeAttached) explanation {
	reason := fmt.Sprintf("volume %s of its claim %s is still attached (VolumeAttachment %s)",
		attached.Volume, attached.Claim, attached.Attachment)
	reason = joinNonEmpty(": ", reason, attached.DetachError)
	return explanation{leadEvicted, reason, "Check the storage driver, " + orRaiseTimeout}
}

func describeUnready(pods []*corev1.Pod) string {
	var described []string
	for _, pod := range pods {
		why := strings.TrimSuffix(target.WhyNotReady(pod), ".")
		described = append(described, fmt.Sprintf("%s (%s)", pod.Name, why))
	}
	return "not ready: " + someOf(described)
}

// describeSurge says what the option surge has to do with a pod's removal, or returns "" if nothing.
func describeSurge(surge state.Surge) string {
	switch {
	case surge.Deployment == "":
		return ""
	case surge.Obstacle != nil:
		return fmt.Sprintf("surge does not restart Deployment %s, as %v", surge.Deployment, surge.Obstacle)
	default:
		return "surge replaces it through a restart of Deployment " + surge.Deployment
	}
}

func describeProtection(protection state.Protection) string {
	if protection.Job != "" {
		return "its Job " + protection.Job + " is running"
	}
	return "it has the annotation " + protection.Annotation
}

// describeDeletion returns "" unless delete_after has deleted the pod.
func describeDeletion(entry state.Entry) string {
	if entry.DeletedFor == nil {
		return ""
	}
	cause, _ := apierrors.StatusCause(entry.DeletedFor, policyv1.DisruptionBudgetCause)
	return "delete_after deleted it, as its eviction was still refused: " +
		message.Sentences(describeError(entry.DeletedFor), cause.Message)
}
