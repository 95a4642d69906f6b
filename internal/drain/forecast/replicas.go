package forecast

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// replicas are the moved pods of one controller that have the same needs. A replacement is taken to have the spec of
// the pod that it replaces.
type replicas struct {
	needs
	// pods are those that have no blocker yet.
	pods     []*corev1.Pod
	isPinned bool
	// surgesFrom is the node on which the old pod keeps running until its replacement is ready, if it does.
	surgesFrom *corev1.Node
	// candidates are the nodes that could take one of the pods.
	candidates nodeSet
}

// needs is all that decides where a pod can be scheduled.
type needs struct {
	Namespace    string
	NodeSelector map[string]string
	Affinity     *corev1.Affinity
	Tolerations  []corev1.Toleration
	Requests     amounts
	// PreemptsBelow is the priority below which the scheduler would remove other pods to make room.
	PreemptsBelow int32
	// Volumes has the node affinity of each PersistentVolume that has one, by its name.
	Volumes map[string]*corev1.NodeSelector
}

// groupReplicas keeps the order of the pods.
func groupReplicas(pods []*corev1.Pod, cluster Cluster, surges map[types.UID]state.Surge) []*replicas {
	volumes := volumesByClaim(cluster.Volumes)
	nodes := map[string]*corev1.Node{}
	for i := range cluster.Nodes {
		nodes[cluster.Nodes[i].Name] = &cluster.Nodes[i]
	}

	type key struct {
		controller types.UID
		needs      string
		isPinned   bool
	}
	var groups []*replicas
	byKey := map[key]*replicas{}
	for _, pod := range pods {
		node := cmp.Or(nodes[pod.Spec.NodeName], &corev1.Node{}) // it may have been deleted since it was selected
		needs := needsOf(pod, node.Status.Allocatable, volumes)
		encoded, _ := json.Marshal(needs) // it has only API types
		k := key{kube.ControllerOf(pod).UID, string(encoded), isPinnedByTemplate(pod)}
		if byKey[k] == nil {
			byKey[k] = &replicas{needs: needs, isPinned: k.isPinned}
			groups = append(groups, byKey[k])
		}
		byKey[k].pods = append(byKey[k].pods, pod)
		if surges[pod.UID].CanRestart() {
			byKey[k].surgesFrom = node
		}
	}
	return groups
}

// isPinnedByTemplate reports whether the replacement will have the same nodeName. A pod without a generateName was not
// made from a template: it was adopted, or an operator has chosen its node and may choose another.
func isPinnedByTemplate(pod *corev1.Pod) bool { return state.IsPinned(pod) && pod.GenerateName != "" }

// needsOf takes the allocatable resources of the pod's present node.
func needsOf(
	pod *corev1.Pod, allocatable corev1.ResourceList, volumes map[types.NamespacedName]*corev1.PersistentVolume,
) needs {
	n := needs{
		Namespace:     pod.Namespace,
		NodeSelector:  pod.Spec.NodeSelector,
		Affinity:      pod.Spec.Affinity,
		Tolerations:   pod.Spec.Tolerations,
		Requests:      requestsOf(pod),
		PreemptsBelow: schedulinghelpers.PodPriority(pod),
		Volumes:       map[string]*corev1.NodeSelector{},
	}
	for name := range n.Requests {
		// The pod runs without this resource, so something other than the node provides it, such as a DRA driver.
		if offered := allocatable[name]; offered.IsZero() {
			delete(n.Requests, name)
		}
	}
	if policy := pod.Spec.PreemptionPolicy; policy != nil && *policy == corev1.PreemptNever {
		n.PreemptsBelow = math.MinInt32
	}
	for _, claim := range lastingClaims(pod) {
		if volume := volumes[claim]; volume != nil {
			n.Volumes[volume.Name] = volume.Spec.NodeAffinity.Required
		}
	}
	return n
}

// lastingClaims leaves out the ephemeral claims, as a replacement gets new ones.
func lastingClaims(pod *corev1.Pod) []types.NamespacedName {
	var claims []types.NamespacedName
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			claims = append(claims, types.NamespacedName{Namespace: pod.Namespace, Name: source.ClaimName})
		}
	}
	return claims
}

// volumesByClaim has the bound volumes that only some nodes can use. A volume names its claim, which saves a list of
// the claims and the permission for that.
func volumesByClaim(volumes []corev1.PersistentVolume) map[types.NamespacedName]*corev1.PersistentVolume {
	byClaim := map[types.NamespacedName]*corev1.PersistentVolume{}
	for i := range volumes {
		volume := &volumes[i]
		claim := volume.Spec.ClaimRef
		hasAffinity := volume.Spec.NodeAffinity != nil && volume.Spec.NodeAffinity.Required != nil
		if hasAffinity && claim != nil && volume.Status.Phase == corev1.VolumeBound {
			byClaim[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = volume
		}
	}
	return byClaim
}

// block takes the last count pods out of the group, and returns their blockers.
func (r *replicas) block(count int, why *NoNode) []Blocker {
	kept := len(r.pods) - count
	var blockers []Blocker
	for _, pod := range r.pods[kept:] {
		blockers = append(blockers, Blocker{Pod: pod, Cause: CauseNoNode, NoNode: why})
	}
	r.pods = slices.Clip(r.pods[:kept])
	return blockers
}
