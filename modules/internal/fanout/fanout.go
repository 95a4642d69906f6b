// Package fanout has the options that select containers. It finds those, does a module's work in each, and makes one
// result of theirs.
package fanout

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/modules/internal/message"
)

// Job is the work in one container. With all_pods, its log records, warnings and progress name the pod.
type Job struct {
	target.Container
	Log  hclog.Logger
	Warn func(string)
	// NewProgressReporter returns a reporter for this job's work.
	NewProgressReporter func() *ansible.ProgressReporter
}

// newJob takes labels for the job's records, as names and values.
func newJob(task *ansible.Task, container target.Container, warn func(string), labels ...any) Job {
	return Job{
		Container:           container,
		Log:                 message.Logger(task.Log.With(labels...)),
		Warn:                warn,
		NewProgressReporter: func() *ansible.ProgressReporter { return task.NewProgressReporter(labels...) },
	}
}

// Runner returns the runner for a container of the job's pod.
func (j Job) Runner(api stream.API, container string) stream.Runner {
	return stream.Exec{API: api, Namespace: j.Namespace, Pod: j.Pod, Container: container, Log: j.Log, Warn: j.Warn}
}

// Diagnose replaces the error of a stream that never started with the state of the pod, if that is the cause.
func (j Job) Diagnose(ctx context.Context, err error) error {
	if stream.Started(err) {
		return err
	}
	return j.Container.Diagnose(ctx, err)
}

// Work is what a module does in one container. If its error wraps another, that is the cause by which failures
// are grouped, as the wording around it names the pod.
type Work func(context.Context, Job) (ansible.Result, error)

// run adds the names of the pod and the container to the work's result.
func (w Work) run(ctx context.Context, job Job) (ansible.Result, error) {
	own, err := w(ctx, job)
	result := ansible.Result{"changed": false, "pod": job.Pod}
	if job.Name != "" {
		result["container"] = job.Name
	}
	maps.Copy(result, own)
	return result, err
}

// Run returns the one container's result, or with all_pods theirs under pods. It applies the shared wordings to the
// work's errors.
func Run(
	ctx context.Context, task *ansible.Task, o Selection, containers []target.Container, work Work,
) (ansible.Result, error) {
	if !o.AllPods {
		result, err := work.run(ctx, newJob(task, containers[0], task.Warn))
		return result, message.Explain(err)
	}
	reports := runInParallel(ctx, task, o.Parallel, containers, work)
	for _, warning := range groupWarnings(reports) {
		task.Warn(warning)
	}
	return combineResults(reports), combineErrors(reports)
}

func runInParallel(
	ctx context.Context, task *ansible.Task, parallel int, containers []target.Container, work Work,
) []*podReport {
	var done atomic.Int64
	reporter := task.NewProgressReporter()
	defer reporter.Stop()
	reporter.Set(func() ansible.Progress { return podsDone(int(done.Load()), len(containers)) })

	var reports []*podReport
	var running sync.WaitGroup
	slots := make(chan struct{}, parallel)
	for _, container := range containers {
		slots <- struct{}{}
		if ctx.Err() != nil {
			container.Problem = fmt.Errorf("%w before this pod's turn", context.Cause(ctx))
		}
		report := &podReport{pod: container.Pod}
		reports = append(reports, report)
		running.Go(func() {
			defer utilruntime.HandleCrash()
			defer func() { <-slots }()
			job := newJob(task, container, report.warn, "pod", container.Pod)
			report.result, report.err = work.run(ctx, job)
			if report.err != nil {
				job.Log.Error("pod failed", "error", report.err)
			}
			done.Add(1)
		})
	}
	running.Wait()
	return reports
}

func podsDone(done, total int) ansible.Progress {
	return ansible.Progress{
		Detail: fmt.Sprintf("%d of %d pods are done", done, total),
		Fields: []any{"done", done, "total", total},
	}
}

// Complete gives pods to a result that has none, so that a loop over them evaluates even if the task got to no pod.
func Complete(o Selection, own ansible.Result) ansible.Result {
	result := ansible.Result{}
	if o.AllPods {
		result["pods"] = []ansible.Result{}
	}
	maps.Copy(result, own)
	return result
}
