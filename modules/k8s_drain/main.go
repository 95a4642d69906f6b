// Command k8s_drain is the Ansible module that cordons, drains and uncordons nodes.
package main

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/message"
)

func main() { ansible.Main("k8s_drain", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return newResult(o, task.CheckMode, drain.Report{}, err)
	}
	for _, warning := range o.warnings() {
		task.Warn(warning)
	}
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	cluster := drain.Cluster{
		API:    client,
		DryRun: task.CheckMode,
		Log:    message.Logger(task.Log, nameOption),
		Warn: func(warning error) {
			for _, text := range describeWarning(warning) {
				task.Warn(text)
			}
		},
		OnProgress: reportTo(reporter, o.isForSeveral()),
	}

	report, err := changeNodes(ctx, cluster, o, kube.OwnPod)
	for _, node := range report.Nodes {
		if errors.As(node.Err, new(*drain.NodeNotFoundError)) { // playbooks compare its message, so the help goes here
			task.Warn(fmt.Sprintf("The cluster (%s) has no node %s. Compare name with the output of kubectl get nodes.",
				client.Cluster(), node.Name))
		}
	}
	return newResult(o, task.CheckMode, report, err)
}

// changeNodes makes the engine call for the state. ownPod finds the pod that the task runs in, if any.
func changeNodes(ctx context.Context, cluster drain.Cluster, o options, ownPod func() types.UID) (drain.Report, error) {
	selection, _ := o.selection() // Validate has checked it
	switch o.State {
	case stateCordon:
		return cluster.Cordon(ctx, selection, o.cordonOptions())
	case stateUncordon:
		return cluster.Uncordon(ctx, selection, o.uncordonOptions())
	default:
		return cluster.Drain(ctx, selection, o.drainOptions(ownPod()))
	}
}
