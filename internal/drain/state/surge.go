package state

import (
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"ferry.kube/internal/kube"
)

// ReplacesAnnotation holds the UID of the pod that a restart is to replace. By it a retry, or a later drain, knows the
// rollout for its own. Otherwise it would find the Deployment not rolled out, and evict its last ready pod. It is a
// stored format.
const ReplacesAnnotation = "ferry.kube/replaces"

// errNotRolledOut is the one obstacle to a restart that goes away by itself.
var errNotRolledOut = errors.New("it is not fully rolled out")

// Surge says whether a pod is replaced through a restart of its Deployment. The zero value is "not evaluated".
type Surge struct {
	Evaluated bool
	// Deployment is its namespace/name, or "" if the pod has none.
	Deployment  string
	PodSelector string
	// Obstacle says why a restart is not safe, so that the pod is evicted as usual.
	Obstacle error
	// HasOtherReplicas means that the eviction leaves the Deployment serving.
	HasOtherReplicas bool
	// FoundRestarted means that the restart for this pod had been made before the evaluation.
	FoundRestarted bool
	// Restarted means that this drain has made the restart.
	Restarted bool
}

// IsRollingOut reports whether the Deployment was restarted for this pod.
func (s Surge) IsRollingOut() bool { return s.FoundRestarted || s.Restarted }

// CanRestart reports whether a restart is to replace the pod.
func (s Surge) CanRestart() bool { return s.Deployment != "" && s.Obstacle == nil }

// FellBack reports whether a Deployment's only replica is left to an eviction.
func (s Surge) FellBack() bool { return s.Obstacle != nil && !s.HasOtherReplicas }

// IsRuledOut reports whether a restart is not safe, and will not become so by waiting.
func (s Surge) IsRuledOut() bool { return s.Evaluated && !s.CanRestart() && !s.awaitsRollout() }

// MustWait reports whether a pod can be neither restarted nor evicted yet. A pod that is taking over from another may
// be the last ready one at any moment, so it waits until its Deployment is rolled out.
func (s Surge) MustWait(request Request) bool { return request.TakingOver && s.awaitsRollout() }

func (s Surge) awaitsRollout() bool { return errors.Is(s.Obstacle, errNotRolledOut) }

// IsSurgeCandidate reports whether a pod may belong to a Deployment that a restart could move.
func IsSurgeCandidate(pod *corev1.Pod) bool {
	return kube.ControllerOf(pod).Kind == "ReplicaSet" && !kube.Finished(pod) && pod.DeletionTimestamp == nil
}

// EvaluateSurge decides from a pod's Deployment, which may be nil. Unless the result is rolling out or ruled out,
// each of the pod's claims must then pass WithClaim.
func EvaluateSurge(pod *corev1.Pod, deployment *kube.Workload) Surge {
	if deployment == nil {
		return Surge{Evaluated: true}
	}
	surge := Surge{
		Evaluated:        true,
		Deployment:       pod.Namespace + "/" + deployment.Metadata.Name,
		PodSelector:      deployment.PodSelector(),
		HasOtherReplicas: deployment.Spec.Replicas > 1,
		FoundRestarted:   deployment.Spec.Template.Annotations[ReplacesAnnotation] == string(pod.UID),
	}
	if surge.FoundRestarted {
		return surge
	}
	surge.Obstacle = restartObstacle(deployment)
	if surge.Obstacle == nil && !kube.Ready(pod) {
		// The Deployment's status may not show it yet.
		surge.Obstacle = errNotRolledOut
	}
	return surge
}

// WithClaim rules the restart out if a new pod on another node could not mount a claim. claim is nil if it does not
// exist.
func (s Surge) WithClaim(name string, claim *corev1.PersistentVolumeClaim) Surge {
	if claim == nil || claim.DeletionTimestamp != nil {
		s.Obstacle = fmt.Errorf("its claim %s was deleted", name)
		return s
	}
	for _, mode := range claim.Spec.AccessModes {
		if mode == corev1.ReadWriteOnce || mode == corev1.ReadWriteOncePod {
			s.Obstacle = fmt.Errorf("its claim %s is %s", name, mode)
			break
		}
	}
	return s
}

