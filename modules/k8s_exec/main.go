// Command k8s_exec is the Ansible module that runs a command in a pod.
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/command"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/connect"
)

type options struct {
	kube.Connection
	target.Ref
	command.Guards
	Command string `option:"command,required"`
}

func main() { ansible.Main("k8s_exec", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	argv, err := o.argv()
	if err != nil {
		return nil, o.failure(err)
	}
	if task.CheckMode && o.Guards == (command.Guards{}) {
		result := notRun(false, "Command would have run if not in check mode", "")
		result["skipped"] = true
		return result, nil
	}
	container, err := target.ForExec(ctx, client, o.Ref)
	if err != nil {
		return nil, o.failure(err)
	}
	return o.execute(ctx, connect.Runner(task, client, o.Ref, container), argv, task.CheckMode)
}

func (o options) argv() ([]string, error) {
	if strings.Contains(o.Command, "\x00") {
		return nil, errors.New("command holds a NUL character, which no program can be given")
	}
	argv, err := command.Split(o.Command)
	if err == nil && len(argv) == 0 {
		return nil, errors.New("command is empty")
	}
	return argv, err
}

func (o options) execute(ctx context.Context, runner stream.Runner, argv []string, checkMode bool) (ansible.Result, error) {
	reason, err := o.Needless(ctx, runner)
	switch {
	case err != nil:
		return nil, o.failure(err)
	case reason != "":
		return notRun(false, "Did not run command since "+reason, "skipped, since "+reason), nil
	case checkMode:
		return notRun(true, "Command would have run if not in check mode", ""), nil
	}
	outcome, err := command.Run(ctx, runner, argv)
	result := ansible.Result{"changed": outcome.Started, "stdout": outcome.Stdout, "stderr": outcome.Stderr}
	if err != nil {
		return result, o.failure(err)
	}
	result["rc"], result["return_code"] = outcome.RC, outcome.RC
	if outcome.RC != 0 {
		return result, errors.New("non-zero return code")
	}
	return result, nil
}

// notRun has the keys of a real run, as ansible.builtin.command's result does, so that conditions on a
// registered result still evaluate.
func notRun(changed bool, msg, stdout string) ansible.Result {
	return ansible.Result{"changed": changed, "msg": msg, "stdout": stdout, "stderr": "", "rc": 0, "return_code": 0}
}

func (o options) failure(err error) error {
	return fmt.Errorf("Failed to execute on pod %s due to : %w", o.Pod, err)
}
