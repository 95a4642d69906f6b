package main

import (
	"cmp"
	"fmt"
	"strings"

	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/forecast"
	"ferry.kube/internal/drain/state"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/message"
)

const (
	leadBlocks         = "Pod %s would fail the drain, as "
	leadCannotMove     = "Pod %s cannot move, as "
	leadInterrupted    = "Pod %s would be interrupted, as "
	leadWouldBeEvicted = "Pod %s would be evicted, but "

	noAutoscaler = "; the forecast does not count on an autoscaler"
)

// filterActions has the causes for which a drain fails before its first eviction.
var filterActions = map[forecast.Cause]state.Action{
	forecast.CauseUnmanaged:    state.BlockUnmanaged,
	forecast.CauseLocalStorage: state.BlockLocalStorage,
	forecast.CauseDaemonSet:    state.BlockDaemonSet,
}

func explainBlocker(blocker forecast.Blocker) explanation {
	switch {
	case blocker.Cause == forecast.CauseBudget:
		explained := explainBudgetBlock(blocker.Budget)
		if blocker.Budget.Cause == state.BudgetNeedsThisPod { // to get the pod ready would not be enough
			explained.remedy = "Relax the budget, or set its unhealthyPodEvictionPolicy to AlwaysAllow"
		}
		if blocker.Budget.Cause == state.BudgetGetsNoReplacements { // the budget may still allow it now
			explained.lead = leadCannotMove
		}
		return explained
	case blocker.Cause == forecast.CauseNoNode:
		return explainNoNode(blocker.NoNode)
	case blocker.Cause == forecast.CauseJob:
		return explanation{leadInterrupted, describeProtection(state.ProtectionOf(blocker.Pod)), jobRemedy}
	case blocker.Cause == forecast.CauseRefused:
		reason := "a dry run of its eviction was refused: " + describeError(blocker.Refusal)
		return explanation{leadNotEvictable, reason, refusalRemedies[state.RefusedByAdmission]}
	case blocker.Cause == forecast.CauseUnmanaged && len(blocker.Pod.OwnerReferences) > 0:
		return explanation{leadWouldBeEvicted, noControllerReason, "To accept that, set delete_options.force"}
	default:
		explained := fixedExplanations[filterActions[blocker.Cause]]
		explained.lead = leadBlocks
		return explained
	}
}

func explainBlockers(blockers []forecast.Blocker) []explainedPod {
	var pods []explainedPod
	for _, blocker := range blockers {
		pods = append(pods, explainedPod{state.NameOf(blocker.Pod), explainBlocker(blocker)})
	}
	return pods
}

// obstacles words why a node cannot take a pod. %s is for the obstacle's name.
var obstacles = map[forecast.ObstacleKind]struct{ text, remedy string }{
	forecast.ObstacleSelector:     {"do not match its node selector or affinity", "let it use other nodes"},
	forecast.ObstacleVolume:       {"cannot reach its volume %s", "move its data to another volume"},
	forecast.ObstacleCordon:       {"are cordoned", "uncordon a node"},
	forecast.ObstacleTaint:        {"have the taint %s", "let it tolerate the taint"},
	forecast.ObstacleAntiAffinity: {"share their %s with a pod that it must avoid", "relax its anti-affinity"},
	forecast.ObstacleResource:     {"have too little %s free", "lower its requests"},
}

func explainNoNode(why *forecast.NoNode) explanation {
	switch {
	case why.Pinned:
		return explanation{
			leadCannotMove, "its nodeName would bring its replacement back to the same node",
			"Remove nodeName from its pod template, or leave it with exclude_selectors",
		}
	case why.Shortage != nil:
		return explainShortage(why.Shortage)
	case len(why.Obstacles) == 0:
		const reason = "the cluster has no other node for its replacement"
		return explanation{leadCannotMove, reason, "Add a node" + noAutoscaler}
	}
	var counts []string
	// The obstacle that is checked last is that of the nodes which come closest to taking the pod.
	closest := forecast.NoObstacle
	for _, obstacle := range why.Obstacles {
		text := strings.Replace(obstacles[obstacle.Kind].text, "%s", obstacle.Name, 1)
		counts = append(counts, fmt.Sprintf("%d node(s) %s", obstacle.Nodes, text))
		closest = max(closest, obstacle.Kind)
	}
	reason := "no node that stays can take its replacement: " +
		strings.Join(message.Capped(counts, maxCauses, "causes"), ", ")
	return explanation{leadCannotMove, reason, "Add a node that fits, or " + obstacles[closest].remedy + noAutoscaler}
}

func explainShortage(shortage *forecast.Shortage) explanation {
	reason := fmt.Sprintf("the nodes that stay cannot take at least %d of %d moved pods: ",
		shortage.Unplaced, shortage.Pods)
	if shortage.TopologyKey != "" {
		reason += "by their anti-affinity, each needs a " + shortage.TopologyKey + " of its own"
		return explanation{leadCannotMove, reason, "Add a node that fits, or relax the anti-affinity" + noAutoscaler}
	}
	reason += fmt.Sprintf("together they request %s of %s, and the nodes that fit have %s free",
		shortage.Requested, shortage.Resource, shortage.Free)
	if shortage.Free.Cmp(*shortage.Requested) >= 0 {
		reason += ", but in parts that are too small"
	}
	return explanation{leadCannotMove, reason, "Add a node, or drain fewer nodes" + noAutoscaler}
}

// gapLeads say what the forecast lacks when a request has failed.
var gapLeads = map[kube.Permission]string{
	drain.ListBudgets:  "Disruption budgets could not be read, and may hold the drain up: ",
	drain.ListNodes:    "The nodes could not be listed, so the forecast cannot tell whether the pods find room: ",
	drain.ListPods:     "The pods of the other nodes could not be listed, so the forecast does not count them: ",
	drain.ListVolumes:  "PersistentVolumes could not be listed, so the forecast ignores their node affinity: ",
	drain.TryEvictions: "A dry-run eviction failed, so the forecast cannot tell whether a webhook would refuse: ",
}

func (s *summary) addGap(gap drain.Gap) {
	remedy := ""
	if kube.IsDeniedByRBAC(gap.Err) {
		remedy = "Grant the user " + describePermission(gap.Permission)
	}
	s.add(gapLeads[gap.Permission]+describeError(gap.Err), cmp.Or(remedy, message.RemedyFor(gap.Err)))
}

func describePreflight(err *drain.PreflightError) summary {
	var cause summary
	if len(err.Blockers) > 0 {
		cause.add(fmt.Sprintf("preflight found %d blocker(s), so nothing was changed", len(err.Blockers)), "")
	} else {
		cause.add("preflight could not complete the forecast, so nothing was changed", "")
	}
	cause.addExplained(explainBlockers(err.Blockers), maxNames)
	for _, gap := range err.Gaps {
		cause.addGap(gap)
	}
	return cause
}

// describeBlockers returns a warning for each cause.
func describeBlockers(blockers []forecast.Blocker) []string {
	const maxWarnings, maxPodsEach = 50, 20
	var warnings []string
	for _, group := range groupByCause(explainBlockers(blockers)) {
		var warning summary
		warning.addExplained(group.Items, maxPodsEach)
		warnings = append(warnings, warning.String())
	}
	if more := len(warnings) - maxWarnings; more > 0 {
		return append(warnings[:maxWarnings], fmt.Sprintf("The result's blockers have %d more causes.", more))
	}
	return warnings
}
