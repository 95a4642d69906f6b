package forecast

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"ferry.kube/internal/drain/state"
)

// antiAffinity is one required term of a pod's anti-affinity.
type antiAffinity struct {
	corev1.PodAffinityTerm
	selector labels.Selector
}

// antiAffinities gives each term its namespaces by name. The labels of namespaces are not read, so a term with a
// namespaceSelector covers fewer pods here than it does for the scheduler.
func (r *replicas) antiAffinities() []antiAffinity {
	if r.Affinity == nil || r.Affinity.PodAntiAffinity == nil {
		return nil
	}
	var terms []antiAffinity
	for _, term := range r.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		if err != nil {
			continue
		}
		meansOwnNamespace := term.NamespaceSelector == nil && len(term.Namespaces) == 0
		meansAllNamespaces := term.NamespaceSelector != nil && term.NamespaceSelector.Size() == 0
		if meansOwnNamespace || meansAllNamespaces {
			term.Namespaces = append(slices.Clone(term.Namespaces), r.Namespace)
		}
		terms = append(terms, antiAffinity{term, selector})
	}
	return terms
}

func (a antiAffinity) matches(pod *corev1.Pod) bool {
	return slices.Contains(a.Namespaces, pod.Namespace) && a.selector.Matches(labels.Set(pod.Labels))
}

// antiAffinityCheck keeps a pod out of each topology domain that has a pod which it must avoid, and cannot preempt.
func (s *stayingNodes) antiAffinityCheck(group *replicas) func(int) Obstacle {
	terms := group.antiAffinities()
	taken := make([]map[string]bool, len(terms))
	for i, term := range terms {
		taken[i] = s.takenDomains(term, group.PreemptsBelow)
		if domain, ok := group.domainOfOldPod(term); ok {
			taken[i][domain] = true
		}
	}
	return func(node int) Obstacle {
		for i, term := range terms {
			if domain, ok := s.nodes[node].Labels[term.TopologyKey]; ok && taken[i][domain] {
				return Obstacle{ObstacleAntiAffinity, term.TopologyKey}
			}
		}
		return Obstacle{}
	}
}

// domainOfOldPod returns the domain that a surge must avoid, as the old pod still runs there. With matchLabelKeys a
// term may tell the two revisions apart.
func (r *replicas) domainOfOldPod(term antiAffinity) (domain string, ok bool) {
	if r.surgesFrom == nil || len(term.MatchLabelKeys) > 0 || !term.matches(r.pods[0]) {
		return "", false
	}
	domain, ok = r.surgesFrom.Labels[term.TopologyKey]
	return domain, ok
}

func (s *stayingNodes) takenDomains(term antiAffinity, preemptsBelow int32) map[string]bool {
	taken := map[string]bool{}
	for _, namespace := range term.Namespaces {
		for _, pod := range s.podsByLabel[state.RequiredLabel(namespace, term.LabelSelector)] {
			domain, ok := s.nodes[pod.node].Labels[term.TopologyKey]
			if ok && pod.priority >= preemptsBelow && term.matches(pod.Pod) {
				taken[domain] = true
			}
		}
	}
	return taken
}

// checkDomains is for replicas that must avoid each other, and so need one topology domain each.
func (s *stayingNodes) checkDomains(group *replicas) []Blocker {
	var blockers []Blocker
	for _, term := range group.antiAffinities() {
		if slices.ContainsFunc(group.pods, func(pod *corev1.Pod) bool { return !term.matches(pod) }) {
			continue
		}
		domains, isLimited := s.countDomains(group.candidates, term.TopologyKey)
		if unplaced := len(group.pods) - domains; isLimited && unplaced > 0 {
			shortage := &Shortage{Pods: len(group.pods), Unplaced: unplaced, TopologyKey: term.TopologyKey}
			blockers = append(blockers, group.block(unplaced, &NoNode{Shortage: shortage})...)
		}
	}
	return blockers
}

// countDomains finds no limit if a node lacks the label, as anti-affinity does not apply there.
func (s *stayingNodes) countDomains(nodes nodeSet, topologyKey string) (count int, isLimited bool) {
	domains := map[string]bool{}
	for _, node := range nodes.members() {
		domain, ok := s.nodes[node].Labels[topologyKey]
		if !ok {
			return 0, false
		}
		domains[domain] = true
	}
	return len(domains), true
}
