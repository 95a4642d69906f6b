// Command k8s_drain is the Ansible module that cordons, drains and uncordons a node.
package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/drain"
	"ferry.kube/internal/kube"
	"ferry.kube/modules/internal/connect"
)

type options struct {
	kube.Connection
	Name          string        `option:"name,required"`
	State         string        `option:"state" default:"drain" choices:"cordon,drain,uncordon"`
	PodSelectors  []string      `option:"pod_selectors" aliases:"label_selectors"`
	DeleteOptions drain.Options `option:"delete_options"`
}

func (o options) Validate() error {
	if o.State == "drain" && (o.DeleteOptions.WaitTimeout < 0 || o.DeleteOptions.WaitSleep < 0) {
		return errors.New("delete_options.wait_timeout and delete_options.wait_sleep must not be negative; a wait_timeout of 0 waits without limit")
	}
	return nil
}

func main() { ansible.Main("k8s_drain", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return nil, err
	}
	changed, summary, err := o.apply(ctx, drain.Node{API: client, Name: o.Name, CheckMode: task.CheckMode, Log: task.Log, Warn: task.Warn})
	result := ansible.Result{"changed": changed}
	if err == nil {
		result["result"] = summary
	} else if status, ok := kube.StatusOf(err); ok {
		result["status"] = status.Code
	}
	return result, err
}

func (o options) apply(ctx context.Context, node drain.Node) (changed bool, summary string, err error) {
	if o.State != "drain" {
		changed, err = node.SetUnschedulable(ctx, o.State == "cordon")
		return changed, o.nodeSentence(changed), err
	}
	report, err := node.Drain(ctx, strings.Join(o.PodSelectors, ","), o.DeleteOptions)
	summary = o.nodeSentence(report.Cordoned)
	switch {
	case report.Selected == 0:
	case node.CheckMode:
		summary += fmt.Sprintf(" Would have deleted %d Pod(s) from node if not in check mode.", report.Selected)
	default:
		summary += fmt.Sprintf(" %d Pod(s) deleted from node.", report.Selected)
	}
	return report.Cordoned || report.Touched, summary, err
}

func (o options) nodeSentence(changed bool) string {
	verb, state := "marked", "unschedulable"
	if !changed {
		verb = "already marked"
	}
	if o.State == "uncordon" {
		state = "schedulable"
	}
	return fmt.Sprintf("node %s %s %s.", o.Name, verb, state)
}
