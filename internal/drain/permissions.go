package drain

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// Requirement is an RBAC permission that a feature needs for one pod, beyond those of a plain drain.
type Requirement struct {
	kube.Permission
	Feature Feature
	Pod     types.UID
}

// ClusterWide returns the permission for all objects of the resource, in all namespaces.
func (r Requirement) ClusterWide() kube.Permission {
	return kube.Permission{Verb: r.Verb, Group: r.Group, Resource: r.Resource}
}

func (r Requirement) exact() kube.Permission { return r.Permission }

func (r Requirement) isRead() bool { return r.Verb != "patch" && r.Verb != "delete" }

func areAllWrites(requirements []Requirement) bool {
	return !slices.ContainsFunc(requirements, Requirement.isRead)
}

func requirementsFor(pod *corev1.Pod, options state.Options) []Requirement {
	var requirements []Requirement
	add := func(feature Feature, permission kube.Permission) {
		requirements = append(requirements, Requirement{Permission: permission, Feature: feature, Pod: pod.UID})
	}
	namespaced := func(verb, group, resource, name string) kube.Permission {
		return kube.Permission{Verb: verb, Group: group, Resource: resource, Namespace: pod.Namespace, Name: name}
	}
	deletePod := namespaced("delete", "", "pods", pod.Name)
	switch {
	case !options.NeedsRequest(pod):
	case options.DisableEviction:
		add(FeatureDisableEviction, deletePod)
	case options.DeleteAfter > 0:
		add(FeatureDeleteAfter, deletePod)
	}
	maySurge := options.Surge && state.IsSurgeCandidate(pod)
	if maySurge {
		deployment := kube.DeploymentOf(pod)
		if deployment == "" {
			add(FeatureSurge, namespaced("get", "apps", "replicasets", kube.ControllerOf(pod).Name))
		}
		add(FeatureSurge, namespaced("get", "apps", "deployments", deployment))
		add(FeatureSurge, namespaced("patch", "apps", "deployments", deployment))
	}
	listAttachments := kube.Permission{Verb: "list", Group: "storage.k8s.io", Resource: "volumeattachments"}
	for _, claim := range state.ClaimsOf(pod) {
		getClaim := namespaced("get", "", "persistentvolumeclaims", claim.Name)
		if maySurge {
			add(FeatureSurge, getClaim)
		}
		if options.WaitForVolumeDetach {
			add(FeatureWaitForVolumeDetach, getClaim)
			add(FeatureWaitForVolumeDetach, listAttachments)
		}
	}
	return requirements
}

// missingPermissions lists what the options may need for these pods, and the user lacks.
func (n Node) missingPermissions(ctx context.Context, pods []*corev1.Pod, options state.Options) []Requirement {
	var requirements []Requirement
	for _, pod := range pods {
		requirements = append(requirements, requirementsFor(pod, options)...)
	}
	// Most users who drain have their permissions cluster-wide, which takes one review for each resource and verb.
	requirements = n.keepDenied(ctx, requirements, Requirement.ClusterWide)
	return n.keepDenied(ctx, requirements, Requirement.exact)
}

// keepDenied returns the requirements whose permission an access review denies. A review that fails counts as
// allowed: behind a proxy that forwards no reviews, the request itself will tell.
func (n Node) keepDenied(
	ctx context.Context, requirements []Requirement, permissionOf func(Requirement) kube.Permission,
) []Requirement {
	var permissions []kube.Permission
	for _, requirement := range requirements {
		permissions = append(permissions, permissionOf(requirement))
	}
	denied, err := getAll(permissions, func(permission kube.Permission) (bool, error) {
		allowed, err := retryGet(ctx, func() (bool, error) { return n.API.IsAllowed(ctx, permission) })
		return err == nil && !allowed, err
	})
	if err != nil {
		n.Log.Warn("permissions could not be checked", "error", err)
	}
	return slices.DeleteFunc(requirements, func(r Requirement) bool { return !denied[permissionOf(r)] })
}

// withoutUnneededPatches drops the permission to patch a Deployment that will not be restarted.
func withoutUnneededPatches(requirements []Requirement, tracker *state.Tracker) []Requirement {
	return slices.DeleteFunc(requirements, func(r Requirement) bool {
		return r.Verb == "patch" && tracker.SurgeOf(r.Pod).IsRuledOut()
	})
}

// requirePermissions fails if any permission is missing. A dry run only warns of those to write, as it is often run
// by a user who has none.
func (n Node) requirePermissions(missing []Requirement) error {
	if len(missing) == 0 {
		return nil
	}
	if n.DryRun && areAllWrites(missing) {
		n.Warn(&PermissionWarning{Missing: missing})
		return nil
	}
	return &PermissionError{Missing: missing}
}
