package forecast

import (
	corev1 "k8s.io/api/core/v1"

	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
)

// findHeldByBudgets returns the blockers with CauseBudget.
func findHeldByBudgets(index state.BudgetIndex, drain Drain) []Blocker {
	var blockers []Blocker
	// unreplaced counts the healthy pods that each budget loses for good.
	unreplaced := map[*state.Budget]int{}
	for _, pod := range drain.NeedEviction() {
		budgets := index.Selecting(pod)
		if len(budgets) == 0 || drain.mayFinish(pod) {
			continue
		}
		block := state.CheckBudgets(pod, drain.Surges[pod.UID], budgets)
		if block != nil && block.IsPermanent() {
			blockers = append(blockers, Blocker{Pod: pod, Cause: CauseBudget, Budget: block})
			continue
		}
		if len(pod.OwnerReferences) > 0 || !kube.Ready(pod) {
			continue
		}
		unreplaced[budgets[0]]++
		if spare, isKnown := budgets[0].SparePods(); isKnown && unreplaced[budgets[0]] > spare {
			block = &state.BudgetBlock{Cause: state.BudgetGetsNoReplacements, Budgets: budgets}
			blockers = append(blockers, Blocker{Pod: pod, Cause: CauseBudget, Budget: block})
		}
	}
	return blockers
}

// mayFinish reports whether the drain would wait for a Job's pod. No budget protects a pod that has finished.
func (d Drain) mayFinish(pod *corev1.Pod) bool {
	return d.Options.WaitForJobs > 0 && state.ProtectionOf(pod).Job != ""
}
