package state

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

// protectingAnnotations are those by which a pod asks the node autoscalers not to interrupt it.
var protectingAnnotations = []struct{ key, value string }{
	{"karpenter.sh/do-not-disrupt", "true"},
	{"cluster-autoscaler.kubernetes.io/safe-to-evict", "false"},
}

// Protection says why a pod should be left to finish. One field is set, or none for a pod that may go at once. It is
// also the Reason of a pod that Options.WaitForJobs waits for.
type Protection struct {
	// Job is the name of the pod's Job.
	Job string
	// Annotation is written as key=value.
	Annotation string
}

// IsSet reports whether the pod is protected.
func (p Protection) IsSet() bool { return p != Protection{} }

// ProtectionOf returns the zero value for a pod that has finished or is terminating.
func ProtectionOf(pod *corev1.Pod) Protection {
	if kube.Finished(pod) || pod.DeletionTimestamp != nil {
		return Protection{}
	}
	if controller := kube.ControllerOf(pod); controller.Kind == "Job" {
		return Protection{Job: controller.Name}
	}
	for _, annotation := range protectingAnnotations {
		if pod.Annotations[annotation.key] == annotation.value {
			return Protection{Annotation: annotation.key + "=" + annotation.value}
		}
	}
	return Protection{}
}

// jobDeadline returns when the protected pods have had their time.
func (t *Tracker) jobDeadline() time.Time { return t.startedAt.Add(t.options.WaitForJobs) }

// isLeftToFinish reports whether WaitForJobs still holds a pod's eviction back.
func (t *Tracker) isLeftToFinish(p *podState, now time.Time) bool {
	return t.options.WaitForJobs > 0 && now.Before(t.jobDeadline()) && ProtectionOf(p.pod).IsSet()
}
