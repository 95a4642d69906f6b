package state

import (
	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/kube"
)

// WorkloadRef names the controller whose ready pods are counted.
type WorkloadRef struct{ APIVersion, Kind, Namespace, Name string }

// WorkloadOf returns a pod's controller. For a pod of a Deployment that is the Deployment, which spans its revisions.
func WorkloadOf(pod *corev1.Pod) WorkloadRef {
	if name := kube.DeploymentOf(pod); name != "" {
		return WorkloadRef{APIVersion: "apps/v1", Kind: "Deployment", Namespace: pod.Namespace, Name: name}
	}
	owner := kube.ControllerOf(pod)
	return WorkloadRef{APIVersion: owner.APIVersion, Kind: owner.Kind, Namespace: pod.Namespace, Name: owner.Name}
}

func (w WorkloadRef) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

// AwaitsReplacement reports whether WaitForReplacements applies to a pod. A Job's next pod may finish without ever
// being seen ready. WaitForJobs treats an annotated pod that can finish like that of a Job.
func (o Options) AwaitsReplacement(pod *corev1.Pod) bool {
	policy := pod.Spec.RestartPolicy
	canFinish := policy == corev1.RestartPolicyNever || policy == corev1.RestartPolicyOnFailure
	isLeftToFinish := o.WaitForJobs > 0 && ProtectionOf(pod).IsSet() && canFinish
	return WillBeReplaced(pod) && WorkloadOf(pod).Kind != "Job" && !isLeftToFinish
}

// Replicas is a workload and its pods at one time.
type Replicas struct {
	// Object is nil if the workload cannot be read.
	Object      *kube.Workload
	Deleted     bool
	Ready       int
	UnreadyPods []*corev1.Pod
}

// Count adds those of pods that belong to the workload.
func (r *Replicas) Count(workload WorkloadRef, pods []corev1.Pod) {
	for i := range pods {
		pod := &pods[i]
		if WorkloadOf(pod) != workload || kube.Finished(pod) {
			continue
		}
		if kube.Ready(pod) {
			r.Ready++
		} else {
			r.UnreadyPods = append(r.UnreadyPods, pod)
		}
	}
}

// CheckReplacements returns nil if a workload has as many ready pods as it should, given those that it had before.
func CheckReplacements(workload WorkloadRef, before, now Replicas) Reason {
	wanted := wantedReplicas(before, now)
	if now.Ready >= wanted {
		return nil
	}
	return ReplacementsMissing{
		Workload:       workload,
		Ready:          now.Ready,
		Wanted:         wanted,
		UnreadyPods:    now.UnreadyPods,
		ReplicaFailure: replicaFailure(now.Object),
	}
}

// wantedReplicas does not hold a workload to pods that an autoscaler, or its deletion, has taken since.
func wantedReplicas(before, now Replicas) int {
	switch {
	case now.Deleted && before.Object != nil:
		return 0
	case now.Object != nil:
		return min(before.Ready, now.Object.Spec.Replicas)
	default:
		return before.Ready
	}
}

func replicaFailure(workload *kube.Workload) *string {
	if workload == nil {
		return nil
	}
	for _, condition := range workload.Status.Conditions {
		if condition.Type == "ReplicaFailure" {
			return &condition.Message
		}
	}
	return nil
}
