package drain

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// planSurges tells each tracker which pods a restart of their Deployment can replace, unless it knows already.
func (c Cluster) planSurges(ctx context.Context, trackers ...*state.Tracker) error {
	trackerOf := map[*corev1.Pod]*state.Tracker{}
	for _, tracker := range trackers {
		for _, pod := range tracker.ToRemove() {
			if state.IsSurgeCandidate(pod) && !tracker.SurgeOf(pod.UID).Evaluated {
				trackerOf[pod] = tracker
			}
		}
	}
	surges, err := c.evaluateSurges(ctx, slices.Collect(maps.Keys(trackerOf)))
	if err != nil {
		return featureErrorf(FeatureSurge, "could not read a pod's Deployment or claims: %w", err)
	}
	for pod, surge := range surges {
		trackerOf[pod].OnSurgeEvaluated(pod.UID, surge)
	}
	return nil
}

// evaluateSurges reads a Deployment once, however many of the pods it has.
func (c Cluster) evaluateSurges(ctx context.Context, pods []*corev1.Pod) (map[*corev1.Pod]state.Surge, error) {
	var workloads []state.WorkloadRef
	for _, pod := range pods {
		workloads = append(workloads, state.WorkloadOf(pod))
	}
	deployments, err := getAll(workloads, func(workload state.WorkloadRef) (*kube.Workload, error) {
		return retryGet(ctx, func() (*kube.Workload, error) { return c.deploymentOf(ctx, workload) })
	})
	if err != nil {
		return nil, err
	}
	return getAll(pods, func(pod *corev1.Pod) (state.Surge, error) {
		deployment := deployments[state.WorkloadOf(pod)]
		return retryGet(ctx, func() (state.Surge, error) { return c.evaluateWithClaims(ctx, pod, deployment) })
	})
}

// evaluateSurge reads a pod's Deployment and claims. It also returns the Deployment, if there is one.
func (c Cluster) evaluateSurge(ctx context.Context, pod *corev1.Pod) (state.Surge, *kube.Workload, error) {
	deployment, err := c.deploymentOf(ctx, state.WorkloadOf(pod))
	if err != nil {
		return state.Surge{}, nil, err
	}
	surge, err := c.evaluateWithClaims(ctx, pod, deployment)
	return surge, deployment, err
}

func (c Cluster) evaluateWithClaims(
	ctx context.Context, pod *corev1.Pod, deployment *kube.Workload,
) (state.Surge, error) {
	surge := state.EvaluateSurge(pod, deployment)
	if surge.IsRollingOut() || surge.IsRuledOut() {
		return surge, nil
	}
	for _, volume := range pod.Spec.Volumes {
		// An ephemeral claim is no obstacle, as each pod gets its own.
		if volume.PersistentVolumeClaim == nil {
			continue
		}
		name := volume.PersistentVolumeClaim.ClaimName
		claim, err := nilIfNotFound(c.API.Claim(ctx, pod.Namespace, name))
		if err != nil {
			return state.Surge{}, err
		}
		surge = surge.WithClaim(name, claim)
	}
	return surge, nil
}

// deploymentOf takes a Deployment or a ReplicaSet. It returns nil for a ReplicaSet that has no Deployment.
func (c Cluster) deploymentOf(ctx context.Context, workload state.WorkloadRef) (*kube.Workload, error) {
	get := func(resource, name string) (*kube.Workload, error) {
		return nilIfNotFound(c.API.Workload(ctx, "apps", resource, workload.Namespace, name))
	}
	if workload.Kind == "Deployment" {
		return get("deployments", workload.Name)
	}
	replicaSet, err := get("replicasets", workload.Name)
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
