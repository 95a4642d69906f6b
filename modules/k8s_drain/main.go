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
	ansible.Logging
	Name              string        `option:"name,required"`
	State             string        `option:"state" default:"drain" choices:"cordon,drain,uncordon"`
	PodSelectors      []string      `option:"pod_selectors" aliases:"label_selectors"`
	DeleteOptions     drain.Options `option:"delete_options"`
	UncordonOnFailure bool          `option:"uncordon_on_failure" default:"false"`
	WaitReady         bool          `option:"wait_ready" default:"false"`
	WaitReadyTimeout  int           `option:"wait_ready_timeout" default:"600"`
}

// Validate leaves alone what the state ignores, so that module_defaults can serve all three.
func (o options) Validate() error {
	switch {
	case o.State == "drain":
		return o.DeleteOptions.Check()
	case o.State == "uncordon" && o.WaitReadyTimeout < 0:
		return errors.New("wait_ready_timeout must not be negative; 0 waits without limit")
	default:
		return nil
	}
}

func main() { ansible.Main("k8s_drain", run) }

func run(ctx context.Context, task *ansible.Task, o options) (ansible.Result, error) {
	report, err := o.apply(ctx, task)
	result := ansible.Result{"changed": report.Cordoned || report.Touched}
	if o.State == "drain" {
		for key, pods := range map[string][]drain.Entry{"evicted": report.Evicted, "ignored": report.Ignored, "remaining": report.Remaining, "returned": report.Returned} {
			result[key] = append([]drain.Entry{}, pods...) // never null, so that a loop over it evaluates
		}
	}
	if err == nil {
		result["result"] = o.summary(report, task.CheckMode)
	} else if status, ok := kube.StatusOf(err); ok {
		result["status"] = status.Code
	}
	return result, err
}

// apply's report has Cordoned for any change of the node, an uncordon too.
func (o options) apply(ctx context.Context, task *ansible.Task) (report drain.Report, err error) {
	client, err := connect.Client(task, o.Connection)
	if err != nil {
		return report, err
	}
	node := drain.Node{API: client, Name: o.Name, CheckMode: task.CheckMode, Log: task.Log, Warn: task.Warn}
	if o.State == "drain" {
		return node.Drain(ctx, drain.Order{
			Options: o.DeleteOptions, Selector: strings.Join(o.PodSelectors, ","), UncordonOnFailure: o.UncordonOnFailure, OwnPod: kube.OwnPod(),
		})
	}
	if o.State == "uncordon" && o.WaitReady {
		if err := node.AwaitReady(ctx, o.WaitReadyTimeout); err != nil {
			return report, err
		}
	}
	report.Cordoned, err = node.SetUnschedulable(ctx, o.State == "cordon")
	return report, err
}

func (o options) summary(report drain.Report, checkMode bool) string {
	verb, state := "marked", "unschedulable"
	if !report.Cordoned {
		verb = "already marked"
	}
	if o.State == "uncordon" {
		state = "schedulable"
	}
	summary := fmt.Sprintf("node %s %s %s.", o.Name, verb, state)
	switch {
	case len(report.Evicted) == 0:
		return summary
	case checkMode:
		return fmt.Sprintf("%s Would have deleted %d Pod(s) from node if not in check mode.", summary, len(report.Evicted))
	default:
		return fmt.Sprintf("%s %d Pod(s) deleted from node.", summary, len(report.Evicted))
	}
}
