package forecast

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Shortage is the proof that some moved pods cannot all be placed. Which of them stay pending is up to the scheduler.
type Shortage struct {
	// Pods counts the pods that compete, and Unplaced how many of them at least find no node.
	Pods, Unplaced int

	// TopologyKey is set if each pod needs a topology domain of its own, by its anti-affinity.
	TopologyKey string

	// Resource is set otherwise. Free is its sum over the nodes that could take one of the pods.
	Resource        corev1.ResourceName
	Requested, Free *resource.Quantity
}

// pool is a set of nodes, for the moved pods that can go nowhere else and that preempt no more than preemptsBelow.
type pool struct {
	nodes         nodeSet
	preemptsBelow int32
}

// checkResources counts the requests of the moved pods together, in each pool and for each resource.
func (s *stayingNodes) checkResources(groups []*replicas) []Blocker {
	var blockers []Blocker
	for _, p := range poolsOf(groups) {
		var members []*replicas
		requested := map[corev1.ResourceName]bool{}
		for _, group := range groups {
			if group.PreemptsBelow > p.preemptsBelow || !group.candidates.isWithin(p.nodes) {
				continue
			}
			members = append(members, group)
			for name := range group.Requests {
				requested[name] = true
			}
		}
		for _, name := range slices.Sorted(maps.Keys(requested)) {
			blockers = append(blockers, checkResource(name, members, s.freeIn(p, name))...)
		}
	}
	return blockers
}

// poolsOf returns a pool for the candidates of each group, and one for those of all groups. The smallest come first,
// as a shortage there names its pods most exactly.
func poolsOf(groups []*replicas) []pool {
	all := newNodeSet()
	for _, group := range groups {
		all.addAll(group.candidates)
	}
	type key struct {
		size          int
		preemptsBelow int32
		nodes         string
	}
	pools := map[key]pool{}
	for _, group := range groups {
		for _, nodes := range []nodeSet{group.candidates, all} {
			pools[key{len(nodes.members()), group.PreemptsBelow, nodes.key()}] = pool{nodes, group.PreemptsBelow}
		}
	}
	keys := slices.SortedFunc(maps.Keys(pools), func(a, b key) int {
		return cmp.Or(
			cmp.Compare(a.size, b.size), cmp.Compare(a.preemptsBelow, b.preemptsBelow), cmp.Compare(a.nodes, b.nodes))
	})
	var sorted []pool
	for _, k := range keys {
		sorted = append(sorted, pools[k])
	}
	return sorted
}

// freeIn returns how much of a resource each node of a pool has free, most first.
func (s *stayingNodes) freeIn(p pool, name corev1.ResourceName) []int64 {
	var free []int64
	for _, node := range p.nodes.members() {
		free = append(free, s.freeFor(p.preemptsBelow)[node][name])
	}
	slices.Sort(free)
	slices.Reverse(free)
	return free
}

// checkResource names the largest pods of the worst shortage. It tries the pods of the largest request, then those of
// the two largest, and so on: small pods can use a remainder that is of no use to large ones.
func checkResource(name corev1.ResourceName, groups []*replicas, free []int64) []Blocker {
	groups = slices.DeleteFunc(slices.Clone(groups), func(group *replicas) bool {
		return group.Requests[name] == 0 || len(group.pods) == 0
	})
	slices.SortStableFunc(groups, func(a, b *replicas) int { return cmp.Compare(b.Requests[name], a.Requests[name]) })

	var worst Shortage
	sums := []int64{0} // sums[i] is what the i largest pods request together
	for i, group := range groups {
		smallest := group.Requests[name]
		for range group.pods {
			sums = append(sums, sums[len(sums)-1]+smallest)
		}
		if i+1 < len(groups) && groups[i+1].Requests[name] == smallest {
			continue
		}
		if shortage := proveShortage(name, sums, smallest, free); shortage.Unplaced > worst.Unplaced {
			worst = shortage
		}
	}

	var blockers []Blocker
	why := &NoNode{Shortage: &worst}
	for _, group := range groups {
		blockers = append(blockers, group.block(min(worst.Unplaced-len(blockers), len(group.pods)), why)...)
	}
	return blockers
}

// proveShortage takes pods that each request at least smallest. However they are placed, a node takes no more of them
// than smallest fits into it, and no more than it has free.
func proveShortage(name corev1.ResourceName, sums []int64, smallest int64, free []int64) Shortage {
	pods := len(sums) - 1
	requested := sums[pods]
	var places, usable int64
	for _, amount := range free {
		if amount < smallest {
			break
		}
		places += amount / smallest
		usable += amount
		if places >= int64(pods) && usable >= requested {
			return Shortage{}
		}
	}
	// The fewest pods that must be left out for the rest to fit are the largest.
	tooLarge, _ := slices.BinarySearch(sums, requested-usable)
	return Shortage{
		Pods:      pods,
		Unplaced:  max(pods-int(places), tooLarge),
		Resource:  name,
		Requested: quantityOf(name, requested),
		Free:      quantityOf(name, usable),
	}
}
