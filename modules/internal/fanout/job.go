package fanout

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/helper"
	"ferry.kube/internal/kube"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// Job is the work in one container. In a task for several pods, its log records, warnings and progress name the pod.
type Job struct {
	target.Container
	Log  hclog.Logger
	Warn func(string)
	// NewProgressReporter returns a reporter for this job's work.
	NewProgressReporter func() *ansible.ProgressReporter

	checkMode bool
}

// newJob takes labels for the job's records, as names and values.
func newJob(task *ansible.Task, container target.Container, warn func(string), labels ...any) Job {
	return Job{
		Container:           container,
		Log:                 message.Logger(task.Log.With(labels...)),
		Warn:                warn,
		NewProgressReporter: func() *ansible.ProgressReporter { return task.NewProgressReporter(labels...) },
		checkMode:           task.CheckMode,
	}
}

// Runner returns the runner for a container of the job's pod.
func (j Job) Runner(api stream.API, container string) stream.Runner {
	return stream.Exec{API: api, Namespace: j.Namespace, Pod: j.Pod, Container: container, Log: j.Log, Warn: j.Warn}
}

// HelperDialer returns the way to the container through helper_image, or nil if that option is empty.
func (j Job) HelperDialer(client *kube.Client, image string) *helper.Dialer {
	image = ansible.Trim(image)
	if image == "" {
		return nil
	}
	var adder target.EphemeralContainerAdder
	if !j.checkMode { // an ephemeral container cannot be removed
		adder = client
	}
	start := func(ctx context.Context, as *target.User) (stream.Runner, target.Helper, error) {
		running, err := j.Helper(ctx, adder, image, as)
		return j.Runner(client, running.Name), running, err
	}
	return &helper.Dialer{Start: start, Log: j.Log}
}

// Diagnose replaces the error of a stream that never started with the state of the pod, if that is the cause.
func (j Job) Diagnose(ctx context.Context, err error) error {
	if stream.Started(err) {
		return err
	}
	return j.Container.Diagnose(ctx, err)
}
