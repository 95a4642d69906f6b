package main

import (
	"fmt"
	"slices"

	"ferry.kube/internal/drain"
	"ferry.kube/modules/internal/message"
)

// describeFailedNodes explains the first few causes. The nodes in the result have the rest.
func describeFailedNodes(failed []*drain.NodeReport, total int, wait bool) summary {
	var failure summary
	failure.add(fmt.Sprintf("%d of %d nodes failed", len(failed), total), "")
	groups := message.GroupByCause(failed, func(node *drain.NodeReport) string {
		cause := describeCause(node.Err, wait)
		return cause.String()
	})
	for i, group := range groups {
		if i == maxNames {
			failure.add("The result's nodes explain the other failures", "")
			break
		}
		cause := describeCause(group.Items[0].Err, wait)
		cause.facts[0] = "On " + someNodes(group.Items) + ": " + cause.facts[0]
		failure.facts = append(failure.facts, cause.facts...)
		for _, remedy := range cause.remedies {
			failure.add("", remedy)
		}
	}
	return failure
}

// addCordons says in which state a task with several nodes leaves them, once it has changed something.
func (s *summary) addCordons(nodes []*drain.NodeReport) {
	if !slices.ContainsFunc(nodes, (*drain.NodeReport).HasBegun) {
		return
	}
	for _, list := range []struct {
		lead    string
		matches func(*drain.NodeReport) bool
	}{
		{"Drained: ", func(node *drain.NodeReport) bool { return node.Drained }},
		{"Not begun: ", func(node *drain.NodeReport) bool { return !node.Drained && node.Err == nil }},
		{"Still cordoned by this task: ", func(node *drain.NodeReport) bool { return node.Changed }},
		{"Uncordoned again: ", func(node *drain.NodeReport) bool { return node.CordonUndone }},
	} {
		if matching := nodesWhere(nodes, list.matches); len(matching) > 0 {
			s.add(list.lead+someNodes(matching), "")
		}
	}
}

func nodesWhere(nodes []*drain.NodeReport, matches func(*drain.NodeReport) bool) []*drain.NodeReport {
	return slices.DeleteFunc(slices.Clone(nodes), func(node *drain.NodeReport) bool { return !matches(node) })
}

func someNodes(nodes []*drain.NodeReport) string {
	var names []string
	for _, node := range nodes {
		names = append(names, node.Name)
	}
	return message.Some(names, maxNodeNames)
}
