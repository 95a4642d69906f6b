package state

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Reason says why a pod was ignored, blocks the drain, or is still waited for. It is one of the types listed below,
// and is not changed once it is made.
type Reason interface{ isReason() }

func (Action) isReason()              {} // for a pod that is ignored or blocks
func (RequestPhase) isReason()        {}
func (Refused) isReason()             {}
func (*BudgetBlock) isReason()        {}
func (Terminating) isReason()         {}
func (RollingOut) isReason()          {}
func (ReplacementsMissing) isReason() {}
func (VolumeAttached) isReason()      {}
func (PinnedToNode) isReason()        {}
func (Protection) isReason()          {}

// Reasons has the reasons of some pods.
type Reasons map[types.UID]Reason

// RequestPhase says where the removal of a pod has stopped, when nothing has refused it.
type RequestPhase int

const (
	// NotStarted means that the drain failed before its first request.
	NotStarted RequestPhase = iota
	// Queued means that the pod's turn had not come.
	Queued
	// DeferredAsCritical means that CriticalLast keeps the pod until the others are gone.
	DeferredAsCritical
	// Cancelled means that the pod was not evicted because the cordon was lifted.
	Cancelled
	// InFlight means that the request has got no response.
	InFlight
	// Accepted means that the request was not refused, but the pod was not seen terminating.
	Accepted
)

// RefusalCause says who has refused a request.
type RefusalCause int

const (
	// RefusedOtherwise is any error that is not recognised, and so most often a transient one.
	RefusedOtherwise RefusalCause = iota
	// RefusedByBudget is the refusal of one disruption budget.
	RefusedByBudget
	// RefusedByOverlap is the refusal of a pod that several budgets select.
	RefusedByOverlap
	// RefusedByAdmission is the refusal of a webhook or a ValidatingAdmissionPolicy.
	RefusedByAdmission
	// RefusedByRBAC means that the user lacks a permission.
	RefusedByRBAC
)

// Refused is the Reason of a pod whose last request has failed.
type Refused struct {
	Err   error
	Cause RefusalCause
	// BudgetMessage is the API server's detail for RefusedByBudget.
	BudgetMessage string
	// BudgetBlock has what the budgets themselves show, if they were read and still refuse.
	BudgetBlock *BudgetBlock
	Surge       Surge
}

// TerminationCause says what a terminating pod waits for.
type TerminationCause int

const (
	// AwaitsFinalizers means that the kubelet is done with the pod.
	AwaitsFinalizers TerminationCause = iota
	// AwaitsNode means that the node is not Ready.
	AwaitsNode
	// AwaitsGracePeriod means that the grace period is still running.
	AwaitsGracePeriod
	// AwaitsCleanup means that the grace period has just ended. A healthy kubelet needs some seconds more.
	AwaitsCleanup
	// AwaitsKubelet means that the grace period is long over, and the kubelet has not confirmed the pod's end.
	AwaitsKubelet
)

// Terminating is the Reason of a pod that has a deletion timestamp.
type Terminating struct {
	Cause              TerminationCause
	GracePeriodSeconds int64
	Finalizers         []string
	// NodeProblem is set for AwaitsNode.
	NodeProblem error
}

// RollingOut is the Reason of a pod that its restarted Deployment keeps until the replacement is available.
type RollingOut struct {
	// Deployment is its namespace/name.
	Deployment string
	// Listed means that the Deployment's pods were looked for, so that an empty UnreadyPods means none.
	Listed bool
	// UnreadyPods are the replacements that are not ready.
	UnreadyPods []*corev1.Pod
}

// ReplacementsMissing is the Reason of an evicted pod whose workload has fewer ready pods than before.
type ReplacementsMissing struct {
	Workload    WorkloadRef
	Ready       int
	Wanted      int
	UnreadyPods []*corev1.Pod
	// ReplicaFailure is the message of the workload's condition of that type, or nil if it has none.
	ReplicaFailure *string
}

// VolumeAttached is the Reason of an evicted pod whose volume has not left the node.
type VolumeAttached struct {
	Claim       string
	Volume      string
	Attachment  string
	DetachError string
}

// PinnedToNode is the Reason of a pod whose successor is predicted to come back, as it has a nodeName.
type PinnedToNode struct{}
