package forecast

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	resourcehelpers "k8s.io/component-helpers/resource"
)

// amounts has quantities in the scheduler's units: thousandths for cpu, and ones for the rest. A zero is left out.
type amounts map[corev1.ResourceName]int64

func amountsOf(list corev1.ResourceList) amounts {
	all := amounts{}
	for name, quantity := range list {
		switch {
		case quantity.IsZero():
		case name == corev1.ResourceCPU:
			all[name] = quantity.MilliValue()
		default:
			all[name] = quantity.Value()
		}
	}
	return all
}

// quantityOf is the reverse of amountsOf.
func quantityOf(name corev1.ResourceName, amount int64) *resource.Quantity {
	switch name {
	case corev1.ResourceCPU:
		return resource.NewMilliQuantity(amount, resource.DecimalSI)
	case corev1.ResourceMemory, corev1.ResourceEphemeralStorage:
		return resource.NewQuantity(amount, resource.BinarySI)
	default:
		return resource.NewQuantity(amount, resource.DecimalSI)
	}
}

// requestsOf includes the one pod that a pod takes of its node's allocatable pods.
func requestsOf(pod *corev1.Pod) amounts {
	requests := amountsOf(resourcehelpers.PodRequests(pod, resourcehelpers.PodResourcesOptions{}))
	requests[corev1.ResourcePods] = 1
	return requests
}

// freeFor returns what each node has free for a pod that preempts those below a priority.
func (s *stayingNodes) freeFor(preemptsBelow int32) []amounts {
	if free, ok := s.free[preemptsBelow]; ok {
		return free
	}
	free := make([]amounts, len(s.nodes))
	for i, node := range s.nodes {
		free[i] = amountsOf(node.Status.Allocatable)
	}
	for _, pod := range s.pods {
		if pod.priority < preemptsBelow {
			continue
		}
		for name, amount := range requestsOf(pod.Pod) {
			free[pod.node][name] = max(free[pod.node][name]-amount, 0)
		}
	}
	s.free[preemptsBelow] = free
	return free
}

func (s *stayingNodes) resourceCheck(group *replicas) func(int) Obstacle {
	free := s.freeFor(group.PreemptsBelow)
	names := slices.Sorted(maps.Keys(group.Requests))
	return func(node int) Obstacle {
		for _, name := range names {
			if free[node][name] < group.Requests[name] {
				return Obstacle{ObstacleResource, string(name)}
			}
		}
		return Obstacle{}
	}
}
