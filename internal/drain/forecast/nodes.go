package forecast

import (
	"maps"
	"math/big"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// ObstacleKind says why a node cannot take a pod. A node is checked in this order.
type ObstacleKind int

const (
	// NoObstacle means that the node can take the pod.
	NoObstacle ObstacleKind = iota
	// ObstacleSelector means that the node does not match the pod's node selector or required node affinity.
	ObstacleSelector
	// ObstacleVolume means that the node does not match the node affinity of a PersistentVolume.
	ObstacleVolume
	// ObstacleCordon means that the node is cordoned.
	ObstacleCordon
	// ObstacleTaint means that the node has a taint which the pod does not tolerate.
	ObstacleTaint
	// ObstacleAntiAffinity means that the pod's required anti-affinity matches a pod on or near the node.
	ObstacleAntiAffinity
	// ObstacleResource means that the node has too little of a resource free.
	ObstacleResource
)

// Obstacle is why one node cannot take a pod.
type Obstacle struct {
	Kind ObstacleKind
	// Name is that of the volume or the resource, the key of the taint, or the topology key of the anti-affinity.
	Name string
}

// unavailabilityTaints go away when a node is uncordoned and Ready.
var unavailabilityTaints = []string{
	corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable,
}

// stayingNodes are the nodes that are not drained, and the pods that keep running on them.
type stayingNodes struct {
	nodes []*corev1.Node
	// mayReturn means that the cordoned and not Ready nodes count as available.
	mayReturn bool

	pods        []stayingPod
	podsByLabel map[state.Label][]stayingPod
	// free caches the results of freeFor.
	free map[int32][]amounts
}

type stayingPod struct {
	*corev1.Pod
	node     int // its index
	priority int32
}

func newStayingNodes(cluster Cluster, drain Drain) *stayingNodes {
	s := &stayingNodes{
		mayReturn:   drain.AwaitsNodes,
		podsByLabel: map[state.Label][]stayingPod{},
		free:        map[int32][]amounts{},
	}
	indexes := map[string]int{}
	for i := range cluster.Nodes {
		if node := &cluster.Nodes[i]; !slices.Contains(drain.Nodes, node.Name) {
			indexes[node.Name] = len(s.nodes)
			s.nodes = append(s.nodes, node)
		}
	}
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		node, isOnStayingNode := indexes[pod.Spec.NodeName]
		if !isOnStayingNode || kube.Finished(pod) || pod.DeletionTimestamp != nil {
			continue
		}
		staying := stayingPod{pod, node, schedulinghelpers.PodPriority(pod)}
		s.pods = append(s.pods, staying)
		for _, label := range state.LabelsOf(pod) {
			s.podsByLabel[label] = append(s.podsByLabel[label], staying)
		}
	}
	return s
}

// findCandidates sets the group's candidates. It counts the other nodes by their first obstacle.
func (s *stayingNodes) findCandidates(group *replicas) map[Obstacle]int {
	checks := []func(node int) Obstacle{
		s.selectorCheck(group), s.volumeCheck(group), s.taintCheck(group), s.antiAffinityCheck(group),
		s.resourceCheck(group),
	}
	firstObstacle := func(node int) Obstacle {
		for _, check := range checks {
			if obstacle := check(node); obstacle.Kind != NoObstacle {
				return obstacle
			}
		}
		return Obstacle{}
	}
	counts := map[Obstacle]int{}
	group.candidates = newNodeSet()
	for node := range s.nodes {
		if obstacle := firstObstacle(node); obstacle.Kind != NoObstacle {
			counts[obstacle]++
		} else {
			group.candidates.add(node)
		}
	}
	return counts
}

// A selector that this release cannot parse may be valid in the cluster, so it is no obstacle.
func (s *stayingNodes) selectorCheck(group *replicas) func(int) Obstacle {
	required := nodeaffinity.NewRequiredNodeAffinity(group.NodeSelector, group.Affinity)
	return func(node int) Obstacle {
		if matches, err := required.Match(s.nodes[node]); !matches && err == nil {
			return Obstacle{Kind: ObstacleSelector}
		}
		return Obstacle{}
	}
}

func (s *stayingNodes) volumeCheck(group *replicas) func(int) Obstacle {
	names := slices.Sorted(maps.Keys(group.Volumes))
	var selectors []*nodeaffinity.LazyErrorNodeSelector
	for _, name := range names {
		selectors = append(selectors, nodeaffinity.NewLazyErrorNodeSelector(group.Volumes[name]))
	}
	return func(node int) Obstacle {
		for i, selector := range selectors {
			// The scheduler matches a volume against the node's labels alone.
			labelled := corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: s.nodes[node].Labels}}
			if matches, err := selector.Match(&labelled); !matches && err == nil {
				return Obstacle{ObstacleVolume, names[i]}
			}
		}
		return Obstacle{}
	}
}

func (s *stayingNodes) taintCheck(group *replicas) func(int) Obstacle {
	keepsPodAway := func(taint corev1.Taint) bool {
		if taint.Effect == corev1.TaintEffectPreferNoSchedule {
			return false
		}
		if s.mayReturn && slices.Contains(unavailabilityTaints, taint.Key) {
			return false
		}
		const withComparisons = true // where the cluster lacks the operators Lt and Gt, no pod has them
		return !schedulinghelpers.TolerationsTolerateTaint(logr.Discard(), group.Tolerations, &taint, withComparisons)
	}
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	return func(node int) Obstacle {
		spec := &s.nodes[node].Spec
		if spec.Unschedulable && keepsPodAway(cordon) {
			return Obstacle{Kind: ObstacleCordon}
		}
		for _, taint := range spec.Taints {
			if !kube.IsOutdatedTaint(s.nodes[node], taint) && keepsPodAway(taint) {
				return Obstacle{ObstacleTaint, taint.Key}
			}
		}
		return Obstacle{}
	}
}

// nodeSet is a set of indexes into stayingNodes.nodes.
type nodeSet struct{ bits *big.Int }

func newNodeSet() nodeSet { return nodeSet{new(big.Int)} }

func (s nodeSet) add(node int)         { s.bits.SetBit(s.bits, node, 1) }
func (s nodeSet) addAll(other nodeSet) { s.bits.Or(s.bits, other.bits) }
func (s nodeSet) has(node int) bool    { return s.bits.Bit(node) == 1 }
func (s nodeSet) isEmpty() bool        { return s.bits.Sign() == 0 }

func (s nodeSet) isWithin(other nodeSet) bool {
	return new(big.Int).AndNot(s.bits, other.bits).Sign() == 0
}

// key is equal for equal sets.
func (s nodeSet) key() string { return string(s.bits.Bytes()) }

func (s nodeSet) members() []int {
	var members []int
	for node := range s.bits.BitLen() {
		if s.has(node) {
			members = append(members, node)
		}
	}
	return members
}
