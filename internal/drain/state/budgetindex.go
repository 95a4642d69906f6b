package state

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Label is a label within a namespace. It is the key of an index that saves matching every selector against every pod.
// Without a Key, it stands for the whole namespace.
type Label struct{ Namespace, Key, Value string }

// LabelsOf returns the keys under which an index has a pod, or the selectors that may match it.
func LabelsOf(pod *corev1.Pod) []Label {
	keys := []Label{{Namespace: pod.Namespace}}
	for key, value := range pod.Labels {
		keys = append(keys, Label{pod.Namespace, key, value})
	}
	return keys
}

// RequiredLabel returns one of the keys that LabelsOf gives for every pod that selector matches.
func RequiredLabel(namespace string, selector *metav1.LabelSelector) Label {
	if selector == nil || len(selector.MatchLabels) == 0 {
		return Label{Namespace: namespace}
	}
	key := slices.Min(slices.Collect(maps.Keys(selector.MatchLabels)))
	return Label{namespace, key, selector.MatchLabels[key]}
}

// BudgetIndex finds the disruption budgets of a pod. The zero value has none.
type BudgetIndex map[Label][]*Budget

// IndexBudgets leaves out a budget whose selector is invalid, as the API server does.
func IndexBudgets(list []policyv1.PodDisruptionBudget) BudgetIndex {
	index := BudgetIndex{}
	for i := range list {
		budget := &list[i]
		if selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector); err == nil {
			key := RequiredLabel(budget.Namespace, budget.Spec.Selector)
			index[key] = append(index[key], &Budget{PodDisruptionBudget: budget, Selector: selector})
		}
	}
	return index
}

// Selecting returns the budgets that select a pod, sorted by name.
func (index BudgetIndex) Selecting(pod *corev1.Pod) []*Budget {
	var budgets []*Budget
	for _, key := range LabelsOf(pod) {
		for _, budget := range index[key] {
			if budget.Selector.Matches(labels.Set(pod.Labels)) {
				budgets = append(budgets, budget)
			}
		}
	}
	slices.SortFunc(budgets, func(a, b *Budget) int { return cmp.Compare(a.Name, b.Name) })
	return budgets
}

// SetPods gives each budget its pods, from a list of all.
func (index BudgetIndex) SetPods(pods []corev1.Pod) {
	selected := map[*Budget][]*corev1.Pod{}
	for i := range pods {
		for _, budget := range index.Selecting(&pods[i]) {
			selected[budget] = append(selected[budget], &pods[i])
		}
	}
	for budget, pods := range selected {
		budget.SetPods(pods)
	}
}
