package state

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/kube"
	"ferry.kube/internal/retry"
)

// Outage remembers when the API server was last unreachable. The zero value is ready to use.
type Outage struct{ lastDialErrAt time.Time }

// IsTransient reports whether a request is worth a retry. That includes a 403 just after an outage, as an API server
// that is starting responds before it has loaded the RBAC roles.
func (o *Outage) IsTransient(err error, now time.Time) bool {
	if kube.IsDialError(err) {
		o.lastDialErrAt = now
	}
	justRestarted := now.Sub(o.lastDialErrAt) < retry.RequestTimeout
	return kube.IsTransient(err) || (justRestarted && apierrors.IsForbidden(err))
}

// IsAmbiguous reports whether a write that failed may have been carried out.
func IsAmbiguous(err error) bool {
	if status, responded := kube.StatusOf(err); responded {
		// These come from a gateway that has given up on the API server's response.
		return status.Code == http.StatusBadGateway || status.Code == http.StatusGatewayTimeout
	}
	return err != nil && !kube.IsDialError(err)
}

// IsBudgetRefusal reports whether an eviction was refused by one disruption budget.
func IsBudgetRefusal(err error) bool {
	return apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause)
}

// IsBudgetOverlap reports whether an eviction was refused because several budgets select the pod.
func IsBudgetOverlap(err error) bool {
	return err != nil && strings.Contains(err.Error(), "more than one PodDisruptionBudget")
}

// isBudgetBacklog recognises the 403 of a budget whose controller has yet to confirm 2,000 evictions.
func isBudgetBacklog(err error) bool {
	return strings.Contains(err.Error(), "too many evictions not confirmed")
}

// admissionRefusal needs more than the word "webhook", which is also in the names of many pods.
var admissionRefusal = regexp.MustCompile(`admission webhook|failed calling webhook|ValidatingAdmissionPolicy`)

// IsAdmissionRefusal reports whether a webhook or a ValidatingAdmissionPolicy has refused a request, or a webhook that
// must be asked could not be.
func IsAdmissionRefusal(err error) bool {
	return err != nil && admissionRefusal.MatchString(err.Error())
}

// IsAccepted reports whether a request to remove a pod need not be repeated. It does not prove that the pod is gone.
func IsAccepted(err error) bool {
	return err == nil || apierrors.IsNotFound(err) || isUIDMismatch(err) ||
		apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)
}

// isUIDMismatch tells the failed UID precondition from a conflict over a budget's status, which has the same code.
func isUIDMismatch(err error) bool {
	return apierrors.IsConflict(err) && strings.Contains(err.Error(), "UID in the precondition")
}

// refusingBudget returns the namespace/name of the budget that has refused an eviction, or "". A refusal has the
// name in one place only: "The disruption budget NAME needs...".
func refusingBudget(refusal error, namespace string) string {
	cause, ok := apierrors.StatusCause(refusal, policyv1.DisruptionBudgetCause)
	if !ok {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(cause.Message, "The disruption budget "), " ")
	return namespace + "/" + name
}
