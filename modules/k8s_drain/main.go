// Command k8s_drain is the Ansible module that cordons, drains and uncordons a node.
package main

import (
	"context"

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
		return newResult(o, task.CheckMode, outcome{err: err})
	}
	node := drain.Node{
		API:    client,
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
		return newResult(o, task.CheckMode, drainNode(ctx, task, node, o))
	}
	if o.State == stateUncordon && o.WaitReady {
		if err := awaitReady(ctx, task, node, o); err != nil {
			return newResult(o, task.CheckMode, outcome{err: err})
		}
	}
	changed, err := node.SetUnschedulable(ctx, o.State == stateCordon)
	return newResult(o, task.CheckMode, outcome{nodeChanged: changed, err: err})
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
