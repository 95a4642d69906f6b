package drain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// planSurges tells the tracker which pods a restart of their Deployment can replace, unless it knows already.
func (n Node) planSurges(ctx context.Context, tracker *state.Tracker) error {
	candidates := slices.DeleteFunc(tracker.ToRemove(), func(pod *corev1.Pod) bool {
		return !state.IsSurgeCandidate(pod) || tracker.SurgeOf(pod.UID).Evaluated
	})
	surges, err := getAll(candidates, func(pod *corev1.Pod) (state.Surge, error) {
		return retryGet(ctx, func() (state.Surge, error) {
			surge, _, err := n.evaluateSurge(ctx, pod)
			return surge, err
		})
	})
	if err != nil {
		return featureErrorf(FeatureSurge, "could not read a pod's Deployment or claims: %w", err)
	}
	for pod, surge := range surges {
		tracker.OnSurgeEvaluated(pod.UID, surge)
	}
	return nil
}

// evaluateSurge reads a pod's Deployment and claims. It also returns the Deployment, if there is one.
func (n Node) evaluateSurge(ctx context.Context, pod *corev1.Pod) (state.Surge, *kube.Workload, error) {
	deployment, err := n.deploymentOf(ctx, pod)
	if err != nil {
		return state.Surge{}, nil, err
	}
	surge := state.EvaluateSurge(pod, deployment)
	if surge.IsRollingOut() || surge.IsRuledOut() {
		return surge, deployment, nil
	}
	for _, volume := range pod.Spec.Volumes {
		// An ephemeral claim is no obstacle, as each pod gets its own.
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, err := nilIfNotFound(n.API.Claim(ctx, pod.Namespace, name))
		if err != nil {
			return state.Surge{}, nil, err
		}
		surge = surge.WithClaim(name, claim)
	}
	return surge, deployment, nil
}

// deploymentOf returns nil for a pod that has none.
func (n Node) deploymentOf(ctx context.Context, pod *corev1.Pod) (*kube.Workload, error) {
	get := func(resource, name string) (*kube.Workload, error) {
		return nilIfNotFound(n.API.Workload(ctx, "apps", resource, pod.Namespace, name))
	}
	if name := kube.DeploymentOf(pod); name != "" {
		return get("deployments", name)
	}
	replicaSet, err := get("replicasets", kube.ControllerOf(pod).Name)
	if err != nil || replicaSet == nil {
		return nil, err
	}
	owner := kube.ControllerOf(&replicaSet.Metadata)
	if owner.Kind != "Deployment" {
		return nil, nil
	}
	return get("deployments", owner.Name)
}

// nilIfNotFound turns a 404 into a nil object.
func nilIfNotFound[T any](object *T, err error) (*T, error) {
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}
