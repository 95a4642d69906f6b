// Command k8s_exec is the Ansible module that runs a command in a pod.
package main

import (
	"context"
	"errors"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/message"
)

func main() { ansible.Main("k8s_exec", run) }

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
	containers, err := fanout.Find(ctx, task, client, o.Selection, target.ForExec)
	if err != nil {
		return newResult(cmd.Argv, command.Result{}), executionError(o.Subject(), err)
	}
	work := func(ctx context.Context, job fanout.Job) (ansible.Result, error) {
		job.Log = message.Logger(job.Log, wordCommandError)
		return o.execute(ctx, job, job.Runner(client, job.Name), cmd, task.CheckMode)
	}
	return fanout.Run(ctx, task, o.Selection, containers, work)
}

// execute does the task in one container.
func (o options) execute(
	ctx context.Context, job fanout.Job, runner stream.Runner, cmd command.Command, checkMode bool,
) (ansible.Result, error) {
	if job.Problem != nil {
		return newResult(cmd.Argv, command.Result{}), executionError(job.Pod, job.Problem)
	}
	executor := command.Executor{Runner: runner, Warn: func(warning error) { job.Warn(explain(warning).Error()) }}
	reason, err := executor.SkipReason(ctx, cmd.Dir, o.preconditions())
	switch {
	case err != nil:
		return newResult(cmd.Argv, command.Result{}), executionError(job.Pod, job.Diagnose(ctx, err))
	case reason != "":
		job.Log.Info("command not needed", "detail", reason)
		return skippedResult(cmd.Argv, reason), nil
	case checkMode:
		return checkModeResult(cmd.Argv, true), nil
	}

	// The arguments are only counted, as they may be secrets.
	job.Log.Info("running the command", "program", command.Program(cmd.Argv), "arguments", len(cmd.Argv)-1)
	ran, err := executor.Run(ctx, cmd)
	if o.StripEmptyEnds {
		ran = stripEmptyEnds(ran)
	}
	result := newResult(cmd.Argv, ran)
	if errors.As(err, new(*command.TimeoutError)) {
		result["timedout"] = map[string]int{"period": o.Timeout} // Ansible's test of that name reads this.
	}
	if err != nil {
		return result, executionError(job.Pod, job.Diagnose(ctx, err), o.programRemedy)
	}
	setExitCode(result, ran.ExitCode)
	if ran.ExitCode != 0 {
		return result, errors.New("non-zero return code")
	}
	return result, nil
}
