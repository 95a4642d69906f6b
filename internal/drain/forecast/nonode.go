package forecast

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/state"
)

// NoNode says why a pod's replacement finds no node. If no field is set, no node stays.
type NoNode struct {
	// Pinned means that the replacement would come back to the same node, by its nodeName.
	Pinned bool
	// Obstacles say why none of the nodes that stay could take even this one pod.
	Obstacles []ObstacleCount
	// Shortage is set if a node could take this pod, but not together with the other moved pods.
	Shortage *Shortage
}

// ObstacleCount is an obstacle, and the number of nodes for which it is the first.
type ObstacleCount struct {
	Obstacle
	Nodes int
}

// findUnplaced returns the blockers with CauseNoNode. It does not place the pods, as the scheduler could succeed where
// one placement has failed. It looks for proof that every placement fails.
func findUnplaced(cluster Cluster, drain Drain) []Blocker {
	moved := drain.NeedNode()
	if len(moved) == 0 || len(cluster.Nodes) == 0 {
		return nil
	}
	staying := newStayingNodes(cluster, drain)

	var blockers []Blocker
	var placeable []*replicas
	for _, group := range groupReplicas(moved, cluster, drain.Surges) {
		if group.isPinned {
			blockers = append(blockers, group.block(len(group.pods), &NoNode{Pinned: true})...)
			continue
		}
		obstacles := staying.findCandidates(group)
		if group.candidates.isEmpty() {
			blockers = append(blockers, group.block(len(group.pods), &NoNode{Obstacles: sortObstacles(obstacles)})...)
			continue
		}
		blockers = append(blockers, staying.checkDomains(group)...)
		placeable = append(placeable, group)
	}
	return append(blockers, staying.checkResources(placeable)...)
}

// sortObstacles puts the most frequent first.
func sortObstacles(counts map[Obstacle]int) []ObstacleCount {
	var sorted []ObstacleCount
	for obstacle, nodes := range counts {
		sorted = append(sorted, ObstacleCount{obstacle, nodes})
	}
	slices.SortFunc(sorted, func(a, b ObstacleCount) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})
	return sorted
}

// NeedsVolumes reports whether a pod of NeedNode has a claim that its replacement would use too.
func (d Drain) NeedsVolumes() bool {
	return slices.ContainsFunc(d.NeedNode(), func(pod *corev1.Pod) bool { return len(lastingClaims(pod)) > 0 })
}

// Trim drops what neither the forecast nor the prediction of a drain reads. That is most of a pod's size.
func Trim(pod *corev1.Pod) {
	if !state.IsPinned(pod) {
		pod.ManagedFields = nil
	}
	delete(pod.Annotations, corev1.LastAppliedConfigAnnotation)
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i, c := range containers {
			containers[i] = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
		}
	}
	pod.Spec.Volumes = slices.Clone(slices.DeleteFunc(pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return volume.EmptyDir == nil && volume.PersistentVolumeClaim == nil && volume.Ephemeral == nil
	}))
}
