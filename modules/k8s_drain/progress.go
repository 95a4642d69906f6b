package main

import (
	"fmt"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

// reportTo returns a drain.Node's OnProgress. An event is put into words only if it is shown.
func reportTo(reporter *ansible.ProgressReporter) func(drain.Progress) {
	return func(progress drain.Progress) {
		reporter.Set(func() ansible.Progress { return describeProgress(progress) })
	}
}

func describeProgress(progress drain.Progress) ansible.Progress {
	switch progress.Phase {
	case drain.Cordoning:
		return ansible.Progress{Detail: "cordoning node " + progress.Node}
	case drain.Preparing:
		return ansible.Progress{Detail: "listing the pods of node " + progress.Node}
	case drain.AwaitingReady:
		problem := describeError(progress.NodeProblem)
		return ansible.Progress{Detail: fmt.Sprintf("waiting for node %s to be Ready: %s", progress.Node, problem)}
	default:
		return describeStatus(progress.Status)
	}
}

// describeStatus names the pods that are still waited for, and why.
func describeStatus(status state.Status) ansible.Progress {
	waiting := len(status.Waiting)
	detail := fmt.Sprintf("waiting for %d of %d pods", waiting, status.Total)
	switch {
	case waiting > 0:
		detail += ": " + listCauses(status.Waiting)
	case status.ExpectsSuccessor:
		detail = "the pods are gone; watching for any that come back"
	}
	if status.LastReadErr != nil {
		detail += "; the last read of the cluster failed: " + describeError(status.LastReadErr)
	}
	return ansible.Progress{Detail: detail, Fields: []any{"done", status.Total - waiting, "total", status.Total}}
}

func listCauses(pods []state.Entry) string {
	var causes []string
	for _, group := range groupByCause(pods) {
		reason := strings.TrimSuffix(plainReason(group.Items[0]), ".")
		causes = append(causes, fmt.Sprintf("%s (%s)", someOf(podNames(group.Items)), reason))
	}
	return strings.Join(message.Capped(causes, maxCauses, "causes"), "; ")
}
