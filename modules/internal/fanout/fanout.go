// Package fanout does a module's work in each of a task's containers, and makes one result of theirs.
package fanout

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"ferry.kube/internal/ansible"
	"ferry.kube/internal/progress"
	"ferry.kube/internal/stream"
	"ferry.kube/internal/target"
	"ferry.kube/internal/wording"
)

// Messages name this many; the entries of pods have the rest.
const causesShown, podsShown = 5, 20

// Job is the work in one container. Its Log and Warn tell which.
type Job struct {
	target.Container
	Log  hclog.Logger
	Warn func(string)
}

// Runner returns the runner for a container of the job's pod.
func (j Job) Runner(api stream.API, container string) stream.Runner {
	return stream.Exec{API: api, Namespace: j.Namespace, Pod: j.Pod, Container: container, Log: j.Log, Warn: j.Warn}
}

// Work is what a module does in one container. If its error wraps another, that is the cause by which failures
// are grouped, as the wording around it names the pod.
type Work func(context.Context, Job) (ansible.Result, error)

func (w Work) named(ctx context.Context, job Job) (ansible.Result, error) {
	own, err := w(ctx, job)
	result := ansible.Result{"changed": false, "pod": job.Pod}
	if job.Name != "" {
		result["container"] = job.Name
	}
	maps.Copy(result, own)
	return result, err
}

// Run returns the one container's result, or with all_pods theirs under pods.
func Run(ctx context.Context, task *ansible.Task, o target.Selection, containers []target.Container, work Work) (ansible.Result, error) {
	if !o.AllPods {
		return work.named(ctx, Job{containers[0], task.Log, task.Warn})
	}
	reports := make([]report, len(containers))
	slots := make(chan struct{}, o.Parallel)
	var running sync.WaitGroup
	var done atomic.Int64
	meter := progress.Start(task.Log, "")
	defer meter.Stop()
	meter.Track(func() progress.Status {
		n := done.Load()
		return progress.Status{Detail: fmt.Sprintf("%d of %d pods are done", n, len(containers)), Fields: []any{"done", n, "total", len(containers)}}
	})
	for i, container := range containers {
		r := &reports[i]
		r.pod = container.Pod
		if slots <- struct{}{}; ctx.Err() != nil {
			container.Problem = fmt.Errorf("%w before this pod's turn", context.Cause(ctx))
		}
		running.Go(func() {
			defer utilruntime.HandleCrash()
			defer func() { <-slots }()
			log := task.Log.With("pod", r.pod)
			if r.result, r.err = work.named(ctx, Job{container, log, r.warn}); r.err != nil {
				log.Error("pod failed", "error", r.err)
			}
			done.Add(1)
		})
	}
	running.Wait()
	return gather(reports, task.Warn)
}

// Complete gives pods to a result that has none, so that a loop over them evaluates even if the task got to no pod.
func Complete(o target.Selection, own ansible.Result) ansible.Result {
	result := ansible.Result{}
	if o.AllPods {
		result["pods"] = []ansible.Result{}
	}
	maps.Copy(result, own)
	return result
}

// report is how the work in one pod went.
type report struct {
	pod    string
	result ansible.Result
	err    error

	mu       sync.Mutex
	warnings []string
}

func (r *report) warn(warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

func gather(reports []report, warn func(string)) (ansible.Result, error) {
	var entries []ansible.Result
	var failures, warnings grouping
	changed, failed := false, 0
	for i := range reports {
		r := &reports[i]
		entries, changed = append(entries, r.result), changed || r.result["changed"] == true
		if r.result["failed"] = r.err != nil; r.err != nil {
			r.result["msg"], failed = r.err.Error(), failed+1
			failures.add(cmp.Or(errors.Unwrap(r.err), r.err).Error(), r.pod)
		}
		for _, warning := range r.warnings {
			r.result["warnings"] = r.warnings
			warnings.add(warning, r.pod)
		}
	}
	for _, line := range warnings.lines() {
		warn(line)
	}
	result := ansible.Result{"changed": changed, "pods": entries}
	if failed == 0 {
		return result, nil
	}
	causes := failures.lines()
	if len(causes) > causesShown {
		rest := slices.Concat(failures.pods[causesShown:]...)
		causes = append(causes[:causesShown], wording.Some(rest, podsShown)+": see pods in the result")
	}
	return result, fmt.Errorf("%d of %d pods failed. %s", failed, len(reports), strings.Join(causes, "; "))
}

// grouping holds texts in the order in which they first came, each with its pods.
type grouping struct {
	texts []string
	pods  [][]string
}

func (g *grouping) add(text, pod string) {
	i := slices.Index(g.texts, text)
	if i < 0 {
		i, g.texts, g.pods = len(g.texts), append(g.texts, text), append(g.pods, nil)
	}
	g.pods[i] = append(g.pods[i], pod)
}

func (g *grouping) lines() (lines []string) {
	for i, text := range g.texts {
		lines = append(lines, wording.Some(g.pods[i], podsShown)+": "+text)
	}
	return lines
}
