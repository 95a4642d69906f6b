package drain

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
)

// predictAll reports what a drain would do. It takes the place of emptyAll in a dry run.
func (c Cluster) predictAll(ctx context.Context, nodes []*NodeReport, checked preview) {
	warned := map[warnedPod]bool{}
	for _, blocker := range checked.blockers {
		warned[warnedPod{state.NameOf(blocker.Pod), sameWarning[blocker.Cause]}] = true
	}
	for _, report := range nodes {
		tracker := checked.trackers[report.Name]
		n := c.node(report.Name)
		outcome := n.predict(ctx, tracker, checked.budgets)
		outcome.Warnings = withoutWarned(outcome.Warnings, warned)
		n.reportOutcome(report, outcome)
		report.TouchedPods = tracker.AwaitsPods(time.Now())
		report.Drained = true
	}
}

func (n Node) predict(ctx context.Context, tracker *state.Tracker, budgets state.BudgetIndex) state.Outcome {
	now := time.Now()
	reasons := n.explain(ctx, tracker, tracker.Skipped(now))
	for _, pod := range tracker.WouldEvict(now) {
		if block := state.CheckBudgets(pod, tracker.SurgeOf(pod.UID), budgets.Selecting(pod)); block != nil {
			reasons[pod.UID] = block
		}
	}
	return tracker.Predict(reasons, now)
}

// sameWarning has the warnings that would only repeat the warning about a blocker.
var sameWarning = map[forecast.Cause]state.WarningKind{
	forecast.CauseBudget: state.WarnBudgetBlocks,
	forecast.CauseJob:    state.WarnInterrupted,
}

type warnedPod struct {
	pod  types.NamespacedName
	kind state.WarningKind
}

func withoutWarned(warnings []state.Warning, warned map[warnedPod]bool) []state.Warning {
	var kept []state.Warning
	for _, warning := range warnings {
		warning.Pods = slices.DeleteFunc(warning.Pods, func(entry state.Entry) bool {
			return warned[warnedPod{entry.Pod, warning.Kind}]
		})
		if len(warning.Pods) > 0 {
			kept = append(kept, warning)
		}
	}
	return kept
}
