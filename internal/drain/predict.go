package drain

import (
	"context"
	"time"

	"ferry.kube/internal/pick"
)

// predict is check mode's drain.
func (r *run) predict(ctx context.Context) Report {
	now := time.Now()
	going := pick.Where(r.accounts, func(a *account) bool { return a.verdict == remove && !r.skipped(a, now) })
	skipped := pick.Where(r.remaining(), func(a *account) bool { return r.skipped(a, now) })
	r.explainAll(ctx, skipped)
	if !r.DisableEviction {
		r.predictRefusals(ctx, pick.Where(going, func(a *account) bool { return !a.surge.restarts() }))
	}
	report := r.report(going, skipped, now)
	report.Touched = len(r.awaited(now)) > 0
	report.Returned = entries(pick.Where(going, func(a *account) bool { return isReplaced(a.pod) && isPinned(a.pod) }),
		func(*account) string { return "it is pinned by nodeName, so its successor would come back" })
	return report
}

func (r *run) predictRefusals(ctx context.Context, pods []*account) {
	budgets, err := fetch(ctx, func() (map[*account][]*budget, error) { return r.budgetsOver(ctx, pods) })
	if err != nil {
		r.Warn("Disruption budgets could not be read, and may hold the drain up: " + err.Error())
	}
	held := map[holdup][]*account{}
	for _, a := range pods {
		if reason, wayOut := objection(a, budgets[a]); reason != "" {
			r.holdups[a] = holdup{"Pod %s cannot be evicted now, as ", reason, wayOut}
			held[r.holdups[a]] = append(held[r.holdups[a]], a)
		}
	}
	for _, a := range pods {
		if group := held[r.holdups[a]]; len(group) > 0 && group[0] == a {
			r.Warn(summary(group, r.holdups) + ".")
		}
	}
}
