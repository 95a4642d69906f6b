// Command k8s_exec is the Ansible module that runs a command in a pod. It also works for the connection and the
// inventory plugin.
package main

import (
	"context"
	"os"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/message"
)

func main() {
	runPluginMode(os.Args[1:])
	ansible.Main("k8s_exec", run)
}

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	result, err := findAndExecute(ctx, task, o)
	return fanout.Complete(o.Selection, result), err
}

func findAndExecute(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	if o.IsEmpty() {
		return nil, nil
	}
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	cmd, err := o.toCommand()
	if err != nil {
		return nil, executionError(o.Subject(), err)
	}
	for _, secret := range command.Secrets(cmd.Argv) {
		task.MaskDiagnostics(secret)
	}
	if task.CheckMode && len(o.preconditions()) == 0 {
		// The pods are not looked for, as an earlier task may have been meant to make them.
		result := checkModeResult(cmd.Argv, false)
		result[ansible.Skipped] = true
		return result, nil
	}

	// The file exists before a wait for the pods, so that tail -f finds it.
	watcher, err := newWatcher(task, o)
	if err != nil {
		return newResult(cmd.Argv, command.Result{}), executionError(o.Subject(), err)
	}
	defer watcher.close()

	early := o.startEarlyHandshake(ctx, client, cmd)
	if early != nil {
		defer early.Close()
	}
	use := target.ForExec
	if o.HasHelperImage() {
		use = target.ForHelper
	}
	containers, err := fanout.Find(ctx, task, client, o.Selection, use)
	if err != nil {
		return newResult(cmd.Argv, command.Result{}), executionError(o.Subject(), err)
	}
	work := func(ctx context.Context, job fanout.Job) (ansible.Result, error) {
		job.Log = message.Logger(job.Log, wordCommandError)
		inPod := podCommand{task: task, options: o, client: client, early: early, job: job, watcher: watcher}
		return inPod.run(ctx, cmd)
	}
	return fanout.Run(ctx, task, o.Selection, containers, work)
}
