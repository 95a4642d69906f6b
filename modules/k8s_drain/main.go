// Command k8s_drain is the Ansible module that cordons, drains and uncordons a node.
package main

import (
	"context"
	"errors"
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/message"
)

func main() { ansible.Main("k8s_drain", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	o.Name = ansible.Trim(o.Name)
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return newResult(o, task.CheckMode, outcome{err: err})
	}
	out := changeNode(ctx, task, client, o)
	if errors.As(out.err, new(*drain.NodeNotFoundError)) { // playbooks compare its message, which has no room for help
		task.Warn(fmt.Sprintf("The cluster (%s) has no node %s. Compare name with the output of kubectl get nodes.",
			client.Cluster(), o.Name))
	}
	return newResult(o, task.CheckMode, out)
}

func changeNode(ctx context.Context, task *ansible.Task, api drain.API, o options) outcome {
	node := drain.Node{
		API:    api,
		Name:   o.Name,
		DryRun: task.CheckMode,
		Log:    message.Logger(task.Log, nameOption),
		Warn: func(warning error) {
			for _, text := range describeWarning(warning) {
				task.Warn(text)
			}
		},
	}
	if o.State == stateDrain {
		return drainNode(ctx, task, node, o)
	}
	if o.State == stateUncordon && o.WaitReady {
		if err := awaitReady(ctx, task, node, o); err != nil {
			return outcome{err: err}
		}
	}
	changed, err := node.SetUnschedulable(ctx, o.State == stateCordon)
	return outcome{nodeChanged: changed, err: err}
}

func drainNode(ctx context.Context, task *ansible.Task, node drain.Node, o options) outcome {
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	node.OnProgress = reportTo(reporter)
	return drainOutcome(node.Drain(ctx, o.drainOptions(kube.OwnPod())))
}

func awaitReady(ctx context.Context, task *ansible.Task, node drain.Node, o options) error {
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	node.OnProgress = reportTo(reporter)
	return node.AwaitReady(ctx, ansible.Seconds(o.WaitReadyTimeout))
}
