package main

import (
	"context"
	"errors"
	"fmt"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/helper"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/fanout"
)

// podCommand is the task's work in one pod.
type podCommand struct {
	task    *ansible.Task
	options options
	client  *kube.Client
	early   *stream.EarlyHandshake // may be nil
	job     fanout.Job
	watcher *watcher
}

// execution is a command with the place where it runs.
type execution struct {
	executor      command.Executor
	cmd           command.Command
	preconditions []command.Precondition
}

func (c podCommand) run(ctx context.Context, cmd command.Command) (ansible.Result, error) {
	notRun := newResult(cmd.Argv, command.Result{})
	if c.job.Problem != nil {
		return notRun, executionError(c.job.Pod, c.job.Problem)
	}
	var dialer helper.Dialer
	if c.job.Claim != nil {
		claim := c.job.ClaimDialer(c.client, c.options.Helpers, false)
		defer claim.Close(ctx)
		dialer = claim
	} else if c.options.HasHelperImage() {
		dialer = c.job.ProcessDialer(c.client, c.options.Helpers)
	}
	todo, err := c.prepare(ctx, dialer, cmd)
	if errors.Is(err, target.ErrNoHelper) {
		c.warn(fmt.Errorf("%w, and check mode adds none; so no path was tested, and a change is assumed", err))
		return checkModeResult(cmd.Argv, true), nil
	}
	if err != nil {
		return notRun, executionError(c.job.Pod, err)
	}

	reason, err := todo.executor.SkipReason(ctx, todo.cmd.Dir, todo.preconditions)
	switch {
	case err != nil:
		return notRun, executionError(c.job.Pod, c.job.Diagnose(ctx, err), c.claimRemedy)
	case reason != "":
		c.job.Log.Info("command not needed", "detail", reason)
		return skippedResult(cmd.Argv, reason), nil
	case c.task.CheckMode:
		return checkModeResult(cmd.Argv, true), nil
	default:
		return c.execute(ctx, todo.executor, todo.cmd)
	}
}

// prepare takes a nil dialer for a command that runs in the container itself.
func (c podCommand) prepare(ctx context.Context, dialer helper.Dialer, cmd command.Command) (execution, error) {
	preconditions := c.options.preconditions()
	if dialer != nil {
		return inHelper(ctx, dialer, cmd, preconditions, c.warn)
	}
	executor := command.Executor{Runner: c.job.Runner(c.streamAPI(), c.job.Name), Warn: c.warn}
	return execution{executor: executor, cmd: cmd, preconditions: preconditions}, nil
}

func (c podCommand) execute(
	ctx context.Context, executor command.Executor, cmd command.Command,
) (ansible.Result, error) {
	// The arguments are only counted, as they may be secrets.
	c.job.Log.Info("running the command", "program", command.Program(cmd.Argv), "arguments", len(cmd.Argv)-1)
	tee := c.watcher.startTee(c.job)
	cmd.TeeStdout, cmd.TeeStderr = tee.stdout, tee.stderr
	ran, err := executor.Run(ctx, cmd)
	tee.stop()

	if c.options.StripEmptyEnds {
		ran = stripEmptyEnds(ran)
	}
	result := newResult(cmd.Argv, ran)
	if errors.As(err, new(*command.TimeoutError)) {
		result["timedout"] = map[string]int{"period": c.options.Timeout} // Ansible's test of that name reads this.
	}
	if err != nil {
		return result, executionError(c.job.Pod, c.job.Diagnose(ctx, err), c.options.programRemedy, c.claimRemedy)
	}
	setExitCode(result, ran.ExitCode)
	if ran.ExitCode != 0 {
		cause := c.task.WithStderr(fmt.Sprint(nonZeroExit, " ", ran.ExitCode), ran.Stderr)
		return result, exitError{cause: errors.New(cause)}
	}
	return result, nil
}

func (c podCommand) warn(warning error) { c.job.Warn(explain(warning).Error()) }

// claimRemedy is the message.Remedy for what differs in a claim, which has no container to check.
func (c podCommand) claimRemedy(err error) string {
	_, isAboutDir := err.(*command.DirError) //nolint:errorlint // a Remedy looks at one error of the chain
	if isAboutDir && c.job.Claim != nil {
		return "Check chdir, which starts at the volume's root"
	}
	return ""
}
