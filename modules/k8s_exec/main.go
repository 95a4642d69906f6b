// Command k8s_exec is the Ansible module that runs a command in a pod.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
	"ferry.kube/modules/internal/fanout"
	"ferry.kube/modules/internal/paths"
)

type options struct {
	kube.Connection
	ansible.Logging
	target.Selection
	command.Options
}

func (o options) Validate() error {
	if o.AllPods && o.StdoutFile != nil {
		return errors.New("parameters are mutually exclusive: all_pods|stdout_file; the pods' outputs would go to one file")
	}
	return cmp.Or(o.Selection.Validate(), o.Options.Validate(),
		paths.CheckLength("chdir", &o.Chdir), paths.CheckLength("creates", &o.Creates), paths.CheckLength("removes", &o.Removes),
		paths.CheckLength("stdin_file", o.StdinFile), paths.CheckLength("stdout_file", o.StdoutFile))
}

func main() { ansible.Main("k8s_exec", run) }

const wouldRun = "Command would have run if not in check mode"

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	result, err := o.findAndExecute(ctx, task)
	return fanout.Complete(o.Selection, result), err
}

func (o options) findAndExecute(ctx context.Context, task *ansible.Task) (ansible.Result, error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	argv, err := o.Words()
	if err != nil {
		return nil, failure(o.Subject(), err)
	}
	for _, secret := range command.Secrets(argv) {
		task.MaskDiagnostics(secret)
	}
	if task.CheckMode && !o.Guarded() { // the pods are not looked for, as an earlier task may have been meant to make them
		result := notRun(argv, false, wouldRun, "")
		result[ansible.Skipped] = true
		return result, nil
	}
	containers, err := target.Finder{Selection: o.Selection, API: client, Use: target.ForExec, Log: task.Log, Warn: task.Warn}.Find(ctx)
	if err != nil {
		return resultOf(argv, command.Outcome{}), failure(o.Subject(), err)
	}
	return fanout.Run(ctx, task, o.Selection, containers, func(ctx context.Context, job fanout.Job) (ansible.Result, error) {
		return o.execute(ctx, job, job.Runner(client, job.Name), argv, task.CheckMode)
	})
}

func (o options) execute(ctx context.Context, job fanout.Job, runner stream.Runner, argv []string, checkMode bool) (ansible.Result, error) {
	if job.Problem != nil {
		return resultOf(argv, command.Outcome{}), failure(job.Pod, job.Problem)
	}
	reason, err := o.Needless(ctx, runner, job.Warn)
	switch {
	case err != nil:
		return resultOf(argv, command.Outcome{}), failure(job.Pod, err)
	case reason != "":
		job.Log.Info("command not needed", "detail", reason)
		return notRun(argv, false, "Did not run command since "+reason, "skipped, since "+reason), nil
	case checkMode:
		return notRun(argv, true, wouldRun, ""), nil
	}
	job.Log.Info("running the command", "program", command.Program(argv), "arguments", len(argv)-1) // they may be secrets
	outcome, err := o.Run(ctx, runner, argv, job.Warn)
	result := resultOf(argv, outcome)
	if errors.Is(err, command.ErrTimedOut) {
		result["timedout"] = map[string]int{"period": o.Timeout} // what Ansible's test of that name reads
	}
	if err != nil {
		return result, failure(job.Pod, err)
	}
	result["rc"], result["return_code"] = outcome.RC, outcome.RC
	if outcome.RC != 0 {
		return result, errors.New("non-zero return code")
	}
	return result, nil
}

// resultOf has the same keys whatever happened, as ansible.builtin.command's result does, so that conditions on
// a registered result evaluate.
func resultOf(argv []string, outcome command.Outcome) ansible.Result {
	result := ansible.Result{
		"changed": outcome.Started, "cmd": argv, "stdout": outcome.Stdout, "stderr": outcome.Stderr, "start": nil, "end": nil, "delta": nil,
	}
	if outcome.Started {
		const layout = "2006-01-02 15:04:05.000000"
		start, end := outcome.Start.Truncate(time.Microsecond), outcome.End.Truncate(time.Microsecond)
		result["start"], result["end"], result["delta"] = start.Format(layout), end.Format(layout), delta(end.Sub(start))
	}
	return result
}

// delta is as Python prints a timedelta of less than a day.
func delta(d time.Duration) string {
	d = max(d, 0) // the clock may have been set back
	return fmt.Sprintf("%d:%02d:%02d.%06d", d/time.Hour, d/time.Minute%60, d/time.Second%60, d/time.Microsecond%1e6)
}

func notRun(argv []string, changed bool, msg, stdout string) ansible.Result {
	result := resultOf(argv, command.Outcome{Stdout: stdout})
	result["changed"], result["msg"], result["rc"], result["return_code"] = changed, msg, 0, 0
	return result
}

func failure(pod string, err error) error {
	return fmt.Errorf("Failed to execute on pod %s due to : %w", pod, err)
}
