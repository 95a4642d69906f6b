package main

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/drain/state"
	"ferry.kube/modules/internal/message"
)

// reportTo returns a drain.Cluster's OnProgress. An event is put into words only if it is shown.
func reportTo(reporter *ansible.ProgressReporter, isForSeveral bool) func(drain.Progress) {
	var all nodesProgress
	return func(progress drain.Progress) {
		if isForSeveral && progress.Node != "" {
			all.set(progress)
			reporter.Set(all.describe)
		} else if progress.Phase != drain.Ended {
			reporter.Set(func() ansible.Progress { return describeProgress(progress) })
		}
	}
}

// nodesProgress has the latest progress of each node that is being worked on.
type nodesProgress struct {
	mu      sync.Mutex
	running []drain.Progress
	ended   int
}

func (p *nodesProgress) set(progress drain.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.running = slices.DeleteFunc(p.running, func(other drain.Progress) bool { return other.Node == progress.Node })
	if progress.Phase == drain.Ended {
		p.ended++
	} else {
		p.running = append(p.running, progress)
	}
}

func (p *nodesProgress) describe() ansible.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	var details []string
	for _, progress := range p.running {
		detail := describeProgress(progress).Detail
		if progress.Phase == drain.Draining {
			detail = "node " + progress.Node + ": " + detail
		}
		details = append(details, detail)
	}
	slices.Sort(details)
	details = slices.Insert(message.Capped(details, maxNames, "nodes"), 0, fmt.Sprintf("%d node(s) done", p.ended))
	return ansible.Progress{Detail: strings.Join(details, "; "), Fields: []any{"nodes_done", p.ended}}
}

func describeProgress(progress drain.Progress) ansible.Progress {
	var detail string
	switch progress.Phase {
	case drain.Selecting:
		detail = "reading the nodes"
	case drain.Checking:
		detail = "checking the pods of " + nameNodes(progress.Nodes)
	case drain.Cordoning:
		detail = "cordoning " + nameNodes(progress.Nodes)
	case drain.AwaitingLimit:
		detail = "waiting to cordon: " + describeExcesses(progress.Limit, progress.Excesses)
	case drain.Preparing:
		detail = "listing the pods of node " + progress.Node
	case drain.AwaitingReady:
		detail = fmt.Sprintf("waiting for node %s to be Ready: %s", progress.Node, describeError(progress.NodeProblem))
	default:
		return describeStatus(progress.Status)
	}
	return ansible.Progress{Detail: detail}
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
	for _, group := range groupByCause(explainEntries(pods)) {
		reason := strings.TrimSuffix(group.Items[0].reason, ".")
		causes = append(causes, fmt.Sprintf("%s (%s)", someOf(namesOf(group.Items)), reason))
	}
	return strings.Join(message.Capped(causes, maxCauses, "causes"), "; ")
}
