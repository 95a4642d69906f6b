package drain

import (
	"context"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/state"
)

// predict reports what a drain would do. It takes the place of evict, wait and conclude in a dry run.
func (n Node) predict(ctx context.Context, tracker *state.Tracker, cordoned bool) Report {
	now := time.Now()
	reasons := n.explain(ctx, tracker, tracker.Skipped(now))
	if !tracker.Options().DisableEviction {
		maps.Copy(reasons, n.predictBudgetBlocks(ctx, tracker, tracker.WouldEvict(now)))
	}
	outcome := tracker.Predict(reasons, now)
	n.warnAboutPods(outcome)
	return Report{Outcome: outcome, Cordoned: cordoned, TouchedPods: tracker.AwaitsPods(now)}
}

// predictBudgetBlocks returns a reason for each of pods whose eviction its budgets would refuse now.
func (n Node) predictBudgetBlocks(ctx context.Context, tracker *state.Tracker, pods []*corev1.Pod) state.Reasons {
	budgets, err := retryGet(ctx, func() (map[types.UID][]*state.Budget, error) { return n.budgetsOf(ctx, pods) })
	if err != nil {
		n.Warn(&BudgetReadWarning{Err: err})
	}
	reasons := state.Reasons{}
	for _, pod := range pods {
		if block := state.CheckBudgets(pod, tracker.SurgeOf(pod.UID), budgets[pod.UID]); block != nil {
			reasons[pod.UID] = block
		}
	}
	return reasons
}