// restartObstacle returns nil if a rollout would start the new pod before it stops the old one, and change nothing
// else. A rollout ignores disruption budgets, so nothing else guards it.
func restartObstacle(deployment *kube.Workload) error {
	spec := &deployment.Spec
	// These are rounded as the controller does. Neither can fail on a Deployment that the API server has accepted.
	maxSurge, _ := intstr.GetScaledValueFromIntOrPercent(&spec.Strategy.RollingUpdate.MaxSurge, 1, true)
	maxUnavailable, _ := intstr.GetScaledValueFromIntOrPercent(&spec.Strategy.RollingUpdate.MaxUnavailable, 1, false)
	switch {
	case spec.Replicas != 1:
		return fmt.Errorf("it has %d replicas", spec.Replicas)
	case len(deployment.Metadata.OwnerReferences) > 0:
		owner := deployment.Metadata.OwnerReferences[0]
		return fmt.Errorf("it is owned by %s %s, which may undo the restart", owner.Kind, owner.Name)
	case spec.Paused:
		return errors.New("it is paused")
	case spec.Strategy.Type != "RollingUpdate":
		return fmt.Errorf("its strategy is %s", spec.Strategy.Type)
	case maxSurge < 1 || maxUnavailable > 0:
		return fmt.Errorf("its maxSurge and maxUnavailable come to %d and %d, so the old pod would stop first",
			maxSurge, maxUnavailable)
	case spec.Template.Spec.NodeName != "":
		return errors.New("its pods are pinned by nodeName")
	case !isSingleReplicaRolledOut(deployment):
		return errNotRolledOut
	default:
		return nil
	}
}

func isSingleReplicaRolledOut(deployment *kube.Workload) bool {
	status := deployment.Status
	isCurrent := status.ObservedGeneration >= deployment.Metadata.Generation
	return isCurrent && status.Replicas == 1 && status.UpdatedReplicas == 1 && status.AvailableReplicas == 1
}

// RestartError is the refusal of a pod whose Deployment could not be read or restarted.
type RestartError struct {
	Err error
	// Ambiguous means that the restart got no response, and may have been carried out.
	Ambiguous bool
}

func (e *RestartError) Error() string {
	return "its Deployment could not be restarted: " + e.Err.Error()
}
func (e *RestartError) Unwrap() error { return e.Err }

// SurgeOf returns the last evaluation for a pod.
func (t *Tracker) SurgeOf(uid types.UID) Surge { return t.byUID[uid].surge }

// OnSurgeEvaluated takes an evaluation that has led to no restart.
func (t *Tracker) OnSurgeEvaluated(uid types.UID, surge Surge) { t.byUID[uid].surge = surge }

// OnRestarted takes the result of a request with TrySurge that has restarted the Deployment, or found it restarted.
func (t *Tracker) OnRestarted(uid types.UID, surge Surge) {
	p := t.byUID[uid]
	p.surge = surge
	p.request = requestState{ambiguous: p.request.ambiguous}
}

// OnRestartFailed takes the error of a request with TrySurge. The pod is not evicted instead, as it may be the last
// ready one.
func (t *Tracker) OnRestartFailed(uid types.UID, err *RestartError, now time.Time) {
	p := t.byUID[uid]
	if err.Ambiguous {
		p.request.ambiguous = true
	}
	t.recordRefusal(p, err, now)
}

// shouldTrySurge reports whether a pod's Deployment is to be evaluated before the pod is evicted. A rollout may have
// finished while a budget held the pod, and the Deployment of a new pod has not been evaluated at all.
func (t *Tracker) shouldTrySurge(p *podState) bool {
	if !t.options.Surge || !IsSurgeCandidate(p.pod) || p.surge.IsRollingOut() || p.surge.IsRuledOut() {
		return false
	}
	return p.deletedFor == nil && (p.surge.CanRestart() || kube.Ready(p.pod))
}

// isTakingOver reports whether an earlier drain's restart has put this pod beside the old one, as it can after the
// cordon was undone. Once it is ready, the rollout may stop the old one at any moment.
func (t *Tracker) isTakingOver(p *podState) bool {
	replaced := types.UID(p.pod.Annotations[ReplacesAnnotation])
	return t.byUID[replaced] != nil
}

// isLeftToRollout reports whether a pod's Deployment will stop it, or has. A request could then only move its deletion
// time, which the kubelet does not heed. The exception is a grace period of 0, which removes it at once.
func (t *Tracker) isLeftToRollout(p *podState) bool {
	if !p.surge.IsRollingOut() {
		return false
	}
	grace := t.options.GracePeriodSeconds
	removeAtOnce := grace != nil && *grace == 0
	return !p.isLeaving() || !removeAtOnce
}
