package drain

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/pick"
	"ferry.kube/internal/wording"
)

// holdup is what keeps the drain from being done with a pod.
type holdup struct {
	lead   string // brings in the reason, with %s for the pod
	reason string
	wayOut string
}

const (
	wasRefused    = "Failed to delete pod %s due to: " // kubernetes.core's words
	isTerminating = "Pod %s is still terminating: "
	remains       = "Pod %s remains: "
	wasEvicted    = "Pod %s was evicted, but "

	raiseTimeout = "raise delete_options.wait_timeout"
	skipWait     = "set delete_options.skip_wait_for_delete_timeout"
)

// evidence is what the cluster tells about the pods that remain. Any part may be missing.
type evidence struct {
	nodeTrouble string
	budgets     map[*account][]*budget
	newPods     map[*account][]*corev1.Pod // of a restart, and not ready
}

func (r *run) investigate(ctx context.Context, pods []*account) (e evidence) {
	inquiries := []func() error{
		func() error {
			node, err := r.API.Node(ctx, r.Name)
			if err == nil {
				e.nodeTrouble = unreadiness(node)
			}
			return err
		},
		func() (err error) {
			e.budgets, err = r.budgetsOver(ctx, pick.Where(pods, func(a *account) bool { return a.budget != "" || (a.refusal != nil && isOverlap(a.refusal)) }))
			return err
		},
		func() (err error) {
			e.newPods, err = byKey(pick.Where(pods, func(a *account) bool { return a.surge.awaited() }), func(a *account) ([]*corev1.Pod, error) {
				unready, err := r.unreadyPods(ctx, a.pod.Namespace, a.surge.selector)
				return pick.Where(unready, func(pod *corev1.Pod) bool { return pod.Annotations[replacesAnnotation] == string(a.pod.UID) }), err
			})
			return err
		},
	}
	if _, err := each(inquiries, func(inquire func() error) (any, error) { return nil, inquire() }); err != nil {
		r.Log.Info("the explanation lacks details", "error", err)
	}
	return e
}

// explain says why a pod that has to go is still on the node. It does no I/O.
func (l *ledger) explain(a *account, e evidence, now time.Time) holdup {
	switch {
	case a == l.failure:
		return e.refusal(a)
	case a.verdict.blocks() && !l.skipped(a, now):
		obstacle := obstacles[a.verdict-blockUnmanaged]
		return holdup{remains, obstacle.reason, "Set delete_options." + obstacle.option}
	case a.pod.DeletionTimestamp != nil:
		return e.termination(a.pod, now)
	case a.surge.awaited():
		return e.rollout(a)
	case a.refusal != nil:
		return e.refusal(a)
	case a.accepted:
		return holdup{isTerminating, "the request to remove it was not refused, but it was not seen to go", "Run the task again"}
	case a.asking:
		return holdup{remains, "the request to remove it got no answer", "Check the link, the API server and its admission webhooks"}
	case l.lifted:
		return holdup{remains, "the cordon was lifted, so it was not evicted", ""}
	case l.heldBack(now)(a):
		return holdup{remains, "it is system-critical, and critical_last keeps it until the other pods are gone", ""}
	default:
		return holdup{remains, "its turn had not come", ""}
	}
}

func (e evidence) refusal(a *account) holdup {
	h := holdup{lead: wasRefused, reason: a.refusal.Error()}
	detail, wayOut := objection(a, e.budgets[a])
	cause, byBudget := apierrors.StatusCause(a.refusal, policyv1.DisruptionBudgetCause)
	switch {
	case detail != "":
		h.wayOut = wayOut
	case byBudget:
		detail, h.wayOut = cause.Message, "Get the budget's pods ready, relax it, or "+raiseTimeout
	case isOverlap(a.refusal):
		h.wayOut = overlapWayOut
	case strings.Contains(h.reason, "webhook") || strings.Contains(h.reason, "ValidatingAdmissionPolicy"):
		h.wayOut = "Do what the admission rule asks, or have its owner exempt the pod"
	case apierrors.IsForbidden(a.refusal) && !isBacklog(a.refusal):
		h.wayOut = "Grant the right that is missing"
	default:
		h.wayOut = "Run the task again when that has passed"
	}
	if h.reason = sentences(h.reason, detail); a.surge.fellBack() {
		h.reason = sentences(h.reason, "The option "+a.surge.note())
	}
	return h
}

func (e evidence) termination(pod *corev1.Pod, now time.Time) holdup {
	h := holdup{lead: isTerminating}
	finalizers := ""
	if len(pod.Finalizers) > 0 {
		finalizers = "it waits for the finalizer " + strings.Join(pod.Finalizers, ", ")
	}
	grace := ptr.Deref(pod.DeletionGracePeriodSeconds, 0)
	switch {
	// The kubelet sets the period to 0 when it is done with the pod.
	case finalizers != "" && (grace == 0 || kube.Finished(pod)):
		return holdup{isTerminating, finalizers, "Check the controller behind the finalizer, or " + skipWait}
	case e.nodeTrouble != "":
		h.reason, h.wayOut = "the node is unreachable or not ready, as "+e.nodeTrouble, "Bring the node back, or "+skipWait
	case pod.DeletionTimestamp.After(now):
		// A kubelet does not shorten a period that has begun.
		h.reason, h.wayOut = fmt.Sprintf("its grace period of %d s is still running", grace), "Run the task again later, or "+raiseTimeout
	default:
		h.reason = "its grace period is over, but the kubelet has not confirmed its end"
		h.wayOut = "That can take some seconds; if the pod stays, check the node's kubelet and runtime, or " + skipWait
	}
	h.reason = wording.Join(", and ", h.reason, finalizers)
	return h
}

func (e evidence) rollout(a *account) holdup {
	reason := fmt.Sprintf("Deployment %s was restarted for surge, and keeps it until the replacement is available", a.surge.deployment)
	switch pending, looked := e.newPods[a]; {
	case len(pending) > 0:
		reason += "; " + describeUnready(pending)
	case looked:
		return holdup{remains, reason + "; none is pending", "Check the Deployment's minReadySeconds and quota, and that no GitOps tool undid the restart"}
	}
	return holdup{remains, reason, "Get the replacement ready and run the task again; the restart is not rolled back"}
}
