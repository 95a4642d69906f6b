package drain

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
)

// explain says why pods are still on the node. It reads the details in parallel, and does without any that it cannot.
func (n Node) explain(ctx context.Context, tracker *state.Tracker, pods []*corev1.Pod) state.Reasons {
	if len(pods) == 0 {
		return state.Reasons{}
	}
	var refusedByBudgets []*corev1.Pod
	rolloutSelectors := map[*corev1.Pod]string{}
	for _, pod := range pods {
		if refusal := tracker.LastRefusal(pod.UID); state.IsBudgetRefusal(refusal) || state.IsBudgetOverlap(refusal) {
			refusedByBudgets = append(refusedByBudgets, pod)
		}
		if surge := tracker.SurgeOf(pod.UID); surge.IsRollingOut() {
			rolloutSelectors[pod] = surge.PodSelector
		}
	}

	var details state.Details
	readNode := func() error {
		node, err := n.API.Node(ctx, n.Name)
		if err == nil {
			details.NodeProblem = checkReadyCondition(node)
		}
		return err
	}
	readBudgets := func() (err error) {
		details.Budgets, err = n.budgetsOf(ctx, refusedByBudgets)
		return err
	}
	readRollouts := func() (err error) {
		details.UnreadyReplacements, err = n.unreadyReplacements(ctx, rolloutSelectors)
		return err
	}
	if err := inParallel(readNode, readBudgets, readRollouts); err != nil {
		n.Log.Info("the explanation lacks details", "error", err)
	}
	return tracker.Explain(pods, details, time.Now())
}

// budgetsOf finds the budgets that select each pod. With an error it returns as many as it could read.
func (n Node) budgetsOf(ctx context.Context, pods []*corev1.Pod) (map[types.UID][]*state.Budget, error) {
	index, err := n.listBudgetsByNamespace(ctx, pods)
	byPod := map[types.UID][]*state.Budget{}
	var exhausted []*state.Budget
	for _, pod := range pods {
		byPod[pod.UID] = index.Selecting(pod)
		for _, budget := range byPod[pod.UID] {
			if !budget.AllowsDisruption() {
				exhausted = append(exhausted, budget)
			}
		}
	}

	// The budgets' pods only add detail, so a failure to list them is ignored.
	selected, _ := getAll(exhausted, func(budget *state.Budget) ([]*corev1.Pod, error) {
		return n.listMatching(ctx, budget.Namespace, budget.Selector.String())
	})
	for budget, pods := range selected {
		budget.SetPods(pods)
	}
	return byPod, err
}

// unreadyReplacements finds the pods that a restart has made for each pod, and that are not ready. selectors has the
// pod selector of each pod's Deployment.
func (n Node) unreadyReplacements(
	ctx context.Context, selectors map[*corev1.Pod]string,
) (map[types.UID][]*corev1.Pod, error) {
	listed, err := getAll(slices.Collect(maps.Keys(selectors)), func(old *corev1.Pod) ([]*corev1.Pod, error) {
		return n.listMatching(ctx, old.Namespace, selectors[old])
	})
	replacements := map[types.UID][]*corev1.Pod{}
	for old, pods := range listed {
		replacements[old.UID] = slices.DeleteFunc(state.UnreadyPods(pods), func(pod *corev1.Pod) bool {
			return pod.Annotations[state.ReplacesAnnotation] != string(old.UID)
		})
	}
	return replacements, err
}

func (n Node) listMatching(ctx context.Context, namespace, selector string) ([]*corev1.Pod, error) {
	list, err := n.API.PodsMatching(ctx, namespace, selector)
	if err != nil {
		return nil, err
	}
	pods := make([]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[i] = &list.Items[i]
	}
	return pods, nil
}
